// Package histogram counts elements in equal bins.
package histogram

import (
	"math"
	"math/bits"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// Count sets counts, which is not empty, to the number of elements in each of its equal bins from lo to hi.
func Count(c *algo.Call, counts, src algo.Buffer, lo, hi algo.Value) {
	bins, n, e := counts.Len, src.Len, algo.Elements(src)
	scale, ok := scaleOf(src.Type.Computed(), bins, lo, hi)
	if t := src.Type.Computed(); !ok {
		c.Fail(algo.Invalid("the range from %v to %v cannot be divided into %d bins", lo.Number(t), hi.Number(t), bins))
	}
	r := template(c.Target, src.Type)
	p := c.Prepare(r, e)
	owned, span := share(c.Target, r.Tiling, bins, n)
	groups := max(1, algo.CeilDiv(n, span))
	set := owned > 0 && (groups == 1 || c.Path == algo.WarpPath && algo.Holds(algo.UInt, n) && owned <= algo.ZeroedWords/2)
	if !set {
		c.Fill(counts, 0)
	}
	c.Launch(p, "histogram", r.Grid(groups), counts, counts.Type.Size == 8, set, c.Zeroed(), bins, compute.Local[uint32](owned), owned, n, span, lo, hi, scale, e)
}

// share returns how many bins a work-group keeps in local memory, and how many elements it counts.
func share(t algo.Target, tile algo.Tiling, bins, n int) (owned, span int) {
	const groupsPerUnit, leastSpan, mostSpan = 4, 1 << 12, 1 << 30 // the last keeps a local count within 32 bits
	if int64(bins) <= t.Limits.LocalMemory*3/4/4 {
		owned = bins
	}
	span = min(max(n/(groupsPerUnit*t.Limits.ComputeUnits), leastSpan, 2*owned), mostSpan)
	return owned, algo.RoundUp(span, tile.Size())
}

// scaleOf returns the kernel's Scale, unless the range cannot be divided.
func scaleOf(t codegen.Scalar, bins int, lo, hi algo.Value) (_ algo.Value, ok bool) {
	switch low := lo.Number(t).(type) {
	case float32:
		return floatScale(bins, low, algo.As[float32](hi))
	case float64:
		return floatScale(bins, low, algo.As[float64](hi))
	case int64:
		high := hi.Number(t).(int64)
		return integerScale(t, uint64(bins), uint64(high-low)+1), low <= high
	default:
		low64, high := algo.As[uint64](lo), algo.As[uint64](hi)
		return integerScale(t, uint64(bins), high-low64+1), low64 <= high
	}
}

func floatScale[T float32 | float64](bins int, lo, hi T) (algo.Value, bool) {
	scale := T(bins) / (hi - lo)
	return algo.ValueOf(scale), lo < hi && scale > 0 && !math.IsInf(float64(scale), 0)
}

// integerScale divides the bins by the number of values, where 0 stands for all 2^64.
func integerScale(t codegen.Scalar, bins, values uint64) algo.Value {
	if values == 0 {
		return algo.ValueOf([4]uint64{0, bins})
	}
	high, rest := bits.Div64(bins%values, 0, values)
	low, rest := bits.Div64(rest, 0, values)
	if t.Size < 8 && low > 0 {
		high++
	} else if rest > 0 {
		low++
	}
	return algo.ValueOf([4]uint64{bins / values, high, low})
}

func template(t algo.Target, e codegen.Scalar) algo.Template {
	r := algo.Template{File: "histogram.cl", Type: e, Tiling: t.GPUTiling(4, e.Size, 1)}
	if t.Path == algo.CPUPath {
		r.Tiling = algo.Tiling{Group: 1, Steps: 1, Lanes: 1}
	}
	if e.Float {
		r.Macros = "FLOATS"
	} else if e.Size == 1 {
		r.Macros = "BYTES"
	}
	return r
}

// Programs lists the programs that need no text of a caller's.
func Programs(t algo.Target) (programs []algo.Program) {
	for _, e := range t.Types() {
		programs = append(programs, t.Program(template(t, e), algo.Elements(algo.Buffer{Type: e})))
	}
	return programs
}
