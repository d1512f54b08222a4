package kernels

import (
	"cmp"
	"context"
	"errors"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/gemm"
	"github.com/clkit/clkit/internal/codegen"
)

// MatMul sets c to the matrix product a·b. It is [MatMulAdd] with alpha 1 and beta 0.
func MatMul[T Element](ctx context.Context, c, a, b Matrix[T], opts ...Option) error {
	return multiply(ctx, "kernels.MatMul", c.alone(), one[T](), a.alone(), b.alone(), 0, opts)
}

// MatMulAdd sets c to alpha·a·b + beta·c, where a is m×k, b is k×n and c is m×n.
// Any of the sizes may be 0; with k = 0 the product is all zeros. If beta is 0,
// c is not read, so a NaN in it does no harm. The buffer of c must not overlap
// those of a and b, which may overlap each other.
//
// Integers wrap as in Go. Floats are multiplied and added at T's full precision, unless
// [TF32] allows less, and halves as float32 with one rounding at the end. The order of adding
// depends on the device, its tuning, and the shapes and layouts, but is the same on every run.
// An element of a·b is within about k·ε·Σ|a[i,l]·b[l,j]| of the exact one, and usually far closer.
// NaN and infinities spread as in IEEE 754, even if alpha is 0. The sign of a zero is unspecified.
func MatMulAdd[T Element](ctx context.Context, c Matrix[T], alpha T, a, b Matrix[T], beta T, opts ...Option) error {
	return multiply(ctx, "kernels.MatMulAdd", c.alone(), alpha, a.alone(), b.alone(), beta, opts)
}

// MatMulAs is [MatMul] with sums of a wider type S, such as float32 for halves or int32 for int8.
func MatMulAs[S, T Element](ctx context.Context, c Matrix[S], a, b Matrix[T], opts ...Option) error {
	return multiply(ctx, "kernels.MatMulAs", c.alone(), one[S](), a.alone(), b.alone(), 0, opts)
}

// MatVec sets y to a·x, as [MatMul] would for matrices of one column. For xᵀ·a pass a.T().
func MatVec[T Element](ctx context.Context, y *compute.Buffer[T], a Matrix[T], x *compute.Buffer[T], opts ...Option) error {
	return runWith(ctx, "kernels.MatVec", opts, on(y, a.Data, x), takesTF32, func(c *call) {
		switch {
		case a.Rows >= 0 && a.Cols >= 0 && (x.Len() != a.Cols || y.Len() != a.Rows):
			c.Fail(algo.Invalid("a is %d×%d, so x needs %[2]d elements and y %[1]d, but they have %[3]d and %[4]d", a.Rows, a.Cols, x.Len(), y.Len()))
		case y.Overlaps(a.Data) || y.Overlaps(x):
			c.Fail(algo.Invalid("y overlaps a or x"))
		default:
			column := func(b *compute.Buffer[T]) Batch[T] { return Matrix[T]{Data: b, Rows: b.Len(), Cols: 1}.alone() }
			c.Fail(matmul(c, column(y), one[T](), a.alone(), column(x), 0))
		}
	})
}

// MatMulBatch sets each matrix of c to the product of those of a and b. It is [MatMulAddBatch] with alpha 1 and beta 0.
func MatMulBatch[T Element](ctx context.Context, c, a, b Batch[T], opts ...Option) error {
	return multiply(ctx, "kernels.MatMulBatch", c, one[T](), a, b, 0, opts)
}

// MatMulAddBatch is [MatMulAdd] for each matrix of c. A factor has as many matrices, or one that serves for all.
// A factor's matrices may share elements, and those of c may not.
func MatMulAddBatch[T Element](ctx context.Context, c Batch[T], alpha T, a, b Batch[T], beta T, opts ...Option) error {
	return multiply(ctx, "kernels.MatMulAddBatch", c, alpha, a, b, beta, opts)
}

func one[T Element]() T {
	if algo.TypeOf[T]() == codegen.Half {
		return T(compute.NewHalf(1))
	}
	return 1
}

func multiply[S, T Element](ctx context.Context, name string, c Batch[S], alpha S, a, b Batch[T], beta S, opts []Option) error {
	return runWith(ctx, name, opts, on(c.First.Data, a.First.Data, b.First.Data), takesTF32, func(in *call) {
		in.Fail(matmul(in, c, alpha, a, b, beta))
	})
}

func matmul[S, T Element](c *call, dst Batch[S], alpha S, left, right Batch[T], beta S) error {
	to, errC := dst.view("c")
	a, errA := left.view("a")
	b, errB := right.view("b")
	sums, factors := algo.TypeOf[S](), algo.TypeOf[T]()
	switch err := cmp.Or(errors.Join(errC, errA, errB), c.Supports(sums)); {
	case err != nil:
		return err
	case sums != factors && (sums.Size <= factors.Size || factors.Float && !sums.Float || sums == codegen.Half):
		return algo.Invalid("the sums must have the factors' type or a wider one, and %T is not that for %T; Map the factors first", alpha, T(0))
	case a.Cols != b.Rows:
		return algo.Invalid("a is %v and b is %v, but a needs as many columns as b has rows", a, b)
	case to.Rows != a.Rows || to.Cols != b.Cols:
		return algo.Invalid("a is %v and b is %v, so c must be %d×%d and not %v", a, b, a.Rows, b.Cols, to)
	case left.Count != dst.Count && left.Count != 1 || right.Count != dst.Count && right.Count != 1:
		return algo.Invalid("c has %d matrices, so a and b need as many or 1, and have %d and %d", dst.Count, left.Count, right.Count)
	case to.Data.Overlaps(a.Data) || to.Data.Overlaps(b.Data):
		return algo.Invalid("c overlaps a or b")
	case to.Empty() || dst.Count == 0:
		return nil
	case sharesElements(to, dst.Count):
		return algo.Invalid("the matrices of c share elements, as they start only %d apart", to.Step)
	}
	job := gemm.Job{C: to, A: a, B: b, Count: dst.Count, Alpha: algo.ValueOf(alpha), Beta: algo.ValueOf(beta), TF32: c.tf32}
	job.Run(c.Call)
	return nil
}
