package selftest

import (
	"cmp"
	"math"
	"slices"

	"github.com/clkit/clkit/kernels"
)

// sortInput returns keys with many repeats, which show a sort that is not stable.
func sortInput[K kernels.Number](t *trial, n int) []K {
	distinct := spread[K](t, n/3)
	if isFloat[K]() {
		for i, special := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 0, math.SmallestNonzeroFloat32} {
			distinct[i] = K(special)
		}
	}
	return generate(n, func(int) K { return distinct[t.random.IntN(len(distinct))] })
}

// stableOrder returns the positions of the keys, least first.
func stableOrder[I kernels.Index, K kernels.Number](keys []K) []I {
	order := generate(len(keys), func(i int) I { return I(i) })
	slices.SortFunc(order, func(a, b I) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), cmp.Compare(a, b)) })
	return order
}

func sortKeys[K kernels.Number](t *trial, n int) {
	keys := sortInput[K](t, n)
	b := upload(t, keys)
	t.ok(kernels.Sort(t.ctx, b))
	slices.Sort(keys)
	expect(t, "keys", b, keys)
}

func sortPairs[K, V kernels.Number](t *trial, n int) {
	keys, values := sortInput[K](t, n), spread[V](t, n)
	k, v, order := upload(t, keys), upload(t, values), stableOrder[int32](keys)
	t.ok(kernels.SortPairs(t.ctx, k, v))
	expect(t, "keys", k, gathered(keys, order))
	expect(t, "values", v, gathered(values, order))
}

func argsort[K kernels.Number, I kernels.Index](t *trial, n int) {
	keys, indices := sortInput[K](t, n), output[I](t, n)
	t.ok(kernels.Argsort(t.ctx, indices, upload(t, keys)))
	expect(t, "indices", indices, stableOrder[I](keys))
}

// sortSegments returns the offsets of a long segment and then ever shorter ones, and the keys' order within those.
func sortSegments[K kernels.Number](keys []K) (offsets, order []int32) {
	for start := 0; start < len(keys); start += (len(keys) - start + 1) / 2 {
		offsets = append(offsets, int32(start))
		for _, i := range stableOrder[int32](keys[start : start+(len(keys)-start+1)/2]) {
			order = append(order, int32(start)+i)
		}
	}
	return append(offsets, int32(len(keys))), order
}

func sortKeySegments[K kernels.Number](t *trial, n int) {
	keys := sortInput[K](t, n)
	offsets, order := sortSegments(keys)
	k := upload(t, keys)
	t.ok(kernels.SortSegments(t.ctx, k, upload(t, offsets)))
	expect(t, "keys", k, gathered(keys, order))
}

func sortPairSegments[K, V kernels.Number](t *trial, n int) {
	keys, values := sortInput[K](t, n), spread[V](t, n)
	offsets, order := sortSegments(keys)
	v := upload(t, values)
	t.ok(kernels.SortPairsSegments(t.ctx, upload(t, keys), v, upload(t, offsets)))
	expect(t, "values", v, gathered(values, order))
}

func sortRows[K kernels.Number](t *trial, n int) {
	const rows = 5
	cols := n / rows
	keys := sortInput[K](t, n)[:rows*cols]
	b := upload(t, keys)
	t.ok(kernels.SortRows(t.ctx, kernels.Matrix[K]{Data: b, Rows: rows, Cols: cols}))
	for row := range slices.Chunk(keys, cols) {
		slices.SortStableFunc(row, cmp.Compare)
	}
	expect(t, "keys", b, keys)
}

func argsortRows[K kernels.Number](t *trial, n int) {
	const cols = 20
	rows := n / cols
	keys, indices := sortInput[K](t, n)[:rows*cols], output[int32](t, rows*cols)
	t.ok(kernels.ArgsortRows(t.ctx, kernels.Matrix[int32]{Data: indices, Rows: rows, Cols: cols}, kernels.Matrix[K]{Data: upload(t, keys), Rows: rows, Cols: cols}))
	var want []int32
	for row := range slices.Chunk(keys, cols) {
		want = append(want, stableOrder[int32](row)...)
	}
	expect(t, "indices", indices, want)
}
