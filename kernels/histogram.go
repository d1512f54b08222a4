package kernels

import (
	"context"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/histogram"
)

// Histogram divides the range from lo to hi, both included, into counts.Len()
// equal bins, and sets each count to the number of elements of src in its bin.
// Elements outside the range, and NaN, are not counted.
//
// An integer x is in bin (x-lo)*bins/(hi-lo+1), computed exactly, so 256 bins
// from 0 to 255 count each uint8 apart. A float is in bin (x-lo)*(bins/(hi-lo)),
// computed in T, so one within rounding of an edge may fall on either side; hi is
// in the last bin. For floats, lo is less than hi and their distance is finite.
//
// C must be able to hold src.Len(), and the buffers may not overlap.
func Histogram[T Element, C IndexElement](ctx context.Context, counts *compute.Buffer[C], src *compute.Buffer[T], lo, hi T, opts ...Option) error {
	return run(ctx, "kernels.Histogram", opts, on(counts, src), func(c *call) {
		to, from := algo.BufferOf(counts), algo.BufferOf(src)
		switch {
		case to.Len == 0:
			c.Fail(algo.Invalid("there are no bins"))
		case !algo.Holds(to.Type, from.Len):
			c.Fail(algo.Invalid("a count of type %T cannot hold %d; use 64-bit counts", C(0), from.Len))
		case !c.Fail(to.CheckApart("src", from)):
			histogram.Count(c.Call, to, from, algo.ValueOf(lo), algo.ValueOf(hi))
		}
	})
}
