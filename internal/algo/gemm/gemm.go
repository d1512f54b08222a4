// Package gemm multiplies matrices.
package gemm

import (
	"encoding/binary"
	"errors"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/transpose"
)

// packBytes bounds the packed copy of each factor. Larger products go block by block.
const packBytes = 256 << 20

// A Job is c = alpha·a·b + beta·c, with c row-major.
type Job[T algo.Number] struct {
	C, A, B     algo.Matrix
	Alpha, Beta T
}

// Run packs a block of each factor at a time, and multiplies them.
func (j Job[T]) Run(c *algo.Call) error {
	e := algo.TypeOf[T]()
	plan := planFor(c, e, j.C.Rows, j.C.Cols, j.A.Cols)
	packedA, errA := algo.Scratch[T](c, plan.depth*plan.rows)
	packedB, errB := algo.Scratch[T](c, plan.depth*plan.cols)
	if err := errors.Join(errA, errB); err != nil {
		return err
	}
	var partial *compute.Buffer[T]
	if plan.slices > 1 {
		var err error
		if partial, err = algo.Scratch[T](c, plan.slices*plan.rows*plan.cols); err != nil {
			return err
		}
	}
	// Without any depth, one block of padding still brings in beta.
	for step := 0; step < max(j.A.Cols, 1); step, j.Beta = step+plan.depth, 1 {
		depth := algo.RoundUp(min(max(j.A.Cols-step, 1), plan.depth), plan.stage*plan.slices)
		pack := func(to *compute.Buffer[T], panel int, from algo.Matrix) error {
			if from.Empty() {
				from.Data = j.C.Data // a kernel cannot be given an empty buffer
			}
			padded := algo.Matrix{Data: to, Rows: depth, Cols: algo.RoundUp(from.Cols, panel), RowStep: panel, ColStep: 1}
			return transpose.Copy(c, e, padded, panel, from)
		}
		for left := 0; left < j.C.Cols; left += plan.cols {
			if err := pack(packedB, plan.panelCols, j.B.Block(step, left, plan.depth, plan.cols)); err != nil {
				return err
			}
			for top := 0; top < j.C.Rows; top += plan.rows {
				if err := pack(packedA, plan.panelRows, j.A.Block(top, step, plan.rows, plan.depth).Transposed()); err != nil {
					return err
				}
				block := j
				block.C = j.C.Block(top, left, plan.rows, plan.cols)
				if err := block.multiply(c, plan, packedA, packedB, partial, depth); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// multiply updates j.c from packed factors of the given depth.
func (j Job[T]) multiply(c *algo.Call, plan blocking, a, b, partial *compute.Buffer[T], depth int) error {
	down, across := algo.CeilDiv(j.C.Rows, plan.panelRows), algo.CeilDiv(j.C.Cols, plan.panelCols)
	if c.Path == algo.CPUPath {
		return j.launch(c, plan, "matmul", compute.Grid(algo.CeilDiv(down, plan.panels), algo.CeilDiv(across, plan.panels)), a, b, depth)
	}
	grid, stages := compute.Grid(down*across*plan.group, plan.slices), depth/plan.stage/plan.slices
	if plan.slices == 1 {
		return j.launch(c, plan, "matmul", grid, a, b, stages)
	}
	cols := algo.RoundUp(j.C.Cols, lanes)
	sliced := Job[T]{C: algo.Matrix{Data: partial, Rows: j.C.Rows, Cols: cols, RowStep: cols, ColStep: 1}, Alpha: 1}
	if err := sliced.launch(c, plan, "matmul", grid, a, b, stages); err != nil {
		return err
	}
	grid = compute.Grid(algo.RoundUp(j.C.Rows*cols/lanes, plan.group)).Local(plan.group)
	return j.launch(c, plan, "add_slices", grid, partial, plan.slices)
}

// launch runs a kernel that updates j.c. The scalars go as bytes, since signed integers use the unsigned program.
func (j Job[T]) launch(c *algo.Call, plan blocking, kernel string, grid compute.Range, more ...any) error {
	scalars, err := binary.Append(nil, c.Device.ByteOrder(), []T{j.Alpha, j.Beta})
	if err != nil {
		return err
	}
	args := []any{j.C.Data, j.C.Start, j.C.RowStep, j.C.Rows, j.C.Cols, scalars[:len(scalars)/2], scalars[len(scalars)/2:]}
	return c.Launch(plan.Program, kernel, grid, append(args, more...)...)
}
