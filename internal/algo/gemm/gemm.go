// Package gemm multiplies matrices.
package gemm

import (
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/transpose"
)

// packBytes bounds the packed copy of each factor. Larger products go block by block.
const packBytes = 256 << 20

// A Job is C = Alpha·A·B + Beta·C, with C row-major. One is the number 1.
type Job struct {
	C, A, B          algo.Matrix
	Alpha, Beta, One algo.Value
}

// Run packs a block of each factor at a time, and multiplies them.
func (j Job) Run(c *algo.Call) {
	e := j.C.Data.Type
	plan := planFor(c, e, j.C.Rows, j.C.Cols, j.A.Cols)
	packedA, packedB := c.Scratch(e, plan.depth*plan.rows), c.Scratch(e, plan.depth*plan.cols)
	var partial algo.Buffer
	if plan.slices > 1 {
		partial = c.Scratch(e, plan.slices*plan.rows*plan.cols)
	}
	// Without any depth, one block of padding still brings in beta.
	for step := 0; step < max(j.A.Cols, 1); step, j.Beta = step+plan.depth, j.One {
		depth := algo.RoundUp(min(max(j.A.Cols-step, 1), plan.depth), plan.stage*plan.slices)
		pack := func(to algo.Buffer, panel int, from algo.Matrix) {
			padded := algo.Matrix{Data: to, Rows: depth, Cols: algo.RoundUp(from.Cols, panel), RowStep: panel, ColStep: 1}
			transpose.Copy(c, padded, panel, from)
		}
		for left := 0; left < j.C.Cols; left += plan.cols {
			pack(packedB, plan.panelCols, j.B.Block(step, left, plan.depth, plan.cols))
			for top := 0; top < j.C.Rows; top += plan.rows {
				pack(packedA, plan.panelRows, j.A.Block(top, step, plan.rows, plan.depth).Transposed())
				block := j
				block.C = j.C.Block(top, left, plan.rows, plan.cols)
				block.multiply(c, plan, packedA, packedB, partial, depth)
			}
		}
	}
}

// multiply updates j.C from packed factors of the given depth.
func (j Job) multiply(c *algo.Call, plan blocking, a, b, partial algo.Buffer, depth int) {
	down, across := algo.CeilDiv(j.C.Rows, plan.panelRows), algo.CeilDiv(j.C.Cols, plan.panelCols)
	if c.Path == algo.CPUPath {
		j.launch(c, plan, "matmul", compute.Grid(algo.CeilDiv(down, plan.panels), algo.CeilDiv(across, plan.panels)), a, b, depth)
		return
	}
	grid, stages := compute.Grid(down*across*plan.group, plan.slices), depth/plan.stage/plan.slices
	if plan.slices == 1 {
		j.launch(c, plan, "matmul", grid, a, b, stages)
		return
	}
	cols := algo.RoundUp(j.C.Cols, lanes)
	sliced := Job{C: algo.Matrix{Data: partial, Rows: j.C.Rows, Cols: cols, RowStep: cols, ColStep: 1}, Alpha: j.One, Beta: make(algo.Value, len(j.One))}
	sliced.launch(c, plan, "matmul", grid, a, b, stages)
	grid = compute.Grid(algo.RoundUp(j.C.Rows*cols/lanes, plan.group)).Local(plan.group)
	j.launch(c, plan, "add_slices", grid, partial, plan.slices)
}

// launch runs a kernel that updates j.C.
func (j Job) launch(c *algo.Call, plan blocking, kernel string, grid compute.Range, more ...any) {
	c.Launch(plan.Program, kernel, grid, append([]any{j.C.Data, j.C.RowStep, j.C.Rows, j.C.Cols, j.Alpha, j.Beta}, more...)...)
}
