// Package reduce combines values into one, in a single launch.
package reduce

import (
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// All combines the values of e in order, and stores the total.
func All(c *algo.Call, result algo.Result, op algo.Op, e algo.Expression) {
	launch(c, c.TunedTemplate(Template(c.Target, op, e), Tunable), "reduce", result, op, e)
}

// Find stores the first index of the greatest or the least element of x, which is not empty.
func Find(c *algo.Call, index algo.Count, x algo.Buffer, greatest bool) {
	op, e := algo.Extreme(x.Type, greatest), algo.Elements(x)
	launch(c, findTemplate(c.Target, op, e), "find", index, op, e)
}

func launch[R algo.Result | algo.Count](c *algo.Call, r algo.Template, kernel string, result R, op algo.Op, e algo.Expression) {
	tiles := algo.CeilDiv(e.Len, r.Size())
	share := tilesPerGroup(c.Target, tiles)
	c.Launch(c.Prepare(r, e), kernel, r.Grid(max(1, algo.CeilDiv(tiles, share))), result, c.Zeroed(), e.Len, share, op.Identity, e)
}

// Template describes the program that reduces e.
func Template(t algo.Target, op algo.Op, e algo.Expression) algo.Template {
	r := algo.Template{File: "reduce.cl", Type: op.Type, Tiling: t.GPUTiling(4, e.Widest(), 16)}
	if t.Path == algo.GPUPath { // LLVM 19 crashes for AMD on a sum of 16 products of bytes
		r.Lanes = min(r.Lanes, 8)
	}
	if t.Path == algo.CPUPath {
		r.Tiling = algo.Tiling{Group: 1, Steps: 32, Lanes: algo.CPULanes}
		if lanes := max(t.Features.VectorBytes/e.Widest(), 4); op.Expr != algo.Addition && lanes < r.Lanes { // comparisons of wider vectors are several times slower
			r.Steps, r.Lanes = r.Size()/lanes, lanes
		}
	}
	return r.With(op)
}

func findTemplate(t algo.Target, op algo.Op, e algo.Expression) algo.Template {
	r := Template(t, op, e)
	r.File, r.Macros = "extreme.cl", "UNSIGNED="+codegen.Unsigned(op.Type.Computed().Size).Name
	return r
}

// tilesPerGroup gives the device enough groups, and the last of them few totals to combine.
func tilesPerGroup(t algo.Target, tiles int) int {
	const cpuLeast, gpuAlone, gpuUsual, groupsPerUnit = 32, 4, 8, 4
	maxGroups := 1024 // see total.h
	switch {
	case t.Path == algo.CPUPath:
		return max(cpuLeast, algo.CeilDiv(tiles, maxGroups))
	case tiles <= gpuAlone: // sooner done than combined
		return gpuAlone
	case t.Path == algo.WarpPath:
		maxGroups = 4096
	}
	return max(algo.CeilDiv(tiles, maxGroups), min(gpuUsual, algo.CeilDiv(tiles, groupsPerUnit*t.Limits.ComputeUnits)))
}

// Products is the expression of a dot product.
func Products(x, y algo.Buffer) algo.Expression {
	return algo.Builtin("x * y", algo.Argument{Name: "x", Buffer: x}, algo.Argument{Name: "y", Buffer: y})
}

// Programs lists the programs that need no text of a caller's.
func Programs(t algo.Target) (programs []algo.Program) {
	for _, e := range t.Types() {
		b := algo.Buffer{Type: e}
		x, xy := algo.Elements(b), Products(b, b)
		for _, op := range algo.BuiltinOps(e) {
			if programs = append(programs, t.Program(Template(t, op, x), x)); op.Expr != algo.Addition {
				programs = append(programs, t.Program(findTemplate(t, op, x), x))
			}
		}
		programs = append(programs, t.Program(Template(t, algo.Add(e), xy), xy))
	}
	return programs
}

// Tunable describes the tilings that may be tried on a GPU.
func Tunable(t algo.Target) algo.TunableTemplate {
	x := algo.Elements(algo.Buffer{Type: algo.UInt})
	return t.TunableTemplate("reduce", Template(t, algo.Add(algo.UInt), x), x, 2, 4, 8)
}
