package kernels

import (
	"context"
	"math"
	"math/bits"

	"github.com/clkit/clkit/compute"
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
	return run(ctx, "Histogram", opts, on(counts, src), func(c *call) error {
		bins, n, count := counts.Len(), src.Len(), elementOf[C]()
		if bins == 0 {
			return invalid("there are no bins")
		}
		if !count.holds(int64(n)) {
			return invalid("a count of type %T cannot hold %d; use 64-bit counts", C(0), n)
		}
		if err := checkApart(counts, "src", src); err != nil {
			return err
		}
		scale, err := histogramScale(bins, lo, hi)
		if err != nil {
			return err
		}
		r := c.histogramRecipe(elementOf[T]())
		p, err := c.prepare(r, nil)
		if err != nil {
			return err
		}
		words, err := compute.Cast[uint32](counts)
		if err != nil {
			return err
		}
		if err := c.follow(counts.StartFill(0, c.next()...)); err != nil {
			return err
		}
		owned, span := c.histogramShare(r.tiling, bins, n)
		return c.launch(p, "histogram", r.grid(ceilDiv(n, span)),
			words, kernelFlag(count.size == 8), bins, compute.Local[uint32](owned), owned, src, n, span, lo, hi, scale)
	})
}

// histogramShare returns how many bins a work-group keeps in local memory, and how many elements it counts.
func (t target) histogramShare(tile tiling, bins, n int) (owned, span int) {
	const groupsPerUnit, leastSpan, mostSpan = 8, 1 << 12, 1 << 30 // the last keeps a local count within 32 bits
	if int64(bins) <= t.limits.LocalMemory*3/4/4 {
		owned = bins
	}
	span = min(max(n/(groupsPerUnit*t.limits.ComputeUnits), leastSpan, 2*owned), mostSpan)
	return owned, ceilDiv(span, tile.size()) * tile.size()
}

// histogramScale returns the kernel's Scale.
func histogramScale[T Number](bins int, lo, hi T) (any, error) {
	e := elementOf[T]()
	if e.float {
		scale := T(bins) / (hi - lo)
		if lo < hi && scale > 0 && !math.IsInf(float64(scale), 0) {
			return scale, nil
		}
	}
	if e.float || lo > hi {
		return nil, invalid("the range from %v to %v cannot be divided into %d bins", lo, hi, bins)
	}
	values := uint64(hi) - uint64(lo) + 1
	if values == 0 { // all 2^64
		return compute.Vec4[uint64]{0, uint64(bins)}, nil
	}
	high, rest := bits.Div64(uint64(bins)%values, 0, values)
	low, rest := bits.Div64(rest, 0, values)
	if e.size < 8 && low > 0 {
		high++
	} else if rest > 0 {
		low++
	}
	return compute.Vec4[uint64]{uint64(bins) / values, high, low}, nil
}

func (t target) histogramRecipe(e element) recipe {
	r := recipe{file: "histogram.cl", element: e, tiling: t.gpuTiling(1, e.size, 1)}
	if t.path == cpuPath {
		r.tiling = tiling{1, 1, 1}
	}
	if e.float {
		r.flag = "FLOATS"
	}
	return r
}

var _ = builtin(func(t target) (programs []program) {
	for _, e := range t.elements() {
		programs = append(programs, t.histogramRecipe(e).program(nil))
	}
	return programs
})
