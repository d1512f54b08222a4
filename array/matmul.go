package array

import (
	"context"
	"slices"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

// MatMul returns the matrix product, as x @ y in NumPy. The last two axes are the matrices, and the others are broadcast.
// An array of one axis is a row on the left and a column on the right, and the result then lacks that axis.
func MatMul[T Number](x, y *Array[T]) *Array[T] {
	return combine[T](at("MatMul"), x, y, func(b builder, x, y node) node {
		left, right := x, y
		if len(x.Shape) == 1 {
			left = b.expand(x, 0)
		}
		if len(y.Shape) == 1 {
			right = b.expand(y, 1)
		}
		l, r := len(left.Shape)-2, len(right.Shape)-2
		if l < 0 || r < 0 || left.Shape[l+1] != right.Shape[r] || !graph.Broadcasts(left.Shape[:l], right.Shape[:r]) {
			b.Refuse("the shapes %s and %s do not multiply; (..., m, k) goes with (..., k, n)", graph.Describe(x.Shape), graph.Describe(y.Shape))
		}
		shape := slices.Clone(b.CommonShape(left.Shape[:l], right.Shape[:r]))
		// A factor that serves all products stays one matrix.
		batch := func(m node) node {
			last := m.Shape[len(m.Shape)-2:]
			if graph.Elements(m.Shape[:len(m.Shape)-2]) == 1 {
				return b.Reshape(m, slices.Concat([]int{1}, last))
			}
			return b.Reshape(b.Broadcast(m, slices.Concat(shape, last)), slices.Concat([]int{graph.Elements(shape)}, last))
		}
		left, right = batch(left), batch(right)
		if len(x.Shape) > 1 {
			shape = append(shape, left.Shape[1])
		}
		if len(y.Shape) > 1 {
			shape = append(shape, right.Shape[2])
		}
		times := func(x, y node) node { return typedCalls[x.Type].multiply(b, x, y) }
		if x.Type.IsComplex() {
			return b.Reshape(b.complexProduct(left, right, times), shape)
		}
		return b.Reshape(times(left, right), shape)
	})
}

// multiply takes two batches.
func (calls[T]) multiply(b builder, x, y node) node {
	left, right := x.Shape, y.Shape
	shape := append(slices.Clone(b.CommonShape(left[:1], right[:1])), left[1], right[2])
	if left[2] == 0 {
		return b.Broadcast(b.Number(x.Type, 0), shape)
	}
	return callOn(b, graph.Call{Key: "MatMul", Matrices: true}, shape, func(ctx context.Context, dst *compute.Buffer[T], in []graph.Operand) error {
		result := kernels.Batch[T]{First: denseMatrix(dst, shape[1:]), Count: shape[0]}
		return kernels.MatMulBatch(ctx, result, batchOf[T](in[0], left), batchOf[T](in[1], right), noWait)
	}, x, y)
}
