package compute_test

import (
	"context"
	"math"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

func TestGrids(t *testing.T) {
	r := newRig(t)
	k := r.kernel("ids")
	for _, c := range []struct {
		grid         compute.Range
		size, offset [3]int32
		group        int32
	}{
		{compute.Grid(6).Local(2).Offset(5), [3]int32{6, 1, 1}, [3]int32{5}, 2},
		{compute.Grid(4, 3).Local(2, 1).Offset(0, 7), [3]int32{4, 3, 1}, [3]int32{0, 7}, 2},
		{compute.Grid(4, 3, 2).Local(2, 3, 2).Offset(1, 2, 3), [3]int32{4, 3, 2}, [3]int32{1, 2, 3}, 12},
	} {
		var want []compute.Vec4[int32]
		for i := range c.size[0] * c.size[1] * c.size[2] {
			x, y, z := i%c.size[0], i/c.size[0]%c.size[1], i/c.size[0]/c.size[1]
			want = append(want, compute.Vec4[int32]{x + c.offset[0], y + c.offset[1], z + c.offset[2], c.group})
		}
		out := must(compute.NewBuffer[compute.Vec4[int32]](r.Context, len(want)))(t)
		check(t, k.Run(t.Context(), c.grid, out))
		holds(t, out, want)
	}

	fixed, out := r.kernel("fixed"), r.zeros()
	check(t, fixed.Run(t.Context(), compute.Grid(8, 8), out))
	holds(t, out, allOf(42))
	if limits := must(fixed.Limits(r.Device()))(t); limits.RequiredWorkGroup != [3]int{4, 2, 1} || limits.MaxWorkGroup < 8 {
		t.Errorf("limits: %+v", limits)
	}
	refused(t, fixed.Run(t.Context(), compute.Grid(8, 8).Local(2, 2), out), compute.ErrInvalid, "requires 4×2×1")
	refused(t, fixed.Run(t.Context(), compute.Grid(8), out), compute.ErrInvalid, "requires 4×2×1")
	refused(t, fixed.Run(t.Context(), compute.Grid(6, 2), out), compute.ErrInvalid, "does not divide")
}

func TestBadGrids(t *testing.T) {
	r := newRig(t)
	k, y, limits := r.kernel("add"), r.zeros(), r.Device().Limits()
	wide := limits.MaxWorkItems[0]
	for _, c := range []struct {
		grid compute.Range
		says string
	}{
		{compute.Range{}, "no dimensions"},
		{compute.Grid(1, 1, 1, 1), "not 4"},
		{compute.Grid(-1), "negative"},
		{compute.Grid(1).Offset(-1), "negative"},
		{compute.Grid(2, 2).Local(2), "2 values"},
		{compute.Grid(2).Offset(1, 1, 1, 1), "1 values"},
		{compute.Grid(math.MaxInt, 2), "beyond"},
		{compute.Grid(2).Offset(math.MaxInt), "beyond"},
		{compute.Grid(4).Local(0), "takes 1 to"},
		{compute.Grid(2 * wide).Local(2 * wide), "takes 1 to"},
		{compute.Grid(wide, 4).Local(wide, 4), "at most"},
		{compute.Grid(10).Local(4), "does not divide"},
	} {
		refused(t, k.Run(t.Context(), c.grid, y, 1), compute.ErrInvalid, "add", c.says)
	}
	for _, empty := range []compute.Range{compute.Grid(0), compute.Grid(3, 0).Local(3, 1), compute.Grid(0, 1, 1)} {
		check(t, k.Run(t.Context(), empty, y, 1))
		check(t, r.Queue().Enqueue(k, empty, must(compute.NewBuffer[int32](r.Context, 0))(t), 1))
		refused(t, k.Run(t.Context(), empty, y, "1"), compute.ErrInvalid)
	}
	holds(t, y, allOf(0))
}

func TestRoundUp(t *testing.T) {
	r := newRig(t)
	y := r.zeros()
	check(t, r.kernel("add").Run(t.Context(), compute.Grid(33).Local(16).RoundUp(), y, 1))
	holds(t, y, append(allOf(1)[:48], allOf(0)[48:]...))
}

func TestOptionsOfEitherPackagePlaceAnyCommand(t *testing.T) {
	r := newRig(t)
	q, add, y := must(r.NewQueue())(t), r.kernel("add"), r.zeros()
	for i, on := range []compute.TransferOption{compute.On(q), kernels.On(q)} {
		g := newGate(t, r.Context)
		after := []compute.TransferOption{kernels.After(g.Event), compute.After(g.Event)}[i]
		must(y.StartFill(10, on, after))(t)
		refused(t, add.Run(briefly(t), compute.Grid(items).With(on), y, 1), context.DeadlineExceeded)
		check(t, add.Run(t.Context(), compute.Grid(items), r.zeros(), 1)) // the first queue is free
		g.open()
		check(t, add.Run(t.Context(), compute.Grid(items).On(q), y, 1))
		sameElements(t, must(y.Download(t.Context(), on))(t), allOf(12))
	}
	refused(t, y.Fill(t.Context(), 1, kernels.NoWait()), compute.ErrInvalid, "only On and After")
	refused(t, add.Run(t.Context(), compute.Grid(items).With(compute.Rect{}), y, 1), compute.ErrInvalid, "Rect")
	refused(t, add.Run(t.Context(), compute.Grid(items).On(newRig(t).Queue()), y, 1), compute.ErrInvalid)
}
