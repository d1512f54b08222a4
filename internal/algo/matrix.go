package algo

import (
	"fmt"

	"github.com/clkit/clkit/compute"
)

// A Matrix is a checked Matrix, or a block of one, of any element type.
type Matrix struct {
	Data             compute.AnyBuffer
	Start            int
	Rows, Cols       int
	RowStep, ColStep int // one of them is 1
}

func (v Matrix) Transposed() Matrix {
	v.Rows, v.Cols, v.RowStep, v.ColStep = v.Cols, v.Rows, v.ColStep, v.RowStep
	return v
}

// Block returns up to rows × cols of v, from the given corner.
func (v Matrix) Block(top, left, rows, cols int) Matrix {
	v.Start += top*v.RowStep + left*v.ColStep
	v.Rows, v.Cols = min(rows, v.Rows-top), min(cols, v.Cols-left)
	return v
}

func (v Matrix) Empty() bool { return v.Rows == 0 || v.Cols == 0 }

// String returns the shape.
func (v Matrix) String() string { return fmt.Sprintf("%d×%d", v.Rows, v.Cols) }
