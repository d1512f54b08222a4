// Package filter packs the elements that a predicate keeps.
package filter

import (
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/scan"
	"github.com/clkit/clkit/internal/codegen"
)

const startsRun = "(i == 0) | (x != previous)"

// StartsRun is the predicate that keeps the first of each run of equal elements of x.
func StartsRun(x algo.Buffer) algo.Expression {
	return algo.Builtin(startsRun, algo.Argument{Name: "x", Buffer: x}, algo.Argument{Name: "previous", Buffer: x})
}

// Filter copies to dst the elements of the predicate's first buffer that it keeps, and the others
// to rest unless that is nil. It copies as many as fit, and stores the number kept.
func Filter(c *algo.Call, kept algo.Count, dst algo.Buffer, rest *algo.Buffer, predicate algo.Expression) {
	r := c.TunedTemplate(Template(c.Target, dst.Type, predicate), Tunable)
	var others algo.Buffer
	if rest != nil {
		r.Macros += " PARTITION"
		others = *rest
	}
	tiles := max(1, algo.CeilDiv(predicate.Len, r.Size()))
	scan.LaunchWithCarries(c, c.Prepare(r, predicate), "filter", r.Tiling, tiles, algo.Add(algo.ULong),
		kept, dst, dst.Len, others, others.Len, predicate.Len, predicate)
}

// Template describes the program that filters elements of the given type.
func Template(t algo.Target, e codegen.Scalar, predicate algo.Expression) algo.Template {
	r := scan.PrefixTemplate(t, "filter.cl", e.Stored(), predicate.Widest())
	if t.Path == algo.CPUPath {
		r.File, r.Tiling = "filter_cpu.cl", algo.Tiling{Group: 1, Steps: 256, Lanes: algo.CPULanes}
		if predicate.Text == startsRun && e != codegen.Half {
			r.Macros = "STARTS_RUN"
		}
	}
	r.Predicate = true
	return r
}

// Programs lists the programs that need no text of a caller's.
func Programs(t algo.Target) (programs []algo.Program) {
	for _, e := range t.Types() {
		predicate := StartsRun(algo.Buffer{Type: e})
		programs = append(programs, t.Program(Template(t, e, predicate), predicate))
	}
	return programs
}

// Tunable describes the tilings that may be tried on a GPU.
func Tunable(t algo.Target) algo.TunableTemplate {
	x := algo.Elements(algo.Buffer{Type: algo.UInt})
	return t.TunableTemplate("filter", Template(t, algo.UInt, x), x, 2, 4, 8)
}
