package main

import (
	"context"
	"fmt"
	"io"
	"unsafe"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

// A rig is one job's buffers and outcome. It keeps its first error, so that trials need not pass errors on.
type rig struct {
	kernelJob
	ctx    context.Context
	c      *compute.Context
	memory *hostMemory
	err    error
	reply  reply

	buffers            []io.Closer
	dataBytes, scratch int // of the call's buffers, and of what else it took
}

// failed keeps err if it is the first error, and reports whether there has been one.
func (r *rig) failed(err error) bool {
	if r.err == nil {
		r.err = err
	}
	return r.err != nil
}

func (r *rig) close() {
	for _, b := range r.buffers {
		r.failed(b.Close())
	}
	r.memory.used = 0
}

func (r *rig) held() int {
	use := r.c.MemoryUse()
	return int(use.Buffers + use.Idle)
}

func (r *rig) expectScratch(most int) {
	if r.scratch > most {
		r.reply.Excess = fmt.Sprintf("%d bytes of scratch memory for %d of data, over the limit of %d", r.scratch, r.dataBytes, most)
	}
}

// hostMemory serves job after job, since first touching gigabytes takes longer than all the rest.
type hostMemory struct {
	slabs [][]uint64
	used  int
}

// room returns n elements with any content, which last until the job ends.
func room[T kernels.Number](r *rig, n int) []T {
	m, words := r.memory, n*int(unsafe.Sizeof(T(0)))/8+1
	if m.used == len(m.slabs) {
		m.slabs = append(m.slabs, nil)
	}
	slab := &m.slabs[m.used]
	if m.used++; len(*slab) < words {
		*slab = make([]uint64, words)
		inParts(words, func(_, lo, hi int) { clear((*slab)[lo:hi]) }) // all cores share the page faults
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&(*slab)[0])), n)
}

// part is b.Slice for a b that is nil after an error.
func part[T any](r *rig, b *compute.Buffer[T], lo, hi int) *compute.Buffer[T] {
	if r.err != nil {
		return nil
	}
	b, err := b.Slice(lo, hi)
	r.failed(err)
	return b
}

// zeros returns a buffer that lasts until the job ends.
func zeros[T kernels.Number](r *rig, n int) *compute.Buffer[T] {
	skip := 0
	if r.unaligned {
		skip = 1
	}
	b, err := compute.NewBuffer[T](r.c, skip+n)
	if r.failed(err) {
		return nil
	}
	r.buffers, r.dataBytes = append(r.buffers, b), r.dataBytes+n*int(unsafe.Sizeof(T(0)))
	if r.unaligned {
		return part(r, b, skip, skip+n)
	}
	return b
}

// tabulate returns a buffer of the first n values of a formula.
func tabulate[T kernels.Number](r *rig, n int, element func(i int) T) *compute.Buffer[T] {
	b, piece := zeros[T](r, n), room[T](r, min(n, 1<<26))
	r.memory.used--
	for start := 0; start < n && r.err == nil; start += len(piece) {
		piece = piece[:min(len(piece), n-start)]
		inParts(len(piece), func(_, lo, hi int) {
			for i := lo; i < hi; i++ {
				piece[i] = element(start + i)
			}
		})
		if to := part(r, b, start, start+len(piece)); to != nil {
			r.failed(to.Write(r.ctx, piece))
		}
	}
	return b
}

// restorable is tabulate for a buffer that the call changes. The function puts its data back.
func restorable[T kernels.Number](r *rig, n int, element func(i int) T) (*compute.Buffer[T], func() error) {
	before := r.dataBytes
	original := tabulate(r, n, element)
	r.dataBytes = before
	b := zeros[T](r, n)
	return b, func() error { return b.CopyFrom(r.ctx, original) }
}

// download returns the first n elements of b, or whatever the room held after an error.
func download[T kernels.Number](r *rig, b *compute.Buffer[T], n int) []T {
	got := room[T](r, n)
	if b = part(r, b, 0, n); b != nil && n > 0 {
		r.failed(b.Read(r.ctx, got))
	}
	return got
}

// keeping makes a trial's call of one that returns a value.
func keeping[T any](got *T, call func() (T, error)) func() error {
	return func() (err error) { *got, err = call(); return err }
}
