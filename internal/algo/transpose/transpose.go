// Package transpose copies a matrix into another layout.
package transpose

import (
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
	"github.com/clkit/clkit/internal/tune"
)

// Copy copies from into to, which has its shape.
func Copy(c *algo.Call, to, from algo.Matrix) {
	if to.ColStep != 1 { // the kernels write rows
		to, from = to.Transposed(), from.Transposed()
	}
	p, choice := c.Tuned(Tunable(c.Target, to.Data.Type))
	tile := choice["TILE"]
	tiles := algo.CeilDiv(to.Rows, tile) * algo.CeilDiv(to.Cols, tile)
	grid := compute.Grid(tiles*tile, choice["LINES"])
	if c.Path == algo.CPUPath {
		grid = compute.Grid(tiles)
	}
	c.Launch(p, "transpose", grid, to.Data, to.RowStep, from.Data, from.RowStep, from.ColStep, from.Rows, from.Cols)
}

func Tunable(t algo.Target, e codegen.Scalar) algo.Tunable {
	options := "-DT=" + codegen.Unsigned(e.Size).Name
	if t.Path == algo.CPUPath {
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
