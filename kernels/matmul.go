package kernels

import (
	"context"
	"errors"
	"fmt"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/gemm"
	"github.com/clkit/clkit/internal/codegen"
)

// MatMul sets c to the matrix product a·b. It is [MatMulAdd] with alpha 1 and beta 0.
func MatMul[T Element](ctx context.Context, c, a, b Matrix[T], opts ...Option) error {
	return run(ctx, "kernels.MatMul", opts, on(c.Data, a.Data, b.Data), func(in *call) { in.Fail(matmul(in.Call, c, 1, a, b, 0)) })
}

// MatMulAdd sets c to alpha·a·b + beta·c, where a is m×k, b is k×n and c is m×n.
// Any of the sizes may be 0; with k = 0 the product is all zeros. If beta is 0,
// c is not read, so a NaN in it does no harm. The buffer of c must not overlap
// those of a and b, which may overlap each other.
//
// Integers wrap as in Go. Floats are multiplied and added at T's full precision,
// fused where the device can, in an order that depends on the device, its tuning
// and the shapes but is the same on every run. An element of a·b is within about
// k·ε·Σ|a[i,l]·b[l,j]| of the exact one, and usually far closer. NaN and
// infinities spread as in IEEE 754, even if alpha is 0. The sign of a zero is unspecified.
//
// Scratch memory holds padded copies of a and b, at most 256 MiB of each at a time.
func MatMulAdd[T Element](ctx context.Context, c Matrix[T], alpha T, a, b Matrix[T], beta T, opts ...Option) error {
	return run(ctx, "kernels.MatMulAdd", opts, on(c.Data, a.Data, b.Data), func(in *call) { in.Fail(matmul(in.Call, c, alpha, a, b, beta)) })
}

func matmul[T Element](c *algo.Call, dst Matrix[T], alpha T, left, right Matrix[T], beta T) error {
	to, errC := dst.view("c")
	a, errA := left.view("a")
	b, errB := right.view("b")
	switch err := errors.Join(errC, errA, errB, c.Supports(algo.TypeOf[T]())); {
	case err != nil:
		return err
	case to.Data.Type == codegen.Half:
		return fmt.Errorf("a product of halves: %w; Map them to float32 first", errors.ErrUnsupported)
	case a.Cols != b.Rows:
		return algo.Invalid("a is %v and b is %v, but a needs as many columns as b has rows", a, b)
	case to.Rows != a.Rows || to.Cols != b.Cols:
		return algo.Invalid("a is %v and b is %v, so c must be %d×%d and not %v", a, b, a.Rows, b.Cols, to)
	case dst.Data.Overlaps(left.Data) || dst.Data.Overlaps(right.Data):
		return algo.Invalid("c overlaps a or b")
	case to.Empty():
		return nil
	}
	if dst.Transposed {
		to, a, b = to.Transposed(), b.Transposed(), a.Transposed()
	}
	gemm.Job{C: to, A: a, B: b, Alpha: algo.ValueOf(alpha), Beta: algo.ValueOf(beta), One: algo.ValueOf(T(1))}.Run(c)
	return nil
}
