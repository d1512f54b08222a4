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
func Histogram[T Number, C Index](ctx context.Context, counts *compute.Buffer[C], src *compute.Buffer[T], lo, hi T, opts ...Option) error {
	return run(ctx, "Histogram", opts, on(counts, src), func(c *algo.Call) error {
		return histogram.Count(c, counts, src, lo, hi)
	})
}
