package lower

import (
	_ "embed"
	"slices"

	"github.com/clkit/clkit/array/internal/graph"
)

//go:embed functions.h
var functionsHeader string

// function returns the name of a mathematical function: ours if there is one and the driver's is slow.
func (w *writer) function(op graph.Op, t graph.Type) string {
	if w.lanes == 1 || !w.device.Features.SlowMath || t == graph.Float64 || !slices.Contains([]graph.Op{"exp", "log", "sin", "cos", "tan"}, op) {
		return string(op)
	}
	w.prelude = appendOnce(w.prelude, functionsHeader)
	return "own_" + string(op)
}
