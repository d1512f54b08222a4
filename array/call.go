package array

import (
	"context"
	"slices"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

var noWait = kernels.NoWait()

// callOn makes the node of a call to package kernels, whose result has type R.
func callOn[R Element](b builder, call graph.Call, shape []int,
	run func(ctx context.Context, dst *compute.Buffer[R], operands []graph.Operand) error, operands ...node) node {
	call.Run = func(ctx context.Context, result *compute.Buffer[byte], operands []graph.Operand) error {
		return run(ctx, as[R](result), operands)
	}
	return b.Call(&call, graph.TypeOf[R](), shape, operands...)
}

// as views whole elements. That fails only if the buffer is closed, which the call that gets the nil then reports.
func as[T Element](bytes *compute.Buffer[byte]) *compute.Buffer[T] {
	b, _ := compute.Cast[T](bytes)
	return b
}

// batchOf views an operand of a call that takes matrices.
func batchOf[T kernels.Element](o graph.Operand, shape []int) kernels.Batch[T] {
	transposed, stride, step, _ := o.Layout.Matrices(shape)
	last := len(shape) - 1
	b := kernels.Batch[T]{Count: 1, First: kernels.Matrix[T]{Data: as[T](o.Bytes), Rows: shape[last-1], Cols: shape[last], Stride: stride, Transposed: transposed}}
	if step > 0 {
		b.Count, b.Stride = graph.Elements(shape[:last-1]), step
	}
	return b
}

func denseMatrix[T kernels.Element](b *compute.Buffer[T], shape []int) kernels.Matrix[T] {
	return kernels.Matrix[T]{Data: b, Rows: shape[0], Cols: shape[1]}
}

// moveLast returns x with some axes moved to the end, and the function that moves them back.
func (b builder) moveLast(x node, axes ...int) (moved node, back func(node) node) {
	var order []int
	for axis := range x.Shape {
		if !slices.Contains(axes, axis) {
			order = append(order, axis)
		}
	}
	order = append(order, axes...)
	return b.Permute(x, order), func(y node) node {
		inverse := make([]int, len(order))
		for i, axis := range order {
			inverse[axis] = i
		}
		return b.Permute(y, inverse)
	}
}

// rowsAlong returns a matrix with a row for each line of x along an axis, and the function that puts rows of any length back.
func (b builder) rowsAlong(x node, axis int) (rows node, back func(node) node) {
	moved, moveBack := b.moveLast(x, b.Axis(x, axis))
	others := moved.Shape[:len(moved.Shape)-1]
	return b.Reshape(moved, []int{graph.Elements(others), moved.Shape[len(others)]}), func(y node) node {
		return moveBack(b.Reshape(y, append(slices.Clone(others), y.Shape[1])))
	}
}

// calls has the operations on real arrays that complex ones also need, for their parts.
type calls[T kernels.Element] struct{}

// typedCalls finds those for a type that is not known until the call.
var typedCalls = [...]interface {
	cumulate(b builder, x node, axis int, by graph.Op) node
	multiply(b builder, x, y node) node
}{
	graph.Int8: calls[int8]{}, graph.Int16: calls[int16]{}, graph.Int32: calls[int32]{}, graph.Int64: calls[int64]{},
	graph.Uint8: calls[uint8]{}, graph.Uint16: calls[uint16]{}, graph.Uint32: calls[uint32]{}, graph.Uint64: calls[uint64]{},
	graph.Half: calls[compute.Half]{}, graph.Float32: calls[float32]{}, graph.Float64: calls[float64]{},
}
