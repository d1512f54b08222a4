package kernels

import (
	"math"
	"slices"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/filter"
	"github.com/clkit/clkit/internal/codegen"
)

func TestUnique(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		r.eachType(testUnique[float32], testUnique[uint8], testUnique[int64], testUnique[float64], testUnique[int8],
			testUnique[int16], testUnique[uint16], testUnique[int32], testUnique[uint32], testUnique[uint64])
	})
}

func (r streamRig) filterLengths(e codegen.Scalar) []int {
	tile := filter.Template(r.Target, e, algo.Elements(algo.Buffer{Type: e})).Size()
	if r.Path == algo.WarpPath {
		return append(r.lengths(tile, 32*tile), 1061*tile+5)
	}
	return r.lengths(tile)
}

// holdsKept wants the kept elements at the start of a poisoned buffer.
func holdsKept[T Element](r streamRig, what string, dst *compute.Buffer[T], n int, want []T) {
	r.Helper()
	sameValue(r, what+"'s count", dst.Len(), int64(n), int64(len(want)))
	holdsValues(r, what, dst, append(want, slices.Repeat([]T{guardValue}, dst.Len()-n)...))
}

func testUnique[T Number](r streamRig) {
	e := algo.TypeOf[T]()
	for _, n := range r.filterLengths(e) {
		xs := exactValues[T](r, n)
		for i := 1; i < n; i++ {
			if luck := r.random.IntN(16); luck < 8 {
				xs[i] = xs[i-1]
			} else if luck < 10 && e.Float {
				xs[i] = T([]float64{math.NaN(), math.Copysign(0, -1)}[luck-8])
			}
		}
		dst := poisoned[T](r, n)
		kept := must(Unique(r.Context(), dst, guarded(r, xs), r.path))(r)
		holdsKept(r, "Unique", dst, kept, slices.Compact(xs))
	}
}

func compareFilter(r streamRig, n, limit int) {
	r.Helper()
	xs, weights := exactValues[int32](r, n), exactValues[uint8](r, n)
	var want []int32
	for i, x := range xs {
		if int(weights[i])+int(x&1)+i%2 < limit {
			want = append(want, x)
		}
	}
	// Any value but zero keeps an element, even one that an int would drop.
	const predicate = "(w + (x & 1) + i % 2 < limit) * 0.5f"
	x, dst, args := guarded(r, xs), poisoned[int32](r, n), Args{"w": guarded(r, weights), "limit": limit}
	holdsKept(r, "Filter", dst, must(Filter(r.Context(), dst, x, predicate, args, r.path))(r), want)
	if n < r.long() || len(want) == 0 {
		return
	}
	dst = poisoned[int32](r, len(want)/2)
	needed, err := Filter(r.Context(), dst, x, predicate, args, r.path)
	isInvalid(r, err, "has room for")
	sameValue(r, "the length needed", n, int64(needed), int64(len(want)))
	holdsValues(r, "a short dst", dst, want[:dst.Len()])
}

func TestFilter(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		r.brief = true
		for _, n := range r.filterLengths(algo.TypeOf[int32]()) {
			compareFilter(r, n, 128)
		}
		for _, limit := range []int{0, 2, 300} {
			compareFilter(r, r.long(), limit)
		}
		if r.Path == algo.GPUPath {
			compareFilter(r.smaller(), r.long(), 128)
		}
	})
}

func TestPartition(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		r.brief, r.unaligned = true, true
		for _, n := range append(r.filterLengths(algo.Int), r.long()) {
			xs := exactValues[int32](r, n)
			var low, high []int32
			for _, x := range xs {
				if x < 1<<29 {
					low = append(low, x)
				} else {
					high = append(high, x)
				}
			}
			x, dst, rest, args := guarded(r, xs), poisoned[int32](r, len(low)), poisoned[int32](r, n), Args{"pivot": 1 << 29}
			kept := must(Partition(r.Context(), dst, rest, x, "x < pivot", args, r.path))(r)
			holdsKept(r, "dst", dst, kept, low)
			holdsKept(r, "rest", rest, n-kept, high)
			if n == r.long() {
				rest = poisoned[int32](r, len(high)-1)
				isInvalid(r, errorOf(Partition(r.Context(), dst, rest, x, "x < pivot", args, r.path)), "rest has room for")
				holdsValues(r, "a short rest", rest, high[:rest.Len()])
				isInvalid(r, errorOf(Partition(r.Context(), dst, dst, x, "x < pivot", args)), "overlaps rest")
			}
		}
	})
}
