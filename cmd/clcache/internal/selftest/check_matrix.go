package selftest

import (
	"fmt"
	"math"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/kernels"
)

func matrix[T kernels.Number](t *trial, data []T, rows, cols int) kernels.Matrix[T] {
	return kernels.Matrix[T]{Data: upload(t, data), Rows: rows, Cols: cols}
}

func transposed[T any](data []T, rows, cols int) []T {
	return generate(len(data), func(i int) T { return data[i%rows*cols+i/rows] })
}

func transpose[T kernels.Number](t *trial) {
	const rows, cols = 131, 263
	t.input = fmt.Sprintf("%d×%d", rows, cols)
	src := spread[T](t, rows*cols)
	dst := kernels.Matrix[T]{Data: output[T](t, rows*cols), Rows: cols, Cols: rows}
	t.ok(kernels.Transpose(t.ctx, dst, matrix(t, src, rows, cols)))
	expect(t, "dst", dst.Data, transposed(src, rows, cols))
}

// A product is the shape of count m×k matrices times k×n ones.
type product struct{ count, m, k, n int }

// products lists a shape for each way in which the work is cut up.
func (t *trial) products() []product {
	d, severalTiles, deep := t.context.Device(), product{1, 131, 37, 263}, product{1, 33, 1031, 35}
	switch d.Type() {
	case devices.GPU:
		// Large tiles are used only where there are more of them than compute units, and tensor cores for aligned rows.
		side := 128*int(math.Ceil(math.Sqrt(2*float64(d.Limits().ComputeUnits)))) + 1
		return []product{severalTiles, deep, {1, side, 24, side + 2}}
	case devices.Other: // a simulator
		return []product{{1, 67, 5, 69}}
	}
	return []product{severalTiles, deep}
}

// multiply checks that onDevice sets c to alpha·a·b + beta·c. It stores b column by column.
func multiply[T kernels.Number](t *trial, products []product, largest int, alpha, beta T, onDevice func(c, a, b kernels.Batch[T]) error) {
	for _, p := range products {
		t.input = fmt.Sprintf("%d of %d×%d times %d×%d", p.count, p.m, p.k, p.k, p.n)
		batch := func(data []T, rows, cols int) kernels.Batch[T] {
			return kernels.Batch[T]{First: matrix(t, data, rows, cols), Count: p.count}
		}
		a, columns, before := whole[T](t, p.count*p.m*p.k, largest), whole[T](t, p.count*p.n*p.k, 3), whole[T](t, p.count*p.m*p.n, 1000)
		c := batch(before, p.m, p.n)
		if !t.ok(onDevice(c, batch(a, p.m, p.k), batch(columns, p.n, p.k).T())) {
			return
		}
		expect(t, "c", c.First.Data, generate(len(before), func(i int) T {
			var total T
			column := columns[(i/(p.m*p.n)*p.n+i%p.n)*p.k:]
			for l, factor := range a[i/p.n*p.k:][:p.k] {
				total += factor * column[l]
			}
			return alpha*total + beta*before[i]
		}))
	}
}

// twelveBits in a factor show a device that multiplies float32 at less than full precision.
const twelveBits = 4095

func matMul[T kernels.Number](t *trial) {
	multiply(t, t.products(), twelveBits, 1, 0, func(c, a, b kernels.Batch[T]) error { return kernels.MatMul(t.ctx, c.First, a.First, b.First) })
}

func matMulAdd[T kernels.Number](t *trial) {
	multiply(t, t.products(), twelveBits, 2, 3, func(c, a, b kernels.Batch[T]) error { return kernels.MatMulAdd(t.ctx, c.First, 2, a.First, b.First, 3) })
}

func matMulHalves(t *trial) {
	halves := func(m kernels.Matrix[float32]) kernels.Matrix[compute.Half] {
		floats, err := m.Data.Download(t.ctx)
		t.ok(err)
		data := upload(t, generate(len(floats), func(i int) compute.Half { return compute.NewHalf(floats[i]) }))
		return kernels.Matrix[compute.Half]{Data: data, Rows: m.Rows, Cols: m.Cols, Transposed: m.Transposed}
	}
	multiply(t, t.products(), 2047, 1, 0, func(c, a, b kernels.Batch[float32]) error {
		return kernels.MatMulAs(t.ctx, c.First, halves(a.First), halves(b.First))
	})
}

func matVec[T kernels.Number](t *trial) {
	multiply(t, []product{{1, 67, 132, 1}, {1, 5, 1031, 1}}, twelveBits, 1, 0, func(c, a, b kernels.Batch[T]) error {
		return kernels.MatVec(t.ctx, c.First.Data, a.First, b.First.Data)
	})
}

var batches = []product{{70, 3, 4, 5}, {3, 19, 5, 21}}

func matMulBatch(t *trial) {
	multiply(t, batches, twelveBits, 1, 0, func(c, a, b kernels.Batch[float32]) error { return kernels.MatMulBatch(t.ctx, c, a, b) })
}

func matMulAddBatch(t *trial) {
	multiply(t, batches, twelveBits, 2, 3, func(c, a, b kernels.Batch[float32]) error { return kernels.MatMulAddBatch(t.ctx, c, 2, a, b, 3) })
}
