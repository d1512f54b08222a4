// Package filter packs the elements that a predicate keeps.
package filter

import (
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/scan"
	"github.com/clkit/clkit/internal/codegen"
)

const StartsRun = "(i == 0) | (x != previous)"

func UniqueOperands(x codegen.Operand) []codegen.Operand {
	return []codegen.Operand{x, {Name: "previous", Scalar: x.Scalar, Kind: codegen.PreviousOperand}}
}

// Into filters the first operand, which has n elements.
func Into[T algo.Number](c *algo.Call, dst *compute.Buffer[T], n int, predicate string, operands []codegen.Operand) (int, error) {
	for _, o := range operands {
		if input, ok := o.Value.(compute.AnyBuffer); ok {
			if err := algo.CheckApart(dst, "the input "+o.Name, input); err != nil {
				return 0, err
			}
		}
	}
	r := c.TunedTemplate(Template(c.Target, predicate, operands), operands, Tunable)
	p, err := c.Prepare(r, operands)
	if err != nil {
		return 0, err
	}
	count, err := algo.Scratch[int64](c, 1)
	if err != nil {
		return 0, err
	}
	tiles := max(1, algo.CeilDiv(n, r.Tiling.Size()))
	err = scan.LaunchWithCarries(c, p, "filter", r.Tiling, tiles, algo.Op[uint64]{Expr: algo.Addition}, codegen.Arguments(operands, count, dst, dst.Len(), n)...)
	if err != nil {
		return 0, err
	}
	counts, err := algo.Download(c, count)
	if err != nil {
		return 0, err
	}
	kept := int(counts[0])
	if kept > dst.Len() {
		return kept, algo.Invalid("dst has room for %d elements, and %d are kept", dst.Len(), kept)
	}
	return kept, nil
}

func Template(t algo.Target, predicate string, operands []codegen.Operand) algo.Template {
	e := operands[0].Scalar
	r := scan.PrefixTemplate(t, "filter.cl", e, codegen.Widest(e, operands))
	if t.Path == algo.CPUPath {
		r.File, r.Tiling = "filter_cpu.cl", algo.Tiling{Group: 1, Steps: 256, Lanes: algo.CPULanes}
	}
	r.Expr, r.Predicate = predicate, true
	return r
}

// Programs lists the programs that need no text of a caller's.
func Programs(t algo.Target) (programs []algo.Program) {
	for _, e := range t.Types() {
		operands := UniqueOperands(codegen.Operand{Name: "x", Scalar: e, Kind: codegen.BufferOperand})
		programs = append(programs, Template(t, StartsRun, operands).Program(operands))
	}
	return programs
}

// Tunable describes the tilings that may be tried on a GPU.
func Tunable(t algo.Target) algo.TunableTemplate {
	x := codegen.Buffers(algo.TypeOf[uint32](), "x")
	return Template(t, "x", x).Tunable("filter", x, 2, 4, 8)
}
