package kernels

import (
	"cmp"
	"fmt"

	"github.com/clkit/clkit/compute"
)

// Matrix views a buffer as Rows × Cols elements. Rows and Cols are always the
// shape that takes part in the arithmetic; Transposed only says how it is stored:
//
//	element (i, j) is Data[i*Stride+j]   row by row, the default
//	element (i, j) is Data[j*Stride+i]   column by column, if Transposed
//
// Data may be longer than the matrix. What lies between and after its rows is never touched.
type Matrix[T Number] struct {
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

// A matrixView is a checked Matrix, or a block of one, of any element type.
type matrixView struct {
	data             compute.AnyBuffer
	start            int
	rows, cols       int
	rowStep, colStep int // one of them is 1
}

// view checks that m lies within its buffer. The name is for the error.
func (m Matrix[T]) view(name string) (matrixView, error) {
	lines, length := m.Rows, m.Cols
	if m.Transposed {
		lines, length = length, lines
	}
	stride, size := cmp.Or(m.Stride, length), m.Data.Len()
	switch {
	case lines < 0 || length < 0:
		return matrixView{}, invalid("%s has the negative shape %d×%d", name, m.Rows, m.Cols)
	case stride < length:
		return matrixView{}, invalid("%s has a stride of %d, and needs 0 or at least %d", name, stride, length)
	case lines > 0 && length > 0 && (length > size || lines-1 > (size-length)/stride):
		return matrixView{}, invalid("%s is %d×%d with a stride of %d, which its %d elements cannot hold", name, m.Rows, m.Cols, stride, size)
	}
	v := matrixView{data: m.Data, rows: lines, cols: length, rowStep: stride, colStep: 1}
	if m.Transposed {
		v = v.transposed()
	}
	return v, nil
}

func (v matrixView) transposed() matrixView {
	v.rows, v.cols, v.rowStep, v.colStep = v.cols, v.rows, v.colStep, v.rowStep
	return v
}

// block returns up to rows × cols of v, from the given corner.
func (v matrixView) block(top, left, rows, cols int) matrixView {
	v.start += top*v.rowStep + left*v.colStep
	v.rows, v.cols = min(rows, v.rows-top), min(cols, v.cols-left)
	return v
}

func (v matrixView) empty() bool { return v.rows == 0 || v.cols == 0 }

// String returns the shape.
func (v matrixView) String() string { return fmt.Sprintf("%d×%d", v.rows, v.cols) }

// matrixBits returns the unsigned integer type of e's size.
func matrixBits(e element) string {
	return map[int]string{1: "uchar", 2: "ushort", 4: "uint", 8: "ulong"}[e.size]
}

// wrappingType returns e's type in OpenCL C, with integers unsigned so that they wrap.
func wrappingType(e element) string {
	if e.float {
		return e.name
	}
	return matrixBits(e)
}

// matrixRound rounds n up to a multiple.
func matrixRound(n, multiple int) int { return ceilDiv(n, multiple) * multiple }
