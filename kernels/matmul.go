package kernels

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/clkit/clkit/compute"
)

// MatMul sets c to the matrix product a·b. It is [MatMulAdd] with alpha 1 and beta 0.
func MatMul[T Number](ctx context.Context, c, a, b Matrix[T], opts ...Option) error {
	return run(ctx, "MatMul", opts, on(c.Data, a.Data, b.Data), func(in *call) error { return matmul(in, c, 1, a, b, 0) })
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
func MatMulAdd[T Number](ctx context.Context, c Matrix[T], alpha T, a, b Matrix[T], beta T, opts ...Option) error {
	return run(ctx, "MatMulAdd", opts, on(c.Data, a.Data, b.Data), func(in *call) error { return matmul(in, c, alpha, a, b, beta) })
}

// matmulPackBytes bounds the packed copy of each factor. Larger products go block by block.
const matmulPackBytes = 256 << 20

// A matmulJob is c = alpha·a·b + beta·c, with c row-major.
type matmulJob[T Number] struct {
	c, a, b     matrixView
	alpha, beta T
}

func matmul[T Number](c *call, dst Matrix[T], alpha T, left, right Matrix[T], beta T) error {
	to, errC := dst.view("c")
	a, errA := left.view("a")
	b, errB := right.view("b")
	switch err := errors.Join(errC, errA, errB, c.supports(elementOf[T]())); {
	case err != nil:
		return err
	case a.cols != b.rows:
		return invalid("a is %v and b is %v, but a needs as many columns as b has rows", a, b)
	case to.rows != a.rows || to.cols != b.cols:
		return invalid("a is %v and b is %v, so c must be %d×%d and not %v", a, b, a.rows, b.cols, to)
	case dst.Data.Overlaps(left.Data) || dst.Data.Overlaps(right.Data):
		return invalid("c overlaps a or b")
	case to.empty():
		return nil
	}
	if dst.Transposed {
		to, a, b = to.transposed(), b.transposed(), a.transposed()
	}
	return matmulJob[T]{to, a, b, alpha, beta}.run(c)
}

// run packs a block of each factor at a time, and multiplies them.
func (j matmulJob[T]) run(c *call) error {
	e := elementOf[T]()
	plan := c.matmulPlan(e, j.c.rows, j.c.cols, j.a.cols)
	packedA, errA := scratch[T](c, plan.depth*plan.rows)
	packedB, errB := scratch[T](c, plan.depth*plan.cols)
	if err := errors.Join(errA, errB); err != nil {
		return err
	}
	var partial *compute.Buffer[T]
	if plan.slices > 1 {
		var err error
		if partial, err = scratch[T](c, plan.slices*plan.rows*plan.cols); err != nil {
			return err
		}
	}
	// Without any depth, one block of padding still brings in beta.
	for step := 0; step < max(j.a.cols, 1); step, j.beta = step+plan.depth, 1 {
		depth := matrixRound(min(max(j.a.cols-step, 1), plan.depth), plan.stage*plan.slices)
		pack := func(to *compute.Buffer[T], panel int, from matrixView) error {
			if from.empty() {
				from.data = j.c.data // a kernel cannot be given an empty buffer
			}
			padded := matrixView{data: to, rows: depth, cols: matrixRound(from.cols, panel), rowStep: panel, colStep: 1}
			return c.transposeCopy(e, padded, panel, from)
		}
		for left := 0; left < j.c.cols; left += plan.cols {
			if err := pack(packedB, plan.panelCols, j.b.block(step, left, plan.depth, plan.cols)); err != nil {
				return err
			}
			for top := 0; top < j.c.rows; top += plan.rows {
				if err := pack(packedA, plan.panelRows, j.a.block(top, step, plan.rows, plan.depth).transposed()); err != nil {
					return err
				}
				block := j
				block.c = j.c.block(top, left, plan.rows, plan.cols)
				if err := block.multiply(c, plan, packedA, packedB, partial, depth); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// multiply updates j.c from packed factors of the given depth.
func (j matmulJob[T]) multiply(c *call, plan matmulPlan, a, b, partial *compute.Buffer[T], depth int) error {
	down, across := ceilDiv(j.c.rows, plan.panelRows), ceilDiv(j.c.cols, plan.panelCols)
	if c.path == cpuPath {
		return j.launch(c, plan, "matmul", compute.Grid(ceilDiv(down, plan.panels), ceilDiv(across, plan.panels)), a, b, depth)
	}
	grid, stages := compute.Grid(down*across*plan.group, plan.slices), depth/plan.stage/plan.slices
	if plan.slices == 1 {
		return j.launch(c, plan, "matmul", grid, a, b, stages)
	}
	cols := matrixRound(j.c.cols, matmulLanes)
	sliced := matmulJob[T]{c: matrixView{data: partial, rows: j.c.rows, cols: cols, rowStep: cols, colStep: 1}, alpha: 1}
	if err := sliced.launch(c, plan, "matmul", grid, a, b, stages); err != nil {
		return err
	}
	grid = compute.Grid(matrixRound(j.c.rows*cols/matmulLanes, plan.group)).Local(plan.group)
	return j.launch(c, plan, "add_slices", grid, partial, plan.slices)
}

// launch runs a kernel that updates j.c. The scalars go as bytes, since signed integers use the unsigned program.
func (j matmulJob[T]) launch(c *call, plan matmulPlan, kernel string, grid compute.Range, more ...any) error {
	scalars, err := binary.Append(nil, c.device.ByteOrder(), []T{j.alpha, j.beta})
	if err != nil {
		return err
	}
	args := []any{j.c.data, j.c.start, j.c.rowStep, j.c.rows, j.c.cols, scalars[:len(scalars)/2], scalars[len(scalars)/2:]}
	return c.launch(plan.program, kernel, grid, append(args, more...)...)
}
