package selftest

import (
	"fmt"
	"math"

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

// A product is the shape of an m×k matrix times a k×n one.
type product struct{ m, k, n int }

// products lists a shape for each way in which the work is cut up.
func (t *trial) products() []product {
	d, severalTiles, deep := t.context.Device(), product{131, 37, 263}, product{33, 1031, 35}
	switch d.Type() {
	case devices.GPU:
		// Large tiles are used only where there are more of them than compute units.
		side := 128*int(math.Ceil(math.Sqrt(2*float64(d.Limits().ComputeUnits)))) + 1
		return []product{severalTiles, deep, {side, 19, side + 2}}
	case devices.Other: // a simulator
		return []product{{67, 5, 69}}
	}
	return []product{severalTiles, deep}
}

// multiply checks that onDevice sets c to alpha·a·b + beta·c. It stores b column by column.
func multiply[T kernels.Number](t *trial, alpha, beta T, onDevice func(c, a, b kernels.Matrix[T]) error) {
	for _, p := range t.products() {
		t.input = fmt.Sprintf("%d×%d times %d×%d", p.m, p.k, p.k, p.n)
		// The 12 bits of a show a device that multiplies at less than full precision.
		a, columns, before := whole[T](t, p.m*p.k, 4095), whole[T](t, p.n*p.k, 3), whole[T](t, p.m*p.n, 1000)
		c := matrix(t, before, p.m, p.n)
		if !t.ok(onDevice(c, matrix(t, a, p.m, p.k), matrix(t, columns, p.n, p.k).T())) {
			return
		}
		expect(t, "c", c.Data, generate(len(before), func(i int) T {
			var total T
			column := columns[i%p.n*p.k:]
			for l, factor := range a[i/p.n*p.k:][:p.k] {
				total += factor * column[l]
			}
			return alpha*total + beta*before[i]
		}))
	}
}

func matMul[T kernels.Number](t *trial) {
	multiply(t, 1, 0, func(c, a, b kernels.Matrix[T]) error { return kernels.MatMul(t.ctx, c, a, b) })
}

func matMulAdd[T kernels.Number](t *trial) {
	multiply(t, 2, 3, func(c, a, b kernels.Matrix[T]) error { return kernels.MatMulAdd(t.ctx, c, 2, a, b, 3) })
}
