package kernels

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

// The tests of each algorithm give every other type unaligned buffers. Here they share one allocation.
func TestSlicesOfOneBuffer(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		ctx, n := r.Context(), r.long()/8
		for _, starts := range [][2]int{{0, n + 1}, {1, n + 3}, {n + 6, 3}, {2, n + 2}} {
			data := exactValues[float32](r, 2*n+9)
			whole := upload(r, r.c, data)
			xs, ys := data[starts[0]:][:n], data[starts[1]:][:n]
			x, y := must(whole.Slice(starts[0], starts[0]+n))(r), must(whole.Slice(starts[1], starts[1]+n))(r)

			sums := prefixes(xs, 0, plus)
			sameValue(r, "Sum", n, must(Sum(ctx, x, r.path))(r), sums[n])
			check(r, InclusiveScan(ctx, y, x, Add[float32](), r.path))
			check(r, Map(ctx, y, "y - 2*x", Args{"x": x, "y": y}, r.path))
			for i := range ys {
				ys[i] = sums[i+1] - 2*xs[i]
			}
			sameValue(r, "MaxIndex", n, must(MaxIndex(ctx, y, r.path))(r), slices.Index(ys, slices.Max(ys)))
			kept := must(Unique(ctx, x, y, r.path))(r)
			sameValue(r, "Unique", n, kept, copy(xs, slices.Compact(slices.Clone(ys))))
			holdsValues(r, "the whole buffer", whole, data)
		}
	})
}

func TestSlicesOnSeveralDevices(t *testing.T) {
	d := testenv.Device(t)
	list := d.Platform().Devices()
	if len(list) < 2 {
		t.Skip("the platform has one device")
	}
	c := testenv.Context(t, compute.WithDevices(list[:2]...))
	start := list[1].Limits().Alignment + 1
	whole := upload(t, c, make([]int32, start+5))
	part := must(whole.Slice(start, start+3))(t)
	check(t, Map(t.Context(), part, "i + 1", nil, On(c.Queues()[1])))
	if got := must(whole.Download(t.Context()))(t)[start-1:]; !slices.Equal(got, []int32{0, 1, 2, 3, 0, 0}) {
		t.Errorf("got %v", got)
	}
}

func TestOwnKernelExplainsAlignment(t *testing.T) {
	c := sharedContext(t)
	p := must(c.Build(t.Context(), compute.Source{Code: "kernel void one(global int *x) { *x = 1; }"}))(t)
	err := must(p.Kernel("one"))(t).Run(t.Context(), compute.Grid(1), must(upload(t, c, []int32{0, 0}).Slice(1, 2))(t))
	if !errors.Is(err, compute.ErrInvalid) || !strings.HasPrefix(err.Error(), "misaligned slice") || !strings.Contains(err.Error(), "pass the whole buffer") {
		t.Errorf("got %v", err)
	}
}
