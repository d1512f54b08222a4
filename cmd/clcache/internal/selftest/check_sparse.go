package selftest

import "github.com/clkit/clkit/kernels"

// multiplySparse checks the product of n entries by a matrix of some width. A third of the entries are in one row, and some rows are empty.
func multiplySparse[T kernels.Number](t *trial, n, width int, onDevice func(c kernels.Matrix[T], a kernels.CSR[T, int32], b kernels.Matrix[T]) error) {
	const cols = 101
	offsets := []int32{0, 2, int32(n / 3)}
	for end := n / 3; end < n; {
		end = min(n, end+t.random.IntN(20))
		offsets = append(offsets, int32(end))
	}
	rows, indices := len(offsets)-1, generate(n, func(int) int32 { return t.random.Int32N(cols) })
	values, b := whole[T](t, n, 5), whole[T](t, cols*width, 5)
	a := kernels.CSR[T, int32]{Rows: rows, Cols: cols, Offsets: upload(t, offsets), Indices: upload(t, indices), Values: upload(t, values)}
	c := kernels.Matrix[T]{Data: output[T](t, rows*width), Rows: rows, Cols: width}
	t.ok(onDevice(c, a, matrix(t, b, cols, width)))
	expect(t, "the product", c.Data, generate(rows*width, func(i int) (total T) {
		for k := offsets[i/width]; k < offsets[i/width+1]; k++ {
			total += values[k] * b[int(indices[k])*width+i%width]
		}
		return total
	}))
}

func sparseMatVec(t *trial, n int) {
	multiplySparse(t, n, 1, func(y kernels.Matrix[float32], a kernels.CSR[float32, int32], x kernels.Matrix[float32]) error {
		return kernels.SparseMatVec(t.ctx, y.Data, a, x.Data)
	})
}

func sparseMatMul(t *trial, n int) {
	multiplySparse(t, n/4, 7, func(c kernels.Matrix[int32], a kernels.CSR[int32, int32], b kernels.Matrix[int32]) error {
		return kernels.SparseMatMul(t.ctx, c, a, b)
	})
}
