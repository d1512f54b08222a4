package kernels

import (
	"cmp"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
)

// Matrix views a buffer as Rows × Cols elements. Rows and Cols are always the
// shape that takes part in the arithmetic; Transposed only says how it is stored:
//
//	element (i, j) is Data[i*Stride+j]   row by row, the default
//	element (i, j) is Data[j*Stride+i]   column by column, if Transposed
//
// Data may be longer than the matrix. What lies between and after its rows is never touched.
type Matrix[T Element] struct {
	Data       *compute.Buffer[T]
	Rows, Cols int
	// Stride is the distance between the starts of rows or, if Transposed, of
	// columns. Zero means that they follow each other without a gap.
	Stride     int
	Transposed bool
}

// T returns the transpose of m, a Cols × Rows view of the same memory.
func (m Matrix[T]) T() Matrix[T] {
	m.Rows, m.Cols, m.Transposed = m.Cols, m.Rows, !m.Transposed
	return m
}

// view checks that m lies within its buffer. The name is for the error.
func (m Matrix[T]) view(name string) (algo.Matrix, error) {
	lines, length := m.Rows, m.Cols
	if m.Transposed {
		lines, length = length, lines
	}
	stride, size := cmp.Or(m.Stride, length), m.Data.Len()
	switch {
	case lines < 0 || length < 0:
		return algo.Matrix{}, algo.Invalid("%s has the negative shape %d×%d", name, m.Rows, m.Cols)
	case stride < length:
		return algo.Matrix{}, algo.Invalid("%s has a stride of %d, and needs 0 or at least %d", name, stride, length)
	case lines > 0 && length > 0 && (length > size || lines-1 > (size-length)/stride):
		return algo.Matrix{}, algo.Invalid("%s is %d×%d with a stride of %d, which its %d elements cannot hold", name, m.Rows, m.Cols, stride, size)
	}
	v := algo.Matrix{Data: algo.BufferOf(m.Data), Rows: lines, Cols: length, RowStep: stride, ColStep: 1}
	if m.Transposed {
		v = v.Transposed()
	}
	return v, nil
}
