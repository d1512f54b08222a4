// Package elementwise stores the value of an expression at each index.
package elementwise

import (
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// Map sets each element of dst, whose type is e, to a caller's expression.
func Map(c *algo.Call, dst compute.AnyBuffer, e codegen.Scalar, expr string, operands []codegen.Operand) error {
	n := dst.Len()
	text, operands, err := c.Typed(codegen.InExpression, expr, e, n, operands)
	if err != nil {
		return err
	}
	r := c.TunedTemplate(Template(c.Target, e, text, operands), operands, Tunable)
	p, err := c.Prepare(r, operands)
	if err != nil {
		return err
	}
	return c.Launch(p, "map", r.Grid(algo.CeilDiv(n, r.Tiling.Size())), codegen.Arguments(operands, dst, n)...)
}

// Template describes the program for a typed expression.
func Template(t algo.Target, e codegen.Scalar, expr string, operands []codegen.Operand) algo.Template {
	r := algo.Template{File: "map.cl", Scalar: e, Expr: expr, Tiling: t.GPUTiling(1, codegen.Widest(e, operands), 1)}
	if t.Path == algo.CPUPath {
		r.Tiling = algo.Tiling{Group: t.GroupUpTo(4096), Steps: 1, Lanes: 1}
	}
	return r
}

// Tunable describes the tilings that may be tried on a GPU.
func Tunable(t algo.Target) algo.TunableTemplate {
	x := codegen.Buffers(algo.TypeOf[uint32](), "x")
	return Template(t, x[0].Scalar, "x", x).Tunable("map", x)
}
