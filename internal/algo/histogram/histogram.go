// Package histogram counts elements in equal bins.
package histogram

import (
	"math"
	"math/bits"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// Count sets counts to the number of elements in each of its equal bins.
func Count[T, C algo.Number](c *algo.Call, counts *compute.Buffer[C], src *compute.Buffer[T], lo, hi T) error {
	bins, n, count := counts.Len(), src.Len(), algo.TypeOf[C]()
	if bins == 0 {
		return algo.Invalid("there are no bins")
	}
	if !algo.Holds(count, int64(n)) {
		return algo.Invalid("a count of type %T cannot hold %d; use 64-bit counts", C(0), n)
	}
	if err := algo.CheckApart(counts, "src", src); err != nil {
		return err
	}
	scale, err := scaleOf(bins, lo, hi)
	if err != nil {
		return err
	}
	r := template(c.Target, algo.TypeOf[T]())
	p, err := c.Prepare(r, nil)
	if err != nil {
		return err
	}
	words, err := compute.Cast[uint32](counts)
	if err != nil {
		return err
	}
	if err := c.Follow(counts.StartFill(0, c.Next()...)); err != nil {
		return err
	}
	owned, span := share(c.Target, r.Tiling, bins, n)
	return c.Launch(p, "histogram", r.Grid(algo.CeilDiv(n, span)),
		words, algo.Flag(count.Size == 8), bins, compute.Local[uint32](owned), owned, src, n, span, lo, hi, scale)
}

// share returns how many bins a work-group keeps in local memory, and how many elements it counts.
func share(t algo.Target, tile algo.Tiling, bins, n int) (owned, span int) {
	const groupsPerUnit, leastSpan, mostSpan = 8, 1 << 12, 1 << 30 // the last keeps a local count within 32 bits
	if int64(bins) <= t.Limits.LocalMemory*3/4/4 {
		owned = bins
	}
	span = min(max(n/(groupsPerUnit*t.Limits.ComputeUnits), leastSpan, 2*owned), mostSpan)
	return owned, algo.CeilDiv(span, tile.Size()) * tile.Size()
}

// scaleOf returns the kernel's Scale.
func scaleOf[T algo.Number](bins int, lo, hi T) (any, error) {
	e := algo.TypeOf[T]()
	if e.Float {
		scale := T(bins) / (hi - lo)
		if lo < hi && scale > 0 && !math.IsInf(float64(scale), 0) {
			return scale, nil
		}
	}
	if e.Float || lo > hi {
		return nil, algo.Invalid("the range from %v to %v cannot be divided into %d bins", lo, hi, bins)
	}
	values := uint64(hi) - uint64(lo) + 1
	if values == 0 { // all 2^64
		return compute.Vec4[uint64]{0, uint64(bins)}, nil
	}
	high, rest := bits.Div64(uint64(bins)%values, 0, values)
	low, rest := bits.Div64(rest, 0, values)
	if e.Size < 8 && low > 0 {
		high++
	} else if rest > 0 {
		low++
	}
	return compute.Vec4[uint64]{uint64(bins) / values, high, low}, nil
}

func template(t algo.Target, e codegen.Scalar) algo.Template {
	r := algo.Template{File: "histogram.cl", Scalar: e, Tiling: t.GPUTiling(1, e.Size, 1)}
	if t.Path == algo.CPUPath {
		r.Tiling = algo.Tiling{Group: 1, Steps: 1, Lanes: 1}
	}
	if e.Float {
		r.Flag = "FLOATS"
	}
	return r
}

// Programs lists the programs that need no text of a caller's.
func Programs(t algo.Target) (programs []algo.Program) {
	for _, e := range t.Types() {
		programs = append(programs, template(t, e).Program(nil))
	}
	return programs
}
