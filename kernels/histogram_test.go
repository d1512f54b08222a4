package kernels

import (
	"fmt"
	"math"
	"math/big"
	"testing"

	"github.com/clkit/clkit/internal/algo"
)

func TestHistogram(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		r.eachType(testHistogram[float32], testHistogram[uint8], testHistogram[int64], testHistogram[float64], testHistogram[int8],
			testHistogram[int16], testHistogram[uint16], testHistogram[int32], testHistogram[uint32], testHistogram[uint64])
	})
}

func bigOf[T Number](x T) *big.Int {
	if x < 0 {
		return big.NewInt(int64(x))
	}
	return new(big.Int).SetUint64(uint64(x))
}

func valuesFrom[T Number](lo, hi T) *big.Int {
	distance := new(big.Int).Sub(bigOf(hi), bigOf(lo))
	return distance.Add(distance, big.NewInt(1))
}

func binOf[T Number](x, lo, hi T, bins int) int {
	if algo.TypeOf[T]().Float {
		return min(int((x-lo)*(T(bins)/(hi-lo))), bins-1)
	}
	bin := new(big.Int).Sub(bigOf(x), bigOf(lo))
	return int(bin.Div(bin.Mul(bin, big.NewInt(int64(bins))), valuesFrom(lo, hi)).Int64())
}

func compareHistogram[C Index, T Number](r streamRig, xs []T, lo, hi T, bins int) {
	r.Helper()
	counts, want := poisoned[C](r, bins), make([]C, bins)
	for _, x := range xs {
		if x >= lo && x <= hi {
			want[binOf(x, lo, hi, bins)]++
		}
	}
	check(r, Histogram(r.Context(), counts, guarded(r, xs), lo, hi, r.path))
	holdsValues(r, fmt.Sprint("Histogram from ", lo, " to ", hi), counts, want)
}

// binEdges are the integers on both sides of some of the bins' edges.
func binEdges[T Number](lo, hi T, bins int) []T {
	edges := []T{lo - 1, lo, hi, hi + 1}
	for bin := 1; bin < bins; bin += 1 + bins/20 {
		offset := valuesFrom(lo, hi)
		edge := lo + T(offset.Div(offset.Mul(offset, big.NewInt(int64(bin))), big.NewInt(int64(bins))).Uint64())
		edges = append(edges, edge-1, edge, edge+1)
	}
	return edges
}

func testHistogram[T Number](r streamRig) {
	lo, hi, float := MaxOp[T]().Identity, MinOp[T]().Identity, algo.TypeOf[T]().Float
	if float {
		lo, hi = 0, 3
		compareHistogram[int32](r, []T{T(math.NaN()), T(math.Inf(1)), T(math.Inf(-1)), T(math.Copysign(0, -1)), 3}, lo, hi, 3)
	}
	for _, n := range r.lengths(4096) {
		compareHistogram[uint32](r, exactValues[T](r, n), lo, hi, 256)
	}
	tooManyForLocalMemory := int(r.Limits.LocalMemory / 4)
	for _, bins := range []int{1, 3, 7, 1000, tooManyForLocalMemory} {
		ends := exactValues[T](r, 2)
		for _, span := range [][2]T{{lo, hi}, {lo + 1, hi}, {1, 6}, {min(ends[0], ends[1]), max(ends[0], ends[1])}} {
			xs := exactValues[T](r, 50)
			if !float {
				xs = append(xs, binEdges(span[0], span[1], bins)...)
			} else if span[0] == span[1] {
				continue
			}
			compareHistogram[int64](r, xs, span[0], span[1], bins)
		}
	}
}

func TestHistogramRefusesBadRanges(t *testing.T) {
	c := sharedContext(t)
	counts, floats := upload(t, c, []int32{7}), upload(t, c, []float32{1})
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	for _, span := range [][2]float32{{1, 1}, {2, 1}, {nan, 1}, {0, inf}, {-math.MaxFloat32, math.MaxFloat32}, {0, 1e-45}} {
		isInvalid(t, Histogram(t.Context(), counts, floats, span[0], span[1]), "cannot be divided")
	}
	isInvalid(t, Histogram(t.Context(), counts, upload(t, c, []int8{1}), 1, -1), "cannot be divided")
	isInvalid(t, Histogram(t.Context(), must(counts.Slice(0, 0))(t), floats, 0, 1), "no bins")
	if got := must(counts.Download(t.Context()))(t); got[0] != 7 {
		t.Errorf("a refused call changed the count to %d", got[0])
	}
}
