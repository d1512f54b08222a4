package algo

import "fmt"

// A Matrix is a checked kernels.Matrix, or a block of one.
type Matrix struct {
	Data             Buffer // from its first element on
	Rows, Cols       int
	RowStep, ColStep int // one of them is 1
}

// Transposed returns the same memory with rows and columns exchanged.
func (v Matrix) Transposed() Matrix {
	v.Rows, v.Cols, v.RowStep, v.ColStep = v.Cols, v.Rows, v.ColStep, v.RowStep
	return v
}

// Block returns up to rows × cols of v, from the given corner.
func (v Matrix) Block(top, left, rows, cols int) Matrix {
	v.Data = v.Data.Slice(min(top*v.RowStep+left*v.ColStep, v.Data.Len), v.Data.Len)
	v.Rows, v.Cols = min(rows, v.Rows-top), min(cols, v.Cols-left)
	return v
}

// Empty reports whether v has no elements.
func (v Matrix) Empty() bool { return v.Rows == 0 || v.Cols == 0 }

// String returns the shape.
func (v Matrix) String() string { return fmt.Sprintf("%d×%d", v.Rows, v.Cols) }
