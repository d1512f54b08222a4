package compute_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/testenv"
)

func TestBufferTransfers(t *testing.T) {
	ctx, c := t.Context(), testenv.Context(t)
	for _, access := range []compute.Access{compute.ReadWrite, compute.ReadOnly, compute.WriteOnly} {
		for _, n := range []int{0, 1, 7, 4097} {
			a, b := must(compute.Upload(ctx, c, counting(n, 1), access))(t), must(compute.NewBuffer[int32](c, n, access))(t)
			if b.Len() != n || b.Access() != access || b.Context() != c {
				t.Fatalf("a %v buffer of %d is a %v one of %d", access, n, b.Access(), b.Len())
			}
			holds(t, b, make([]int32, n))
			check(t, b.CopyFrom(ctx, a))
			holds(t, b, counting(n, 1))
			check(t, b.Fill(ctx, -2))
			holds(t, b, slices.Repeat([]int32{-2}, n))
			check(t, b.Write(context.Background(), counting(n, 5)))
			sameElements(t, must(b.Download(context.Background()))(t), counting(n, 5))
			check(t, errors.Join(a.Close(), b.Close()))
		}
	}
}

func TestWriteHasEndedWhenItReturns(t *testing.T) {
	r := newRig(t)
	k, other := r.kernel("add"), must(r.NewQueue())(t)
	// Drivers buffer small writes, and move large ones in pieces of which the last may lag.
	for n, rounds := range map[int]int32{items: 300, 1 << 13: 50, 1 << 18: 10} {
		for i := range rounds {
			ctx := []context.Context{t.Context(), context.Background()}[i%2]
			b := must(compute.Upload(ctx, r.Context, counting(n, i)))(t)
			tail := must(b.Slice(n-items, n))(t)
			addOne := func(first int32) {
				check(t, other.Enqueue(k, compute.Grid(items).Offset(n-items), b, 1))
				sameElements(t, must(tail.Download(ctx, compute.On(other)))(t), counting(items, first+int32(n-items)+1))
			}
			addOne(i)
			check(t, b.Write(ctx, counting(n, -i)))
			addOne(-i)
			check(t, b.Close())
		}
	}
}

func TestBadBuffers(t *testing.T) {
	ctx, c, other := t.Context(), testenv.Context(t), testenv.Context(t)
	type named struct {
		Mass float32
		Name string
	}
	b, foreign := must(compute.Upload(ctx, c, counting(8, 0)))(t), must(compute.NewBuffer[int32](other, 8))(t)
	for says, err := range map[string]error{
		"Name":                failureOf(compute.NewBuffer[named](c, 1)),
		"pointer":             failureOf(compute.Upload(ctx, c, []*int32{nil})),
		"size 0":              failureOf(compute.NewBuffer[struct{}](c, 1)),
		"length is -1":        failureOf(compute.NewBuffer[int32](c, -1)),
		"Pooled and":          failureOf(compute.NewBuffer[int32](c, 1, compute.Pooled(), compute.SharedVirtual())),
		"for images":          failureOf(compute.NewBuffer[int32](c, 1, compute.IntegerChannels())),
		"[-1:2]":              failureOf(b.Slice(-1, 2)),
		"[3:2]":               failureOf(b.Slice(3, 2)),
		"[0:9]":               failureOf(b.Slice(0, 9)),
		"slice has 9":         b.Write(ctx, make([]int32, 9)),
		"slice has 0":         b.Read(ctx, nil),
		"source has 2":        b.CopyFrom(ctx, must(b.Slice(0, 2))(t)),
		"overlap":             must(b.Slice(0, 4))(t).CopyFrom(ctx, must(b.Slice(3, 7))(t)),
		"buffer belongs":      b.CopyFrom(ctx, foreign),
		"queue belongs":       b.Fill(ctx, 1, compute.On(other.Queue())),
		"event belongs":       b.Fill(ctx, 1, compute.After(must(foreign.StartFill(1))(t))),
		"Rect does not apply": b.Fill(ctx, 1, compute.Rect{}),
		"32 bytes":            failureOf(compute.Cast[[3]int32](b)),
		"offset 4":            failureOf(compute.Cast[int64](must(b.Slice(1, 3))(t))),
		"string":              failureOf(compute.Cast[string](b)),
	} {
		refused(t, err, compute.ErrInvalid, says)
	}
	refused(t, b.Fill(ctx, 1, compute.On(nil)), compute.ErrClosed, "queue")
	refused(t, b.CopyFrom(ctx, nil), compute.ErrClosed, "source")
	for _, n := range []int{int(c.Device().Limits().MaxBuffer/4) + 1, math.MaxInt} {
		refused(t, failureOf(compute.NewBuffer[int32](c, n)), compute.ErrOutOfMemory, c.Device().Name())
		refused(t, failureOf(compute.NewPinned[int32](c, n)), compute.ErrOutOfMemory)
	}
	holds(t, b, counting(8, 0))
}

func TestSlices(t *testing.T) {
	ctx, r := t.Context(), newRig(t)
	k, step := r.kernel("add"), max(r.Device().Limits().Alignment/4, items)
	want := counting(3*step, 0)
	whole := must(compute.Upload(ctx, r.Context, want))(t)
	tail := must(whole.Slice(step, 3*step))(t)
	for start, part := range map[int]*compute.Buffer[int32]{
		0: must(whole.Slice(0, items))(t), step: tail, 2 * step: must(tail.Slice(step, step+items))(t),
	} {
		check(t, k.Run(ctx, compute.Grid(items), part, 1000+start))
		for i := range items {
			want[start+i] += int32(1000 + start)
		}
	}
	holds(t, whole, want)

	odd := must(tail.Slice(1, 4))(t)
	check(t, odd.Write(ctx, []int32{-1, -2, -3}))
	check(t, must(whole.Slice(2, 5))(t).CopyFrom(ctx, odd))
	copy(want[step+1:], []int32{-1, -2, -3})
	copy(want[2:], []int32{-1, -2, -3})
	holds(t, whole, want)
	holds(t, must(compute.Cast[byte](odd))(t), cl.Bytes([]int32{-1, -2, -3}))
	if !odd.Overlaps(tail) || odd.Overlaps(must(tail.Slice(4, 5))(t)) || odd.Overlaps(r.zeros()) || odd.Overlaps(nil) {
		t.Error("Overlaps is wrong")
	}

	check(t, odd.Close())
	refused(t, odd.Fill(ctx, 0), compute.ErrClosed)
	holds(t, tail, want[step:])
	check(t, whole.Close())
	refused(t, tail.Fill(ctx, 0), compute.ErrClosed)
}

func fillsRanges[T comparable](t *testing.T, q *compute.Queue) {
	var value [1]T
	for i := range cl.Bytes(value[:]) {
		cl.Bytes(value[:])[i] = byte(i + 1)
	}
	for _, part := range [][2]int{{0, 21}, {1, 2}, {3, 20}, {5, 5}} {
		// Starting one word in leaves the elements off the alignment that a pattern needs.
		bytes := must(compute.NewBuffer[byte](q.Context(), 8+21*cl.SizeOf[T]()))(t)
		b := must(compute.Cast[T](must(bytes.Slice(8, bytes.Len()))(t)))(t)
		check(t, must(b.Slice(part[0], part[1]))(t).Fill(t.Context(), value[0], compute.On(q)))
		want := make([]byte, bytes.Len())
		copy(want[8+part[0]*cl.SizeOf[T]():], cl.Bytes(slices.Repeat(value[:], part[1]-part[0])))
		holds(t, bytes, want)
		check(t, bytes.Close())
	}
}

func TestFillAnyElement(t *testing.T) {
	c := testenv.Context(t)
	for _, q := range []*compute.Queue{c.Queue(), outOfOrderQueue(t, c)} {
		fillsRanges[uint8](t, q)
		fillsRanges[[3]byte](t, q)
		fillsRanges[struct{ A, B, C int32 }](t, q)
		fillsRanges[compute.Vec4[int32]](t, q)
		fillsRanges[compute.Vec16[int64]](t, q)
		fillsRanges[[256]byte](t, q)
		fillsRanges[[301]byte](t, q)
	}
}
