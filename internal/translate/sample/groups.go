package sample

import (
	"sync/atomic"

	"github.com/clkit/clkit/work"
)

// An affine map composes in an order that matters.
type affine struct{ scale, shift int32 }

func compose(a, b affine) affine { return affine{a.scale * b.scale, a.shift*b.scale + b.shift} }

//clkit:kernel
func collectives(it work.Item, out, in []int64) {
	s, x, y := open(it, out, in)
	own := affine{int32(x) | 1, int32(y)}
	s.put(work.Reduce(it, x, work.Add), int64(work.Reduce(it, uint8(x), work.Max)))
	s.put(int64(work.InclusiveScan(it, own, compose).shift), int64(work.ExclusiveScan(it, own, compose, affine{1, 0}).shift))
}

func treeSum(it work.Item, room []int64, x int64) int64 {
	l := it.Local(0)
	room[l] = x
	for step := 1; step < it.LocalSize(0); step *= 2 {
		it.Barrier()
		if l%(2*step) != 0 || l+step >= it.LocalSize(0) {
			continue
		}
		room[l] += room[l+step]
	}
	it.Barrier()
	return room[0]
}

// rounds has a loop of barriers whose length is in memory.
//
//clkit:kernel
func rounds(it work.Item, out, in []int64) {
	s, x, _ := open(it, out, in)
	room, untouched := work.MakeLocal[int64](it, 256), work.MakeLocal[affine](it, 3)
	for {
		sum := treeSum(it, room, x&0xff)
		if s.put(sum); sum == 0 || s.n == 9 {
			break
		}
		x >>= 8
		it.Barrier()
	}
	s.put(int64(untouched[2].shift))
}

// stumble has one work-item panic in some round, or leave before a barrier.
//
//clkit:kernel
func stumble(it work.Item, out []int64, room work.Local[int64], who, round int, leaves bool) {
	i := it.Global(0)
	for k := int64(0); out[len(out)-1] == 0; k++ { // only the panic ends it
		if i == who && k == int64(round) {
			if leaves {
				return
			}
			room[len(room)+i] = 1
		}
		if sum := treeSum(it, room, k); sum < 0 || k > int64(round) {
			out[i] = sum
			return
		}
		it.Barrier()
	}
}

// Tally is what count fills.
type Tally struct {
	Sum, Least, Most, Swapped int32
	Any, All, Turns           uint32
	Weight, Peak              float32
	Typed                     atomic.Int32
}

//clkit:kernel
func count(it work.Item, tally []Tally, in []int64) {
	t, x := &tally[0], int32(in[it.Global(0)])
	near := work.MakeLocal[int32](it, 1)
	work.AtomicAdd(&near[0], x)
	it.Barrier()
	if it.Local(0) == 0 {
		atomic.AddInt32(&t.Sum, near[0])
	}
	work.AtomicMin(&t.Least, x)
	work.AtomicMax(&t.Most, x)
	work.AtomicOr(&t.Any, uint32(x)&0xf0f0)
	work.AtomicAnd(&t.All, uint32(x)|0x33)
	work.AtomicAdd(&t.Weight, float32(x&3))
	work.AtomicMax(&t.Peak, float32(x))
	t.Typed.Add(work.AtomicSwap(&t.Swapped, 5))
	for old := work.AtomicLoad(&t.Turns); !work.AtomicCompareAndSwap(&t.Turns, old, old+2); {
		old = work.AtomicLoad(&t.Turns)
	}
	own := int32(1)
	t.Typed.Add(work.AtomicAdd(&own, 2) + own)
}
