package kernels

import (
	"math"
	"slices"
	"testing"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/reduce"
)

func TestReduce(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		r.eachType(testReduce[float32], testReduce[uint8], testReduce[int64], testReduce[float64], testReduce[int8],
			testReduce[int16], testReduce[uint16], testReduce[int32], testReduce[uint32], testReduce[uint64])
	})
}

func testReduce[T Number](r streamRig) {
	ctx, tile := r.Context(), reduce.Template(r.Target, algo.Add(algo.TypeOf[T]()), elementsOf[T]()).Size()
	for _, n := range r.lengths(tile, 8*tile, 32*tile, 4099*512) {
		xs, ys := exactValues[T](r, n), exactValues[T](r, n)
		x := guarded(r, xs)
		var sum, dot T
		for i := range xs {
			sum, dot = sum+xs[i], dot+xs[i]*ys[i]
		}
		sameValue(r, "Sum", n, must(Sum(ctx, x, r.path))(r), sum)
		sameValue(r, "Dot", n, must(Dot(ctx, x, guarded(r, ys), r.path))(r), dot)
		if n == 0 {
			continue
		}
		for range 2 {
			xs[r.random.IntN(n)], xs[r.random.IntN(n)] = MinOp[T]().Identity, MaxOp[T]().Identity
		}
		check(r, x.Write(ctx, xs))
		low, high := slices.Min(xs), slices.Max(xs)
		sameValue(r, "Min", n, must(Min(ctx, x, r.path))(r), low)
		sameValue(r, "MaxIndex", n, int64(must(MaxIndex(ctx, x, r.path))(r)), int64(slices.Index(xs, high)))
	}
}

func TestExtremesOfSpecialValues(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		nan, inf, minusZero := float32(math.NaN()), float32(math.Inf(1)), float32(math.Copysign(0, -1))
		n, ctx := r.long(), r.Context()
		for _, test := range []struct {
			all, odd  float32
			low, high int // 1 for the odd one's index
		}{{1, nan, 1, 1}, {0, minusZero, 1, 0}, {minusZero, 0, 0, 1}, {inf, inf, 0, 0}, {-inf, -5, 0, 1}} {
			xs, at := slices.Repeat([]float32{test.all}, n), 1+r.random.IntN(n-1)
			xs[at], xs[n-1] = test.odd, test.odd
			x := upload(r, r.c, xs)
			sameValue(r, "Min", n, must(Min(ctx, x, r.path))(r), slices.Min(xs))
			sameValue(r, "Max", n, must(Max(ctx, x, r.path))(r), slices.Max(xs))
			sameValue(r, "MinIndex", n, int64(must(MinIndex(ctx, x, r.path))(r)), int64(test.low*at))
			sameValue(r, "MaxIndex", n, int64(must(MaxIndex(ctx, x, r.path))(r)), int64(test.high*at))
		}
		for _, xs := range [][]float32{{1, nan}, {inf, 1}, {inf, -inf}, {minusZero}, {math.MaxFloat32, math.MaxFloat32}} {
			sameValue(r, "Sum", len(xs), must(Sum(ctx, upload(r, r.c, xs), r.path))(r), prefixes(xs, 0, plus)[len(xs)])
		}
	})
}

func TestReduceKeepsOrder(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		test := func(r streamRig, lengths ...int) {
			for _, n := range lengths {
				xs := affineValues(r, n)
				got := must(Reduce(r.Context(), guarded(r, xs), affine, r.path))(r)
				sameValue(r, "Reduce", n, got, prefixes(xs, affine.Identity, composeAffine)[n])
			}
		}
		test(r, r.lengths(4096)...)
		if r.Path == algo.GPUPath {
			test(r.smaller(), 31, 32, 33, 1023, 1025, r.long())
		}
	})
}

func TestMapReduceWidens(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		xs, want := exactValues[uint8](r, r.long()), int64(0)
		for i, x := range xs {
			want += int64(x) * int64(i-7)
		}
		got := must(MapReduce(r.Context(), Add[int64](), "x * (i - k)", Args{"x": guarded(r, xs), "k": 7}, r.path))(r)
		sameValue(r, "MapReduce", len(xs), got, want)
	})
}

func TestSumIsAccurateAndRepeats(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		n := r.long() * 4
		for name, value := range map[string]func() float32{"uniform": r.random.Float32, "equal": func() float32 { return 0.1 }} {
			xs, exact := make([]float32, n), 0.0
			for i := range xs {
				xs[i] = value()
				exact += float64(xs[i])
			}
			x := upload(r, r.c, xs)
			got := must(Sum(r.Context(), x, r.path))(r)
			// Pairwise summation is bounded by log2(n) half units in the last place.
			if off := math.Abs(float64(got)-exact) / exact / 0x1p-24; !(off <= math.Log2(float64(n))/2) {
				r.Errorf("%s: the sum is %v, which is %.1f roundings from %v", name, got, off, exact)
			}
			for range 3 {
				sameValue(r, "another Sum", n, must(Sum(r.Context(), x, r.path))(r), got)
			}
		}
	})
}
