package kernels

import (
	"context"
	"errors"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/sparse"
)

// CSR is a sparse matrix of Rows × Cols elements, in compressed rows. The buffers are SciPy's indptr, indices and data:
//
//	for k from Offsets[i] up to Offsets[i+1], element (i, Indices[k]) is Values[k]
//
// Offsets has Rows+1 elements, starts at 0 and never falls. Indices and Values have one length, and what they
// hold after the last offset is ignored. A row may be empty, and its columns may come in any order. Those that repeat add up.
type CSR[T Element, I IndexElement] struct {
	Rows, Cols       int
	Offsets, Indices *compute.Buffer[I]
	Values           *compute.Buffer[T]
}

// SparseMatVec sets y to the product a·x. x has an element for each column of a, and y one for each
// row. y overlaps no other buffer. The work is shared evenly, even if a few rows hold most entries.
//
// Integers wrap as in Go, and halves are summed as float32. Floats are added in an order that is the same on every run on one device.
//
// The device checks a as it goes. The error names the first bad offset or, if there is none, the first column
// out of range. The content of y is then unspecified, but nothing outside the buffers is touched.
func SparseMatVec[T Element, I IndexElement](ctx context.Context, y *compute.Buffer[T], a CSR[T, I], x *compute.Buffer[T], opts ...Option) error {
	return run(ctx, "kernels.SparseMatVec", opts, on(y, a.Offsets, a.Indices, a.Values, x), func(c *call) {
		to, factor := algo.BufferOf(y), algo.BufferOf(x)
		switch m, err := a.checked(to); {
		case c.Fail(err), c.Fail(to.CheckApart("x", factor)):
		case factor.Len != a.Cols:
			c.Fail(algo.Invalid("a is %d×%d, so x must have %d elements and not %d", a.Rows, a.Cols, a.Cols, factor.Len))
		case to.Len != a.Rows:
			c.Fail(algo.Invalid("a is %d×%d, so y must have %d elements and not %d", a.Rows, a.Cols, a.Rows, to.Len))
		default:
			sparse.Multiply(c.Call, asRow(to).Transposed(), m, asRow(factor).Transposed())
		}
	})
}

// SparseMatMul sets c to the product a·b, as [SparseMatVec] does for each column of b. The dense
// matrices may have any layouts. If b is stored column by column, scratch memory holds a copy of it.
func SparseMatMul[T Element, I IndexElement](ctx context.Context, c Matrix[T], a CSR[T, I], b Matrix[T], opts ...Option) error {
	return run(ctx, "kernels.SparseMatMul", opts, on(c.Data, a.Offsets, a.Indices, a.Values, b.Data), func(in *call) {
		to, errC := c.view("c")
		factor, errB := b.view("b")
		switch m, errA := a.checked(extent(to)); {
		case in.Fail(errors.Join(errC, errA, errB, in.Supports(m.Values.Type))), in.Fail(extent(to).CheckApart("b", extent(factor))):
		case factor.Rows != a.Cols:
			in.Fail(algo.Invalid("a is %d×%d and b is %v, but a needs as many columns as b has rows", a.Rows, a.Cols, factor))
		case to.Rows != a.Rows || to.Cols != factor.Cols:
			in.Fail(algo.Invalid("a is %d×%d and b is %v, so c must be %d×%d and not %v", a.Rows, a.Cols, factor, a.Rows, factor.Cols, to))
		case to.Cols > 0:
			sparse.Multiply(in.Call, to, m, factor)
		}
	})
}

// checked refuses buffers that do not suit a's shape, or that overlap the destination.
func (a CSR[T, I]) checked(dst algo.Buffer) (sparse.Matrix, error) {
	m := sparse.Matrix{Rows: a.Rows, Cols: a.Cols, Offsets: algo.BufferOf(a.Offsets), Indices: algo.BufferOf(a.Indices), Values: algo.BufferOf(a.Values)}
	switch {
	case a.Rows < 0 || a.Cols < 0:
		return m, algo.Invalid("a has the negative shape %d×%d", a.Rows, a.Cols)
	case m.Offsets.Len-1 != a.Rows:
		return m, algo.Invalid("a has %d rows, so it needs %d offsets and not %d", a.Rows, uint(a.Rows)+1, m.Offsets.Len)
	case m.Indices.Len != m.Values.Len:
		return m, algo.Invalid("the lengths differ: a has %d indices, and %d values", m.Indices.Len, m.Values.Len)
	}
	return m, errors.Join(dst.CheckApart("a.Offsets", m.Offsets), dst.CheckApart("a.Indices", m.Indices), dst.CheckApart("a.Values", m.Values))
}

// asRow views a buffer as a matrix of one row.
func asRow(b algo.Buffer) algo.Matrix {
	return algo.Matrix{Data: b, Rows: 1, Cols: b.Len, RowStep: b.Len, ColStep: 1}
}
