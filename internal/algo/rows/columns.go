package rows

import "github.com/clkit/clkit/internal/algo"

// The plan for columns.
const (
	cpuLines              = 128    // in a part
	usualAcross           = 32     // work-items across a block, where there are lines enough for the ranks
	leastDepth, mostDepth = 16, 64 // a work-item's lines in a part
	linesAtOnce           = 4      // DEPTH in columns.cl
)

// A columnPlan divides a matrix, whose rows are the kernels' lines, into blocks of columns and parts of span lines.
type columnPlan struct{ across, blocks, span, parts int }

func planColumns(t algo.Target, tile algo.Tiling, m algo.Matrix) columnPlan {
	p := columnPlan{across: 1, span: cpuLines}
	for p.across < tile.Group && p.across*tile.Steps < m.Cols && (p.across < usualAcross || tile.Group/p.across*linesAtOnce > m.Rows) {
		p.across *= 2
	}
	p.blocks = algo.CeilDiv(m.Cols, p.across*tile.Steps*tile.Lanes)
	if ranks := tile.Group / p.across; t.Path != algo.CPUPath {
		if p.span = ranks * mostDepth; m.Rows > p.span {
			depth := m.Rows * p.blocks / (ranks * groupsPerUnit * t.Limits.ComputeUnits)
			p.span = ranks * algo.RoundUp(min(max(depth, leastDepth), mostDepth), linesAtOnce)
		}
	}
	p.parts = max(1, algo.CeilDiv(m.Rows, p.span))
	return p
}

// launch runs a kernel of the columns' program, whose own arguments come first.
func (p columnPlan) launch(c *algo.Call, kernel string, src algo.Matrix, op algo.Op, args ...any) {
	r, e := ColumnsTemplate(c.Target, op), algo.Elements(src.Data)
	const most = 4
	all := [most + 7]any{most: src.Cols, src.Rows, src.RowStep, p.span, log2(p.across), op.Identity, e}
	for k := range args { // one by one, since append would move every argument to the heap
		all[most-len(args)+k] = args[k]
	}
	c.Launch(c.Prepare(r, e), kernel, r.Grid(p.blocks*p.parts), all[most-len(args):]...)
}

// partTotals returns a row of totals for each part, and the operator in their type.
func (p columnPlan) partTotals(c *algo.Call, src algo.Matrix, op algo.Op, f finisher) (algo.Matrix, algo.Op) {
	op.Type = op.Type.Computed()
	totals := c.Scratch(op.Type, p.parts*src.Cols)
	p.launch(c, "reduce_columns", src, op, totals, f.results, f.zeroed)
	return dense(totals, p.parts, src.Cols), op
}

func reduceColumns(c *algo.Call, dst algo.Buffer, src algo.Matrix, op algo.Op) {
	p := planColumns(c.Target, ColumnsTemplate(c.Target, op).Tiling, src)
	if p.parts == 1 {
		p.launch(c, "reduce_columns", src, op, dst, algo.Buffer{}, algo.Buffer{})
		return
	}
	var f finisher
	if p.blocks == 1 { // so each group is a part
		f = finisherFor(c, dst, src.Cols, p.parts, op)
	}
	if totals, _ := p.partTotals(c, src, op, f); !f.finishes() {
		reduceColumns(c, dst, totals, op)
	}
}

func scanColumns(c *algo.Call, dst, src algo.Matrix, op algo.Op, exclusive bool) {
	p, carries := planColumns(c.Target, ColumnsTemplate(c.Target, op).Tiling, src), algo.Buffer{}
	if p.parts > 1 {
		totals, wide := p.partTotals(c, src, op, finisher{})
		scanColumns(c, totals, totals, wide, false)
		carries = totals.Data
	}
	p.launch(c, "scan_columns", src, op, dst.Data, dst.RowStep, carries, exclusive)
}

// ColumnsTemplate describes the program that goes down columns.
func ColumnsTemplate(t algo.Target, op algo.Op) algo.Template {
	r := algo.Template{File: "columns.cl", Type: op.Type, Tiling: t.GPUTiling(4, 16, 4*8)}
	if t.Path == algo.CPUPath {
		r.File, r.Tiling = "columns_cpu.cl", algo.Tiling{Group: 1, Steps: 64, Lanes: algo.CPULanes}
	}
	return r.With(op)
}
