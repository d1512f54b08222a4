package kernels

import (
	"os"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
)

func TestStreamsHuge(t *testing.T) {
	if os.Getenv("CLKIT_TEST_HUGE") == "" {
		t.Skip("set CLKIT_TEST_HUGE to work on more than 2^32 elements")
	}
	const period, periods = 251, 17_111_500
	const n int64 = period * periods
	c, ctx := sharedContext(t), t.Context()
	r := streamRig{T: t, Target: algo.TargetOf(c.Device()), c: c}
	if r.Limits.MaxBuffer < n {
		t.Skipf("a buffer holds only %d bytes", r.Limits.MaxBuffer)
	}
	length := n // not a constant, which would not compile where an int has 32 bits
	x, y := must(compute.NewBuffer[uint8](c, int(length)))(t), must(compute.NewBuffer[uint8](c, int(length)))(t)
	defer func() { check(t, x.Close()) }()
	defer func() { check(t, y.Close()) }()
	last := func(b *compute.Buffer[uint8], end int) []uint8 {
		return must(must(b.Slice(end-3, end))(t).Download(ctx))(t)
	}
	wrong := func(what, expr string, args Args) {
		sameValue(r, "mistakes in "+what, x.Len(), must(MapReduce(ctx, Add[int64](), expr, args))(t), 0)
	}

	check(t, Map(ctx, x, "i % 251", nil))
	sameValues(r, "Map", last(x, x.Len()), []uint8{248, 249, 250})
	const total = periods * period * (period - 1) / 2
	sameValue(r, "MapReduce", x.Len(), must(MapReduce(ctx, Add[int64](), "x", Args{"x": x}))(t), total)
	sameValue(r, "Sum", x.Len(), must(Sum(ctx, x))(t), total%256)

	check(t, InclusiveScan(ctx, y, x, Add[uint8]()))
	wrong("the scan", "y != (uchar)(i / 251 * (251 * 125) + x * (x + 1) / 2)", Args{"x": x, "y": y})

	kept := must(Filter(ctx, y, x, "i >= 7", nil))(t)
	sameValue(r, "Filter", x.Len(), int64(kept), n-7)
	wrong("the filter", "i < kept && y != (i + 7) % 251", Args{"y": y, "kept": kept})
	sameValue(r, "Unique", x.Len(), int64(must(Unique(ctx, y, x))(t)), n)

	counts := upload(t, c, []uint64{0})
	check(t, Histogram(ctx, counts, x, 0, 255))
	holdsValues(r, "Histogram", counts, []uint64{uint64(n)})
	isInvalid(t, Histogram(ctx, upload(t, c, []uint32{0}), x, 0, 255), "64-bit counts")

	index, one := upload(t, c, []int64{n - 2}), upload(t, c, []uint8{255})
	check(t, Scatter(ctx, x, one, index))
	sameValue(r, "MaxIndex", x.Len(), int64(must(MaxIndex(ctx, x))(t)), n-2)
	check(t, Gather(ctx, one, y, index))
	holdsValues(r, "Gather", one, []uint8{249})
	isInvalid(t, Gather(ctx, one, x, upload(t, c, []int32{-1})), "is -1")
}
