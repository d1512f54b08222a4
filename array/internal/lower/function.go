package lower

import "github.com/clkit/clkit/array/internal/graph"

// function returns the name of a mathematical function.
func (w *writer) function(op graph.Op, t graph.Type) string { return string(op) }
