package kernels

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/testenv"
)

func testQuantiles[T Element](r streamRig) {
	lengths, patterns := []int{1, 2, 37, 4097, 70_001}, []int{0, 1, 2, 3, 5}
	if testenv.Is(r, testenv.Oclgrind) {
		lengths, patterns = []int{37}, []int{0}
	} else if r.Path == algo.WarpPath && !r.brief {
		lengths = append(lengths, r.long())
	}
	number := func(x T) any { return algo.Value(cl.Bytes([]T{x})).Number(algo.TypeOf[T]()) }
	isNaN := func(x T) bool { return algo.TypeOf[T]().Float && keyOrder[T](false)(x, leastKey[T]()) < 0 }
	for _, n := range lengths {
		for _, pattern := range patterns {
			xs := patternedKeys[T](r, n, pattern)
			for i := range xs {
				if isNaN(xs[i]) {
					xs[i] = 0
				}
			}
			x, sorted := guarded(r, xs), slices.SortedFunc(slices.Values(xs), keyOrder[T](false))
			lists := [][]float64{{1, r.random.Float64(), 0.5, 0, 0.5}}
			if !r.brief && pattern == 0 { // these need a sort
				lists = append(lists, make([]float64, 20))
				for i := range lists[1] {
					lists[1][i] = float64(i*7%20) / 19
				}
			}
			for _, qs := range lists {
				var want []float64
				for _, q := range qs {
					place := float64(q * float64(n-1)) // not fused with the subtraction
					i := int(place)
					want = append(want, interpolate(number(sorted[i]), number(sorted[min(i+1, n-1)]), place-float64(i))+0)
				}
				sameValues(r, fmt.Sprint("pattern ", pattern, " of ", n), must(Quantiles(r.Context(), x, qs, r.path))(r), want)
				if algo.TypeOf[T]().Float && pattern == 0 {
					spoiled := slices.Clone(xs)
					spoiled[r.random.IntN(n)] = algo.As[T](algo.ValueOf(int64(-1)))
					sameValues(r, "with a NaN", must(Quantiles(r.Context(), guarded(r, spoiled), qs, r.path))(r), slices.Repeat([]float64{math.NaN()}, len(qs)))
				}
			}
			holdsValues(r, "x", x, xs)
		}
	}
}

func leastKey[T Element]() T { return MaxOp[T]().Identity }

func TestQuantiles(t *testing.T) {
	eachKeyType(t, testQuantiles[float32], testQuantiles[uint8], testQuantiles[int64], testQuantiles[compute.Half],
		testQuantiles[float64], testQuantiles[int16], testQuantiles[int32])
}

// The floats are what NumPy 2 gives.
func TestQuantilesInterpolate(t *testing.T) {
	r, inf, nan := streamRig{T: t}, math.Inf(1), math.NaN()
	c, ctx := sharedContext(t), t.Context()
	for _, test := range []struct {
		x        []float32
		qs, want []float64
	}{
		{[]float32{7, 1, 4, 10}, []float64{0, 0.1, 0.5, 0.9, 1}, []float64{1, 1.9000000000000001, 5.5, 9.100000000000001, 10}},
		{[]float32{1, float32(inf), 2}, []float64{0, 0.5, 0.6, 0.9, 1}, []float64{1, nan, inf, nan, nan}},
		{[]float32{1, float32(-inf), 2}, []float64{0, 0.1, 0.4, 0.5}, []float64{nan, nan, -inf, 1}},
	} {
		sameValues(r, fmt.Sprint(test.x), must(Quantiles(ctx, upload(t, c, test.x), test.qs))(t), test.want)
	}
	// Rounded first, the ends would cancel.
	sameValue(r, "the middle", 2, interpolate(int64(math.MinInt64), int64(math.MaxInt64), 0.5), -0.5)
	sameValue(r, "the middle", 2, interpolate(uint64(1<<53+1), uint64(1<<53+2), 0.25), 1<<53+2)
}

func TestQuantilesRefuseBadInput(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	x := upload(t, c, []float32{1, 2})
	isInvalid(t, errorOf(Quantiles(ctx, upload(t, c, []float32{}), []float64{0.5})), "x is empty")
	for _, q := range []float64{-0.01, 50, math.NaN(), math.Inf(1)} {
		isInvalid(t, errorOf(Quantiles(ctx, x, []float64{0, q, 7})), fmt.Sprint("qs[1] is ", q))
	}
	if got := must(Quantiles(ctx, x, nil))(t); len(got) != 0 {
		t.Errorf("no quantiles are %v", got)
	}
}
