package kernels

import (
	"slices"
	"sort"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func testBounds[T Element, I IndexElement](r streamRig) {
	lengths, others := []int{0, 1, 2, 3, 7, 8, 9, 1023, 1024, 1025, 100_003}, 5003
	if testenv.Is(r, testenv.Oclgrind) {
		lengths, others = []int{0, 1, 8, 101}, 37
	}
	for i, n := range lengths {
		compare, opts := keyOrder[T](i%3 == 1), []Option{r.path, NoWait()}
		if i%3 == 1 {
			opts = append(opts, Descending())
		}
		keys := slices.Concat(patternedKeys[T](r, n/2, 0), patternedKeys[T](r, n-n/2, 1))
		sought := slices.Concat(keys, patternedKeys[T](r, others, 0), patternedKeys[T](r, 30, 1))
		values, positions := guarded(r, sought), poisoned[I](r, len(sought))

		check(r, UpperBound(r.Context(), positions, guarded(r, keys), values, opts...))
		for _, p := range must(positions.Download(r.Context()))(r) {
			if p < 0 || int(p) > n {
				r.Fatalf("a position among %d keys out of order is %d", n, p)
			}
		}

		slices.SortFunc(keys, compare)
		sorted, lower, upper := guarded(r, keys), make([]I, len(sought)), make([]I, len(sought))
		for j, x := range sought {
			lower[j] = I(sort.Search(n, func(at int) bool { return compare(keys[at], x) >= 0 }))
			upper[j] = I(sort.Search(n, func(at int) bool { return compare(keys[at], x) > 0 }))
		}
		check(r, LowerBound(r.Context(), positions, sorted, values, opts...))
		holdsValues(r, "LowerBound", positions, lower)
		check(r, UpperBound(r.Context(), positions, sorted, values, opts...))
		holdsValues(r, "UpperBound", positions, upper)
	}
}

func TestBounds(t *testing.T) {
	eachKeyType(t, testBounds[float32, int32], testBounds[uint8, int], testBounds[int64, uint32], testBounds[compute.Half, int32],
		testBounds[float64, uint64], testBounds[int16, int32], testBounds[int32, int64])
}

func TestBoundsRefuseBadInput(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	a, b, short, none := upload(t, c, []int32{1, 2}), upload(t, c, []int32{1, 2}), upload(t, c, []int32{1}), upload(t, c, []int32{})
	isInvalid(t, LowerBound(ctx, short, a, b), "positions has 1 elements, and values 2")
	isInvalid(t, LowerBound(ctx, a, a, b), "overlaps sorted")
	isInvalid(t, UpperBound(ctx, b, a, b), "overlaps values")
	check(t, UpperBound(ctx, none, a, none))
}
