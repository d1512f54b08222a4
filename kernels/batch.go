package kernels

import (
	"cmp"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/gemm"
)

// Batch views a buffer as Count matrices that have the shape and layout of the first.
type Batch[T Element] struct {
	First Matrix[T]
	Count int
	// Stride is the distance between the starts of the matrices. Zero means that each starts where
	// another row of the one before it would, or another column if it is Transposed.
	Stride int
}

// T returns the batch with each matrix transposed, a view of the same memory.
func (b Batch[T]) T() Batch[T] {
	b.First = b.First.T()
	return b
}

func (m Matrix[T]) alone() Batch[T] { return Batch[T]{First: m, Count: 1} }

// view checks that the matrices lie within their buffer. One matrix has a step of 0. The name is for the error.
func (b Batch[T]) view(name string) (gemm.Batch, error) {
	switch {
	case b.Count < 0 || b.Stride < 0:
		return gemm.Batch{}, algo.Invalid("%s has a count of %d and a stride of %d between its matrices, and neither may be negative", name, b.Count, b.Stride)
	case b.Count == 0 && b.First.Rows >= 0 && b.First.Cols >= 0:
		return gemm.Batch{Matrix: algo.Matrix{Rows: b.First.Rows, Cols: b.First.Cols}}, nil
	}
	first, err := b.First.view(name)
	if err != nil || b.Count == 1 || first.Empty() {
		return gemm.Batch{Matrix: first}, err
	}
	lines := first
	if b.First.Transposed {
		lines = first.Transposed()
	}
	step, extent := b.Stride, (lines.Rows-1)*lines.RowStep+lines.Cols
	if step = cmp.Or(step, lines.Rows*lines.RowStep); b.Count-1 > (first.Data.Len-extent)/step {
		return gemm.Batch{}, algo.Invalid("%s has %d matrices of %v that start %d apart, which its %d elements cannot hold", name, b.Count, first, step, first.Data.Len)
	}
	return gemm.Batch{Matrix: first, Step: step}, nil
}

// sharesElements reports whether two of a batch's matrices do. They may lie in each other's gaps, as blocks of one wide matrix do.
func sharesElements(b gemm.Batch, count int) bool {
	lines := b.Matrix
	if lines.ColStep != 1 {
		lines = lines.Transposed()
	}
	// Lines overlap if they start less than a line's length apart. A later matrix is tried against the first one's two nearest.
	for later := b.Step; count > 1 && later < (lines.Rows-1)*lines.RowStep+lines.Cols; later, count = later+b.Step, count-1 {
		if within := later % lines.RowStep; within < lines.Cols || lines.RowStep-within < lines.Cols {
			return true
		}
	}
	return false
}
