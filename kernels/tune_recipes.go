package kernels

import (
	"slices"

	"github.com/clkit/clkit/compute"
)

// A recipeTunable tunes the tiling of all recipes of one file that have 32-bit
// elements, whatever their expressions, by timing one plain recipe among them.
// Its macros only record the choice, which reaches the kernels in the prelude.
type recipeTunable struct {
	tunable
	untunedTiling tiling
}

// recipeTunables is keyed by file. A CPU has none, as its tiles follow from its caches.
func recipeTunables(t target) map[string]recipeTunable {
	if t.path == cpuPath {
		return nil
	}
	e, add := elementOf[uint32](), operator{addition, true}
	x := []operand{{name: "x", element: e, kind: bufferOperand}}
	tunables := map[string]recipeTunable{}
	offer := func(name string, r recipe, operands []operand, steps ...int) {
		// No group is larger than the default, since a caller's expression may need more registers.
		tunables[r.file] = recipeTunable{tunable{name, r.program(operands), []Param{
			tuneParam("TUNED_STEPS", r.steps, steps...),
			tuneParam("TUNED_GROUP", r.group, max(r.group/2, 1)),
		}}, r.tiling}
	}
	offer("map", recipe{file: "map.cl", element: e, expr: "x", tiling: t.mapTiling(e.size)}, x)
	offer("reduce", t.reduceRecipe(e, add, "x", x), x, 2, 4, 8)
	offer("scan", t.scanRecipe(e, add), nil, 4, 6, 8, 12)
	offer("filter", t.filterRecipe("x", x), x, 2, 4, 8)
	return tunables
}

type recipeTunablesKey struct {
	device uintptr
	path   path
}

// tunedRecipe returns r with the tiling that won for its file, if one did.
func (c *call) tunedRecipe(r recipe, operands []operand) recipe {
	if c.path == cpuPath || r.element.size != 4 || slices.ContainsFunc(operands, func(o operand) bool { return o.kind == bufferOperand && o.size != 4 }) {
		return r
	}
	// An error here comes again from the launch.
	tunables, _ := compute.Once(c.ctx, c.context, recipeTunablesKey{c.device.Handle(), c.path}, func() (map[string]recipeTunable, error) {
		return recipeTunables(c.target), nil
	})
	if t, ok := tunables[r.file]; ok && r.tiling == t.untunedTiling {
		_, choice := c.tuned(t.tunable)
		r.group, r.steps = choice["TUNED_GROUP"], choice["TUNED_STEPS"]
	}
	return r
}
