// Package reduce combines values into one.
package reduce

import (
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

const DotProduct = "x * y"

// A Reduction combines values with an operator, in order.
type Reduction[T algo.Number] struct {
	*algo.Call
	Op       algo.Operator
	Identity T
}

// All reduces n values of an expression to one.
func (r Reduction[T]) All(n int, expr string, operands []codegen.Operand) (T, error) {
	totals, _, err := r.pass(n, expr, operands)
	for err == nil && totals.Len() > 1 {
		totals, _, err = r.pass(totals.Len(), "x", []codegen.Operand{algo.Named("x", totals)})
	}
	if err != nil {
		return 0, err
	}
	result, err := algo.Download(r.Call, totals)
	if err != nil {
		return 0, err
	}
	return result[0], nil
}

// pass reduces each span of consecutive values to one total. There is always at least one.
func (r Reduction[T]) pass(n int, expr string, operands []codegen.Operand) (totals *compute.Buffer[T], span int, err error) {
	plan := r.TunedTemplate(Template(r.Target, algo.TypeOf[T](), r.Op, expr, operands), operands, Tunable)
	p, err := r.Prepare(plan, operands)
	if err != nil {
		return nil, 0, err
	}
	tiles := tilesPerGroup(r.Target, algo.CeilDiv(n, plan.Tiling.Size()), r.Op)
	span = tiles * plan.Tiling.Size()
	groups := max(1, algo.CeilDiv(n, span))
	if totals, err = algo.Scratch[T](r.Call, groups); err != nil {
		return nil, 0, err
	}
	return totals, span, r.Launch(p, "reduce", plan.Grid(groups), codegen.Arguments(operands, totals, n, tiles, r.Identity)...)
}

func Template(t algo.Target, e codegen.Scalar, op algo.Operator, expr string, operands []codegen.Operand) algo.Template {
	r := algo.Template{File: "reduce.cl", Scalar: e, Operator: op.Expr, Lanewise: op.Lanewise, Expr: expr}
	if r.Tiling = t.GPUTiling(4, codegen.Widest(e, operands), 2*e.Size); t.Path == algo.CPUPath {
		r.Tiling = algo.Tiling{Group: 1, Steps: 32, Lanes: algo.CPULanes}
	}
	return r
}

// tilesPerGroup balances the number of groups against the length of a work-item's chain of additions.
func tilesPerGroup(t algo.Target, tiles int, op algo.Operator) int {
	const cpuChain, gpuChain, groupsPerUnit = 32, 8, 16
	switch {
	case t.Path == algo.CPUPath:
		return cpuChain
	case !op.Lanewise:
		return 1 // longer runs would scatter the reads of a group
	case tiles <= gpuChain:
		return gpuChain // spares a pass
	}
	return min(gpuChain, algo.CeilDiv(tiles, groupsPerUnit*t.Limits.ComputeUnits))
}

// Programs lists the programs that need no text of a caller's.
func Programs(t algo.Target) (programs []algo.Program) {
	for _, e := range t.Types() {
		xy := codegen.Buffers(e, "x", "y")
		for _, op := range []algo.Operator{algo.Sum, Least.operator(e), Greatest.operator(e)} {
			programs = append(programs, Template(t, e, op, "x", xy[:1]).Program(xy[:1]))
		}
		programs = append(programs, Template(t, e, algo.Sum, DotProduct, xy).Program(xy))
	}
	return programs
}

// Tunable describes the tilings that may be tried on a GPU.
func Tunable(t algo.Target) algo.TunableTemplate {
	x := codegen.Buffers(algo.TypeOf[uint32](), "x")
	return Template(t, x[0].Scalar, algo.Sum, "x", x).Tunable("reduce", x, 2, 4, 8)
}
