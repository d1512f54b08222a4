package lower

import (
	"fmt"

	"github.com/clkit/clkit/array/internal/schedule"
)

// eachStep computes values, stores some if a condition holds, and does the rest if there is any, for each of a work-item's steps.
func (w *writer) eachStep(values []*schedule.Value, stores []schedule.Store, condition string, rest func()) {
	var varying, early []*schedule.Value
	for _, v := range values {
		switch {
		case !w.varies[v].alongLanes:
			w.define(v)
		case w.group > 1 && v.Op == schedule.Load && v.Args[0] == nil: // a GPU starts them all before it waits for any
			early = append(early, v)
		default:
			varying = append(varying, v)
		}
	}
	for _, v := range early {
		if !w.lasting[v] {
			w.line("%s v%d[STEPS];", w.typeName(v.Type), w.ids[v])
		}
		w.names[v] = fmt.Sprintf("v%d[s]", w.ids[v])
		w.loadSteps(v)
	}
	// A GPU collects what it stores side by side.
	collected := map[schedule.Store]string{}
	for _, store := range stores {
		if w.group > 1 && w.lane.stride(store.Layout) == 1 {
			w.arrays++
			collected[store] = fmt.Sprint("out", w.arrays)
			w.line("%s %s[STEPS];", store.Value.Type.Scalar().Stored().Name, collected[store])
		}
	}
	if len(varying)+len(stores) > 0 || rest != nil {
		w.block("EACH_LIVE_STEP", func() {
			for _, v := range varying {
				w.define(v)
			}
			for _, store := range stores {
				if out := collected[store]; out != "" {
					w.line("%s[s] = %s;", out, w.encode(store.Value))
				} else {
					w.block(condition, func() { w.store(store) })
				}
			}
			if rest != nil {
				rest()
			}
		})
	}
	for _, store := range stores {
		if out := collected[store]; out != "" {
			p, element, at, _ := w.destination(store)
			w.block(condition, func() { w.line("store_steps(%s, %s, %s, %s)", element, p, at, out) })
		}
	}
	for _, v := range varying {
		w.nameIfLasting(v)
	}
}

func (w *writer) nameIfLasting(v *schedule.Value) {
	if w.lasting[v] {
		w.names[v] = fmt.Sprintf("v%d[s]", w.ids[v])
	}
}

func (w *writer) define(v *schedule.Value) {
	if w.nameIfLasting(v); w.lasting[v] {
		w.line("%s = %s;", w.names[v], w.expression(v))
		return
	}
	w.line("const %s v%d = %s;", w.typeName(v.Type), w.ids[v], w.expression(v))
	w.names[v] = fmt.Sprint("v", w.ids[v])
}

// findLasting picks the values that outlive their stage.
func (w *writer) findLasting() {
	if w.lane.reduced {
		w.holdElements()
		return
	}
	isRows := func(v *schedule.Value) bool { return w.varies[v] == variation{alongLanes: true} && !w.isReduction(v) }
	for _, v := range w.Values {
		for _, arg := range v.Arguments() {
			w.lasting[arg] = w.lasting[arg] || isRows(arg) && (v.Pass > arg.Pass || w.varies[v].withinRow)
		}
	}
	for _, store := range w.Stores {
		v := store.Value
		w.lasting[v] = w.lasting[v] || isRows(v) && (v.Pass < w.passes || w.spansRow(store.Layout))
	}
}

// holdElements spares later passes the work of earlier ones, if there is room. A CPU's cache holds what it loads.
func (w *writer) holdElements() {
	if !w.onePiece {
		return
	}
	done, bytes := map[*schedule.Value]bool{}, 0
	for pass := range w.passes + 1 {
		_, _, values := w.elementWork(pass, func(v *schedule.Value) bool {
			if done[v] && !w.lasting[v] && (v.Op != schedule.Load || !w.device.onCPU) {
				w.lasting[v], bytes = true, bytes+register(v.Type).Size*w.steps*w.lanes
			}
			return w.lasting[v]
		})
		for _, v := range values {
			done[v] = true
		}
	}
	const cacheBytes, registerBytes = 64 << 10, 160 // for each work-item
	if w.device.onCPU && bytes > cacheBytes || !w.device.onCPU && bytes > registerBytes {
		clear(w.lasting)
	}
}
