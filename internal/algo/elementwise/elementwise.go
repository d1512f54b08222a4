// Package elementwise stores the value of an expression at each index.
package elementwise

import (
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// Map sets each element of dst to the value of e.
func Map(c *algo.Call, dst algo.Buffer, e algo.Expression) {
	r := c.TunedTemplate(Template(c.Target, dst.Type, e), Tunable)
	c.Launch(c.Prepare(r, e, dst), "map", r.Grid(algo.CeilDiv(dst.Len, r.Size())), dst, dst.Len, e)
}

// Template describes the program that stores e as the given type.
func Template(t algo.Target, result codegen.Scalar, e algo.Expression) algo.Template {
	r := algo.Template{File: "map.cl", Type: result, Tiling: t.GPUTiling(1, max(result.Size, e.Widest()), 1)}
	if t.Path == algo.CPUPath {
		r.Tiling = algo.Tiling{Group: t.GroupUpTo(4096), Steps: 1, Lanes: 1}
	}
	return r
}

// Tunable describes the tilings that may be tried on a GPU.
func Tunable(t algo.Target) algo.TunableTemplate {
	x := algo.Elements(algo.Buffer{Type: algo.UInt})
	return t.TunableTemplate("map", Template(t, algo.UInt, x), x)
}
