package kernels

import (
	"math"
	"slices"
	"testing"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/segment"
)

func TestRuns(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		r.eachFolding(testRuns[int32, int32](adding[float32]()), testRuns[float32, int64](composing()), testRuns[uint8, uint32](adding[int8]()),
			testRuns[int64, int](maximum[float64]()), testRuns[float64, int32](adding[int64]()), testRuns[int16, uint64](maximum[int16]()))
	})
}

func testRuns[K Element, I IndexElement, V Element](f folding[V]) func(streamRig) {
	return func(r streamRig) {
		tile := segment.RunsTemplate(r.Target, algo.TypeOf[K](), algo.Add(algo.TypeOf[V]())).Size()
		for _, n := range r.spans(tile) {
			for _, offsets := range r.divisions(n, tile+1) {
				keys := make([]K, n)
				for s := range offsets[1:] {
					for i := offsets[s]; i < offsets[s+1]; i++ {
						keys[i] = K(s % 100)
					}
				}
				compareRuns[I](r, f, keys, 2)
			}
		}
		if algo.TypeOf[K]().Float {
			nan := K(math.NaN())
			compareRuns[I](r, f, []K{K(math.Copysign(0, -1)), 0, nan, nan, 1, 1}, 0)
		}
		compareRuns[I](r, f, []K{1, 1, 2, 3, 3, 4}, -2)
	}
}

// compareRuns gives the destinations so many spare elements, or too few.
func compareRuns[I IndexElement, K, V Element](r streamRig, f folding[V], keys []K, spare int) {
	r.Helper()
	xs := f.values(r, len(keys))
	var firsts []K
	var totals []V
	var lengths []I
	for i, key := range keys {
		if last := len(firsts) - 1; i > 0 && key == keys[i-1] {
			totals[last], lengths[last] = f.combine(totals[last], xs[i]), lengths[last]+1
		} else {
			firsts, totals, lengths = append(firsts, key), append(totals, xs[i]), append(lengths, 1)
		}
	}
	room, src := len(firsts)+spare, guarded(r, keys)
	counted := func(n int, err error) {
		r.Helper()
		if sameValue(r, "the number of runs", len(keys), n, len(firsts)); spare < 0 {
			isInvalid(r, err, "has room for 2 elements, and there are 4 runs")
		} else {
			check(r, err)
		}
	}
	dstKeys, dst := poisoned[K](r, room), poisoned[V](r, room)
	counted(ReduceByKey(r.Context(), dstKeys, dst, src, guarded(r, xs), f.Op, r.path))
	holdsValues(r, "the keys of ReduceByKey", dstKeys, fitted(firsts, room))
	holdsValues(r, "the values of ReduceByKey", dst, fitted(totals, room))

	dstKeys, dstLengths, count := poisoned[K](r, room), poisoned[I](r, room), poisoned[int32](r, 1)
	if spare > 0 {
		_, err := RunLengths(r.Context(), dstKeys, dstLengths, src, r.path, Into(count))
		counted(int(must(count.Download(r.Context()))(r)[0]), err)
	} else {
		counted(RunLengths(r.Context(), dstKeys, dstLengths, src, r.path))
	}
	holdsValues(r, "the keys of RunLengths", dstKeys, fitted(firsts, room))
	holdsValues(r, "RunLengths", dstLengths, fitted(lengths, room))
}

// fitted is what a poisoned buffer of n elements holds once as many values as fit are stored.
func fitted[T Element](values []T, n int) []T {
	list := slices.Repeat([]T{guardValue}, n)
	copy(list, values)
	return list
}

func TestRunsBadInput(t *testing.T) {
	ctx, c := t.Context(), sharedContext(t)
	a, b, x, y := upload(t, c, make([]int32, 4)), upload(t, c, make([]int32, 3)), upload(t, c, make([]int32, 4)), upload(t, c, make([]int32, 4))
	isInvalid(t, errorOf(ReduceByKey(ctx, a, x, y, b, Add[int32]())), "keys has 4 elements, and values 3")
	isInvalid(t, errorOf(ReduceByKey(ctx, a, y, x, y, Add[int32]())), "overlaps values")
	isInvalid(t, errorOf(RunLengths(ctx, a, a, x)), "overlaps lengths")
	isInvalid(t, errorOf(RunLengths(ctx, x, a, x)), "overlaps src")
}
