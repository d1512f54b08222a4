// Package transpose copies a matrix into another layout.
package transpose

import (
	"math/bits"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
	"github.com/clkit/clkit/internal/tune"
)

// Whole is a panel that is wider than any matrix.
const Whole = 1 << (bits.UintSize - 2)

// Copy copies from into the row-major to, which may be larger and is then
// padded with zeros. Each panel of columns is stored whole before the next.
func Copy(c *algo.Call, to algo.Matrix, panel int, from algo.Matrix) {
	p, choice := c.Tuned(Tunable(c.Target, to.Data.Type))
	tile := choice["TILE"]
	down := algo.CeilDiv(to.Rows, tile)
	grid := compute.Grid(down*algo.CeilDiv(to.Cols, tile)*tile, choice["LINES"])
	if c.Path == algo.CPUPath {
		grid = compute.Grid(down * algo.CeilDiv(to.Cols, min(tile, panel)))
	}
	c.Launch(p, "transpose", grid,
		to.Data, to.RowStep, panel, to.Rows, to.Cols,
		from.Data, from.RowStep, from.ColStep, from.Rows, from.Cols)
}

func Tunable(t algo.Target, e codegen.Scalar) algo.Tunable {
	options := "-DT=" + codegen.Unsigned(e.Size).Name
	if t.Path == algo.CPUPath {
		// No tile is narrower than a panel of the matrix product.
		return algo.Tunable{Name: "transpose", Base: algo.Program{File: "transpose_cpu.cl", Options: options}, Params: []tune.Param{algo.Param("TILE", 64, 128, 256)}}
	}
	group, tile := t.GroupUpTo(256), 64
	for tile > group || int64(tile*(tile+1)*e.Size) > t.Limits.LocalMemory {
		tile /= 2
	}
	return algo.Tunable{Name: "transpose", Base: algo.Program{File: "transpose_gpu.cl", Options: options}, Params: []tune.Param{
		algo.Param("TILE", tile, 16, 32, 64),
		algo.Param("LINES", min(group/tile, tile), 2, 4, 8, 16),
	}}
}

// Programs lists the programs that need no text of a caller's.
func Programs(t algo.Target) (list []algo.Program) {
	for _, e := range t.Types() {
		list = append(list, Tunable(t, e).Untuned())
	}
	return list
}
