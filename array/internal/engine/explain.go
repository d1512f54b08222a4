package engine

import (
	"fmt"
	"strings"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/array/internal/lower"
)

// Explain describes the steps that [Engine.Start] would enqueue, a line for each.
func (e *Engine) Explain(nodes ...*graph.Node) (string, error) {
	t := e.Tape(nodes)
	var text strings.Builder
	for _, step := range e.planFor(t).Steps {
		entry, k := t.Entries[step.Entry], step.Kernel
		if k == nil {
			fmt.Fprintf(&text, "%v: an algorithm of package kernels, writes %d bytes\n", entry.Site, entry.Size())
			continue
		}
		fmt.Fprintf(&text, "%v: kernel over %s", entry.Site, graph.Describe(k.Shape))
		for axis := range k.Shape {
			if k.Reduced.Has(axis) {
				fmt.Fprintf(&text, ", reduces axis %d", axis)
			}
		}
		fmt.Fprintf(&text, ", reads %d, writes %d: %s\n", len(step.Reads()), len(step.Writes()), lower.Summary(k))
	}
	return text.String(), t.Close(nil)
}
