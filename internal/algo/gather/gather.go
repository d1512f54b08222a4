// Package gather moves and adds elements by their indices.
package gather

import (
	"math"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// Move gathers or scatters. An index out of range moves nothing, and is the call's fault.
func Move(c *algo.Call, dst, src, indices algo.Buffer, scatter bool) {
	length := src.Len
	if scatter {
		length = dst.Len
	}
	r := Template(c.Target, dst.Type, indices.Type)
	limit, check := CheckIndices(c, indices, length)
	c.Launch(c.Prepare(r, algo.Expression{}), "move", r.Grid(algo.CeilDiv(indices.Len, r.Size())), check, dst, src, indices, indices.Len, limit, scatter)
}

// CheckIndices lets one program serve the signed and the unsigned indices of a size. Read as
// unsigned, those below limit are in range for length elements, and the check takes the others.
func CheckIndices(c *algo.Call, indices algo.Buffer, length int) (limit uint64, _ algo.Check) {
	t := indices.Type
	if limit = uint64(length); t == algo.Int {
		limit = min(limit, math.MaxInt32+1)
	}
	return limit, c.Check(func(i, index int64) error {
		return algo.Invalid("indices[%d] is %v, which is out of range for %d elements", i, algo.ValueOf(index).Number(t), length)
	})
}

// Template describes the program, which serves all types of these sizes.
func Template(t algo.Target, e, index codegen.Scalar) algo.Template {
	r := algo.Template{File: "gather.cl", Type: codegen.Unsigned(e.Size), Macros: "INDEX=" + codegen.Unsigned(index.Size).Name}
	if r.Tiling = (algo.Tiling{Group: t.GroupUpTo(256), Steps: 4, Lanes: 1}); t.Path == algo.CPUPath {
		r.Tiling = algo.Tiling{Group: 1, Steps: 4096, Lanes: 1}
	}
	return r
}

// Programs lists the programs that need no text of a caller's.
func Programs(t algo.Target) (programs []algo.Program) {
	for _, e := range t.Types() {
		for _, index := range []codegen.Scalar{algo.UInt, algo.ULong} {
			programs = append(programs, t.Program(Template(t, e, index), algo.Expression{}))
			if canAdd(t, e) {
				programs = append(programs, t.Program(addTemplate(t, e, index), algo.Expression{}))
			}
		}
	}
	return programs
}
