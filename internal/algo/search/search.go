// Package search finds where values belong among sorted keys.
package search

import (
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/selection"
	"github.com/clkit/clkit/internal/codegen"
)

const (
	// gpuSearches and cpuSearches are how many a work-item runs side by side, to hide the wait for memory.
	gpuSearches, cpuSearches = 2, 16
	// cpuTurns is how many times it does so on a CPU.
	cpuTurns = 128
)

// Bounds stores how many of the keys come before each value or, if upper, do not come after it.
func Bounds(c *algo.Call, positions, sorted, values algo.Buffer, upper, descending bool) {
	key := sorted.Type
	if c.Fail(c.Supports(key)) || values.Len == 0 {
		return
	}
	r, turns := template(c.Target, key), 1
	if c.Path == algo.CPUPath {
		turns = cpuTurns
	}
	c.Launch(c.Prepare(r, algo.Expression{}), "search", r.Grid(algo.CeilDiv(values.Len, turns*r.Size())),
		positions, positions.Type.Size == 8, sorted, sorted.Len, values, values.Len, selection.Flip(key, descending), upper, turns)
}

func template(t algo.Target, key codegen.Scalar) algo.Template {
	tiling := algo.Tiling{Group: t.GroupUpTo(256), Steps: gpuSearches, Lanes: 1}
	if t.Path == algo.CPUPath {
		tiling = algo.Tiling{Group: 1, Steps: cpuSearches / algo.CPULanes, Lanes: algo.CPULanes}
	}
	return selection.Template("search.cl", key, tiling)
}

// Programs lists the programs that need no text of a caller's.
func Programs(t algo.Target) (programs []algo.Program) {
	for _, key := range t.Types() {
		programs = append(programs, t.Program(template(t, key), algo.Expression{}))
	}
	return programs
}
