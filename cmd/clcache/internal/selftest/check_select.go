package selftest

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

func topK[K kernels.Number](t *trial, n int) {
	keys := sortInput[K](t, n)
	src, order := upload(t, keys), stableOrder[int32](keys)
	for _, k := range []int{10, min(n, 300)} { // a large k has code of its own
		values, indices := output[K](t, k), output[int32](t, k)
		t.ok(kernels.TopK(t.ctx, values, indices, src, kernels.Ascending()))
		expect(t, "indices", indices, order[:k])
		expect(t, "values", values, gathered(keys, order[:k]))
	}
}

func topKRows[K kernels.Number](t *trial, n int) {
	const cols = 12
	rows := n / cols
	keys, values, indices := spread[K](t, rows*cols), output[K](t, rows), output[int64](t, rows)
	t.ok(kernels.TopKRows(t.ctx, kernels.Matrix[K]{Data: values, Rows: rows, Cols: 1}, kernels.Matrix[int64]{Data: indices, Rows: rows, Cols: 1},
		kernels.Matrix[K]{Data: upload(t, keys), Rows: rows, Cols: cols}))
	row := func(i int) []K { return keys[i*cols:][:cols] }
	expect(t, "values", values, generate(rows, func(i int) K { return slices.Max(row(i)) }))
	expect(t, "indices", indices, generate(rows, func(i int) int64 { return int64(slices.Index(row(i), slices.Max(row(i)))) }))
}

// quantiles takes an odd n, whose median is an element.
func quantiles[K kernels.Number](t *trial, n int) {
	keys := spread[K](t, n)
	got, err := kernels.Quantiles(t.ctx, upload(t, keys), []float64{0, 0.5, 1})
	if slices.Sort(keys); t.ok(err) {
		expectValue(t, "the least", got[0], float64(keys[0]))
		expectValue(t, "the median", got[1], float64(keys[n/2]))
		expectValue(t, "the greatest", got[2], float64(keys[n-1]))
	}
}

// bound checks a search whose result is the first key that compares with the value as at least least.
func bound[K kernels.Number](search func(context.Context, *compute.Buffer[int32], *compute.Buffer[K], *compute.Buffer[K], ...kernels.Option) error, least int) func(*trial, int) {
	return func(t *trial, n int) {
		values := sortInput[K](t, n)
		keys, positions := slices.Sorted(slices.Values(values[:n/8])), output[int32](t, n)
		t.ok(search(t.ctx, positions, upload(t, keys), upload(t, values)))
		expect(t, "positions", positions, generate(n, func(i int) int32 {
			return int32(sort.Search(len(keys), func(j int) bool { return cmp.Compare(keys[j], values[i]) >= least }))
		}))
	}
}
