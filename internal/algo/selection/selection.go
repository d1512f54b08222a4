// Package selection finds the elements that a sort would put at certain places, without sorting them all.
package selection

import (
	"math"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// Flip returns the bits that code_of, in code.h, inverts.
func Flip(key codegen.Scalar, descending bool) (bits uint64) {
	if key.Signed && !key.Float {
		bits = 1 << (8*key.Size - 1)
	}
	if descending {
		bits ^= math.MaxUint64 >> (64 - 8*key.Size)
	}
	return bits
}

// Template describes a program that includes code.h. The integers of a size share one.
func Template(file string, key codegen.Scalar, tiling algo.Tiling) algo.Template {
	r := algo.Template{File: file, Type: codegen.Unsigned(key.Size), Tiling: tiling, Macros: "KEY=T"}
	if key.Float {
		r.Macros += " FLOAT_KEYS"
	}
	return r
}

// rowTemplate describes a program that includes select.h.
func rowTemplate(t algo.Target, cpuFile, gpuFile string, key codegen.Scalar, macros string) algo.Template {
	const localPerItem = 32 // bytes
	// A work-item has a bit for each of its elements, and keeps them in registers.
	r := Template(gpuFile, key, t.GPUTiling(min(key.Size, 4), key.Size, localPerItem))
	if alone(t) {
		r.File, r.Tiling = cpuFile, algo.Tiling{Group: 1, Steps: 1, Lanes: algo.CPULanes}
	}
	r.Macros += " " + macros
	return r
}

// alone reports whether each work-group is one work-item.
func alone(t algo.Target) bool { return t.Path == algo.CPUPath || t.GroupUpTo(2) == 1 }

// A split divides each row into parts of a length. The last also takes what is left over.
type split struct{ parts, length int }

// splitRow makes up to so many parts, each of at least least elements.
func splitRow(r algo.Template, cols, parts, least int) split {
	const longest = 1 << 29 // positions in a part are ints
	length := algo.RoundUp(min(max(algo.CeilDiv(cols, parts), least), longest), r.Size())
	return split{max(1, cols/length), length}
}

// grid is what select.h describes.
func grid(r algo.Template, parts, rows int) compute.Range {
	layers := algo.CeilDiv(rows, math.MaxUint16)
	return compute.Grid(parts*r.Group, algo.CeilDiv(rows, layers), layers).Local(r.Group, 1, 1)
}

// results are the matrices that the first k of each row go to.
type results struct{ values, indices algo.Matrix }

// args returns RESULTS, followed by more.
func (r results) args(more ...any) []any {
	v, i := r.values, r.indices
	return append([]any{v.Data, v.RowStep, v.ColStep, i.Data, i.RowStep, i.ColStep, i.Data.Type.Size == 8}, more...)
}

// scratchMatrix returns a row-major matrix without gaps.
func scratchMatrix(c *algo.Call, t codegen.Scalar, rows, cols int) algo.Matrix {
	return algo.Matrix{Data: c.Scratch(t, rows*cols), Rows: rows, Cols: cols, RowStep: cols, ColStep: 1}
}

// Programs lists the programs that need no text of a caller's.
func Programs(t algo.Target) (programs []algo.Program) {
	for _, key := range t.Types() {
		for _, r := range []algo.Template{roundsTemplate(t, key), streamTemplate(t, key), nthTemplate(t, key)} {
			programs = append(programs, t.Program(r, algo.Expression{}))
		}
	}
	return programs
}
