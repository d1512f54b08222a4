package selftest

import (
	"context"
	"slices"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

// ragged returns the offsets of segments of n elements: empty, short and long ones.
func ragged(t *trial, n int) []int32 {
	offsets := []int32{0}
	for end := 0; end < n; {
		end = min(n, end+t.random.IntN(n/2)>>t.random.IntN(20))
		offsets = append(offsets, int32(end))
	}
	return offsets
}

// totals returns the combination of each segment.
func (op operator[T]) totals(x []T, offsets []int32) []T {
	return generate(len(offsets)-1, func(s int) T { return op.prefixes(x[offsets[s]:offsets[s+1]])[offsets[s+1]-offsets[s]] })
}

// scanned returns the scan of each segment.
func (op operator[T]) scanned(x []T, offsets []int32, first int) []T {
	all := make([]T, len(x))
	for s, end := range offsets[1:] {
		copy(all[offsets[s]:end], op.prefixes(x[offsets[s]:end])[first:])
	}
	return all
}

func reduceSegments[T kernels.Number](op operator[T]) func(*trial, int) {
	return func(t *trial, n int) {
		x, offsets := op.data(t, n), ragged(t, n)
		dst := output[T](t, len(offsets)-1)
		t.ok(kernels.ReduceSegments(t.ctx, dst, upload(t, x), upload(t, offsets), op.Op))
		expect(t, "dst", dst, op.totals(x, offsets))
	}
}

type segmentScanner[T kernels.Number] func(ctx context.Context, dst, src *compute.Buffer[T], offsets *compute.Buffer[int32], op kernels.Op[T], opts ...kernels.Option) error

func scanSegments[T kernels.Number](onDevice segmentScanner[T], op operator[T], first int) func(*trial, int) {
	return func(t *trial, n int) {
		x, offsets, dst := op.data(t, n), ragged(t, n), output[T](t, n)
		t.ok(onDevice(t.ctx, dst, upload(t, x), upload(t, offsets), op.Op))
		expect(t, "dst", dst, op.scanned(x, offsets, first))
	}
}

// eachAxis gives test a matrix of about n elements in either layout. It also gets the
// elements row by row, the rows' offsets, and a function that puts such elements in the matrix's layout.
func eachAxis[T kernels.Number](t *trial, op operator[T], n int, test func(m kernels.Matrix[T], x []T, offsets []int32, stored func([]T) []T)) {
	rows, cols := 13, n/13
	x, offsets := op.data(t, rows*cols), generate(rows+1, func(i int) int32 { return int32(i * cols) })
	test(kernels.Matrix[T]{Data: upload(t, x), Rows: rows, Cols: cols}, x, offsets, func(x []T) []T { return x })
	byColumn := func(x []T) []T { return generate(len(x), func(k int) T { return x[k%rows*cols+k/rows] }) }
	test(kernels.Matrix[T]{Data: upload(t, byColumn(x)), Rows: rows, Cols: cols, Transposed: true}, x, offsets, byColumn)
}

func reduceRows[T kernels.Number](t *trial, n int) {
	op := addition[T]()
	eachAxis(t, op, n, func(m kernels.Matrix[T], x []T, offsets []int32, _ func([]T) []T) {
		dst := output[T](t, m.Rows)
		t.ok(kernels.ReduceRows(t.ctx, dst, m, op.Op))
		expect(t, "dst", dst, op.totals(x, offsets))
	})
}

type rowScanner[T kernels.Number] func(ctx context.Context, dst, src kernels.Matrix[T], op kernels.Op[T], opts ...kernels.Option) error

func scanRows[T kernels.Number](onDevice rowScanner[T], op operator[T], first int) func(*trial, int) {
	return func(t *trial, n int) {
		eachAxis(t, op, n, func(m kernels.Matrix[T], x []T, offsets []int32, stored func([]T) []T) {
			t.ok(onDevice(t.ctx, m, m, op.Op))
			expect(t, "dst", m.Data, stored(op.scanned(x, offsets, first)))
		})
	}
}

// keyRuns returns n keys in ragged runs, the key of each run, and the runs' offsets.
func keyRuns(t *trial, n int) (keys, distinct, offsets []int32) {
	offsets = slices.Compact(ragged(t, n))
	distinct = generate(len(offsets)-1, func(s int) int32 { return int32(s % 5) })
	for s, key := range distinct {
		keys = append(keys, slices.Repeat([]int32{key}, int(offsets[s+1]-offsets[s]))...)
	}
	return keys, distinct, offsets
}

func reduceByKey[T kernels.Number](t *trial, n int) {
	op := addition[T]()
	keys, distinct, offsets := keyRuns(t, n)
	x, dstKeys, dst := op.data(t, n), output[int32](t, n), output[T](t, n)
	count, err := kernels.ReduceByKey(t.ctx, dstKeys, dst, upload(t, keys), upload(t, x), op.Op)
	t.ok(err)
	expectKept(t, dstKeys, count, distinct)
	expect(t, "dstValues", dst, op.totals(x, offsets))
}

func runLengths(t *trial, n int) {
	keys, distinct, offsets := keyRuns(t, n)
	dst, lengths := output[int32](t, n), output[int32](t, n)
	count, err := kernels.RunLengths(t.ctx, dst, lengths, upload(t, keys))
	t.ok(err)
	expectKept(t, dst, count, distinct)
	expect(t, "lengths", lengths, generate(len(distinct), func(s int) int32 { return offsets[s+1] - offsets[s] }))
}

func scatterAdd[T kernels.Number](t *trial, n int) {
	want, x := whole[T](t, n, 9), whole[T](t, n, 9)
	dst, indices := upload(t, want), generate(n, func(int) int32 { return int32(t.random.IntN(n) >> t.random.IntN(20)) })
	for i, index := range indices {
		want[index] += x[i]
	}
	t.ok(kernels.ScatterAdd(t.ctx, dst, upload(t, x), upload(t, indices)))
	expect(t, "dst", dst, want)
}
