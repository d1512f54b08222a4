package kernels

import (
	"context"
	"math"
	"math/big"
	"slices"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/selection"
)

// Quantiles returns the quantile of x for each q, from 0 for the least element to 1 for the greatest.
// x is not empty, and is not changed. The call always waits, so [NoWait] changes nothing.
//
//	quartiles, err := Quantiles(ctx, x, []float64{0.25, 0.5, 0.75})
//
// The rule is NumPy's default: q names the place q × (n-1) in the sorted x, and the result lies on the line
// between the elements on either side. Floats are interpolated as NumPy does float64s, so an infinity
// among those two gives an infinity or NaN. Integers are rounded only once, as the result. If x has a NaN,
// all the results are NaN. A zero is +0.
//
// Up to 5 quantiles, or 16 on a CPU, are found without sorting, in 5 MiB of scratch memory. More take
// a copy of x, and what [Sort] needs for that.
func Quantiles[T Element](ctx context.Context, x *compute.Buffer[T], qs []float64, opts ...Option) ([]float64, error) {
	var results []float64
	if err := run(ctx, "kernels.Quantiles", opts, on(x), func(c *call) { results = quantiles(c, algo.BufferOf(x), qs) }); err != nil {
		return nil, err
	}
	return results, nil
}

func quantiles(c *call, x algo.Buffer, qs []float64) []float64 {
	if x.Len == 0 {
		c.Fail(algo.Invalid("x is empty, and so has no quantiles"))
	}
	var ranks []int
	for i, q := range qs {
		if !(q >= 0 && q <= 1) {
			c.Fail(algo.Invalid("qs[%d] is %v, and must be from 0 to 1", i, q))
			break
		}
		below, above, _ := algo.QuantilePlace(q, x.Len)
		ranks = append(ranks, below, above)
	}
	if c.Err() != nil || len(qs) == 0 {
		return []float64{}
	}
	slices.Sort(ranks)
	ranks = slices.Compact(ranks)
	elements, hasNaN := selection.Ranks(c.Call, x, ranks)
	results := slices.Repeat([]float64{math.NaN()}, len(qs))
	if c.Err() != nil || hasNaN {
		return results
	}
	element := func(rank int) any {
		i, _ := slices.BinarySearch(ranks, rank)
		return elements[i].Number(x.Type)
	}
	for i, q := range qs {
		below, above, t := algo.QuantilePlace(q, x.Len)
		results[i] = interpolate(element(below), element(above), t) + 0 // which makes -0 +0
	}
	return results
}

// interpolate takes two results of [algo.Value.Number].
func interpolate(a, b any, t float64) float64 {
	switch a := a.(type) {
	case int64:
		return interpolateExactly(new(big.Rat).SetInt64(a), new(big.Rat).SetInt64(b.(int64)), t)
	case uint64:
		return interpolateExactly(new(big.Rat).SetUint64(a), new(big.Rat).SetUint64(b.(uint64)), t)
	case float32:
		return interpolateFloats(float64(a), float64(b.(float32)), t)
	}
	return interpolateFloats(a.(float64), b.(float64), t)
}

// interpolateFloats starts from the nearer end. The conversions keep Go from fusing the operations.
func interpolateFloats(a, b, t float64) float64 {
	if t >= 0.5 {
		return b - float64((b-a)*(1-t))
	}
	return a + float64((b-a)*t)
}

func interpolateExactly(a, b *big.Rat, t float64) float64 {
	step := b.Mul(b.Sub(b, a), new(big.Rat).SetFloat64(t))
	result, _ := a.Add(a, step).Float64()
	return result
}
