package lower

import (
	"fmt"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/array/internal/schedule"
	"github.com/clkit/clkit/internal/algo"
)

// A total is a reduction's result so far, or a term to add to that. It has the code for a value of each argument's type.
type total struct {
	of    *schedule.Value
	parts []string
}

// each returns totals of the same reductions, with the parts that part gives.
func each(totals []total, part func(t total, i int, typ graph.Type) string) (list []total) {
	for _, t := range totals {
		next := total{of: t.of}
		for i, arg := range t.of.Arguments() {
			next.parts = append(next.parts, part(t, i, arg.Type))
		}
		list = append(list, next)
	}
	return list
}

func (w *writer) identity(t total, i int, typ graph.Type) string {
	if t.of.Op == graph.Fold {
		return w.expression(&schedule.Value{Definition: schedule.Definition{Op: graph.Const, Type: typ, Index: t.of.Index}})
	}
	least, most := limits(typ)
	value := map[graph.Op][3]string{
		graph.Sum: {"0"}, graph.Deviations: {"0", "0", "0"}, graph.Prod: {"1", "0"}, graph.Min: {most}, graph.Max: {least}, graph.ArgMin: {most, most}, graph.ArgMax: {least, most},
	}[t.of.Op][i]
	return fmt.Sprintf("(%s)((%s)(%s))", w.typeName(typ), register(typ).Name, value)
}

// declare copies totals to new variables.
func (w *writer) declare(prefix string, totals []total) []total {
	return each(totals, func(t total, i int, typ graph.Type) string {
		name := fmt.Sprintf("%s%d_%d", prefix, w.ids[t.of], i)
		w.line("%s %s = %s;", w.typeName(typ), name, t.parts[i])
		return name
	})
}

func (w *writer) termsOf(reductions []*schedule.Value) (terms []total) {
	for _, v := range reductions {
		terms = append(terms, total{of: v})
	}
	return each(terms, func(t total, i int, typ graph.Type) string {
		if t.of.Op == graph.Deviations && i != 1 { // one element has no deviation, is its own mean, and counts once
			return fmt.Sprintf("(%s)(%d)", w.typeName(typ), i/2)
		}
		return w.names[t.of.Args[i]]
	})
}

// declareTotals starts the reductions, and names their results. Where each lane has a row, each step has totals of its own.
func (w *writer) declareTotals(reductions []*schedule.Value) (totals []total) {
	if totals = each(w.termsOf(reductions), w.identity); w.lane.reduced {
		totals = w.declare("total", totals)
	} else {
		totals = each(totals, func(t total, i int, typ graph.Type) string {
			name := fmt.Sprintf("total%d_%d", w.ids[t.of], i)
			w.line("%s %s[STEPS];", w.typeName(typ), name)
			w.line("EACH_STEP %s[s] = %s;", name, t.parts[i])
			return name + "[s]"
		})
	}
	for _, t := range totals {
		w.names[t.of] = t.parts[0]
		for _, v := range w.Values {
			if v.Op == schedule.Second && v.Args[0] == t.of {
				w.names[v] = t.parts[1]
			}
		}
	}
	return totals
}

// add combines terms into totals. A choice between equals goes by index, so the order makes no difference.
func (w *writer) add(totals, terms []total) {
	for n, t := range totals {
		a, b, typ := t.parts, terms[n].parts, t.of.Type
		switch op := t.of.Op; {
		case op == graph.ArgMin || op == graph.ArgMax:
			w.block("", func() { w.chooseBetter(t, terms[n]) })
		case op == graph.Fold:
			w.line("%s = %s;", a[0], w.goCall(t.of, "LANES", a[0], b[0]))
		case op == graph.Deviations:
			w.block("", func() { w.poolDeviations(t, terms[n]) })
		case len(a) == 2:
			w.line("{ const %s re = %s * %s - %s * %s; %[4]s = %[2]s * %[5]s + %[4]s * %[3]s, %[2]s = re; }", w.typeName(typ), a[0], b[0], a[1], b[1])
		default:
			op = map[graph.Op]graph.Op{graph.Sum: graph.Add, graph.Prod: graph.Mul, graph.Min: graph.Minimum, graph.Max: graph.Maximum}[op]
			w.line("%s = %s;", a[0], w.operation(op, typ, typ, a[0], b[0]))
		}
	}
}

// poolDeviations joins two samples by Chan's formula. The parts of each are its squared deviations, its mean and its count.
func (w *writer) poolDeviations(into, other total) {
	a, b, t := into.parts, other.parts, w.typeName(into.of.Type)
	share := fmt.Sprintf("%s / max(count, (%s)(1))", b[2], t)
	if w.device.Path == algo.WarpPath && into.of.Type == graph.Float32 { // which is within a unit in the last place there
		share = b[2] + " * native_recip(max(count, 1.0f))"
	}
	w.line("const %s count = %s + %s, apart = %s - %s, shift = apart * (%s);", t, a[2], b[2], b[1], a[1], share)
	w.line("%s += %s + apart * %s * shift, %s += shift, %[3]s = count;", a[0], b[0], a[2], a[1])
}

// chooseBetter keeps the first of the least or the greatest, and before those the first NaN.
func (w *writer) chooseBetter(best, other total) {
	a, b, mask, relation := best.parts, other.parts, w.typeName(graph.Bool), ">"
	if best.of.Op == graph.ArgMin {
		relation = "<"
	}
	w.line("const %s earlier = convert_%[1]s(%s < %s);", mask, b[1], a[1])
	w.line("const %s better = convert_%[1]s((%[3]s %[4]s %[2]s) | (%[3]s != %[3]s) & (%[2]s == %[2]s)) | "+
		"earlier & convert_%[1]s((%[3]s == %[2]s) | (%[3]s != %[3]s));", mask, a[0], b[0], relation)
	for i, arg := range best.of.Arguments() {
		w.line("%s = %s;", a[i], w.operation(graph.Where, arg.Type, graph.Bool, "better", b[i], a[i]))
	}
}

// eachPiece writes the loop over a work-item's share of a row. Inside its steps, the body passes terms to add.
func (w *writer) eachPiece(totals []total, body func(add func(terms []total))) {
	if !w.lane.reduced {
		w.block("EACH_PIECE(lines)", func() {
			w.line("const long line = piece;")
			body(func(terms []total) { w.add(totals, terms) })
		})
		return
	}
	head := "EACH_PIECE(lines * blocks)"
	if w.onePiece {
		head = ""
	}
	w.block(head, func() {
		if len(w.inner) > 0 {
			w.line("const long line = piece / blocks;")
			w.line("OPEN_BLOCK(piece - line * blocks);")
		} else if !w.onePiece {
			w.line("OPEN_BLOCK(piece);")
		}
		subtotals := w.declare("subtotal", each(totals, w.identity)) // short chains at two levels keep a sum's error small
		body(func(terms []total) {
			if terms = w.declare("term", terms); w.lanes > 1 && len(terms) > 0 {
				w.block("if (LIVE < LANES)", func() {
					each(terms, func(t total, i int, typ graph.Type) string {
						w.line("%s = %s;", t.parts[i], w.operation(graph.Where, typ, graph.Bool, "LANE_NUMBERS < LIVE", t.parts[i], w.identity(t, i, typ)))
						return ""
					})
				})
			}
			w.add(subtotals, terms)
		})
		w.add(totals, subtotals)
	})
}

// combineAcross leaves a row's whole totals in every lane and work-item that has had a share of it.
func (w *writer) combineAcross(totals []total) {
	if len(totals) == 0 {
		return
	}
	for bit := w.lanes / 2; bit > 0 && w.lane.reduced; bit /= 2 {
		partners := ".s"
		for lane := range w.lanes {
			partners += fmt.Sprintf("%x", lane^bit)
		}
		w.block("", func() {
			w.add(totals, w.declare("other", each(totals, func(t total, i int, _ graph.Type) string { return t.parts[i] + partners })))
		})
	}
	if w.group == 1 {
		return
	}
	others := func(function, arguments string) []total {
		return each(totals, func(t total, i int, typ graph.Type) string {
			w.prelude = appendOnce(w.prelude, "DEFINE_EXCHANGE("+register(typ).Name+")")
			return fmt.Sprintf("%s_%s(room, %s, %s)", function, register(typ).Name, t.parts[i], arguments)
		})
	}
	exchange := func(bit string) { w.add(totals, w.declare("other", others("exchange", bit))) }
	switch {
	case !w.lane.reduced:
		w.block("for (uint bit = width; bit < width * team; bit *= 2) EACH_STEP", func() { exchange("bit") })
	case w.device.Path != algo.WarpPath:
		w.block("for (uint bit = 1; bit < width; bit *= 2)", func() { exchange("bit") })
	default: // only one round waits for other warps
		w.block(`_Pragma("unroll") for (uint bit = 1; bit < GROUP; bit *= 2) if (bit < width)`, func() {
			w.block("if (bit == 32)", func() {
				for n, spread := range others("spread", "width / 32") {
					for i, part := range spread.parts {
						w.line("%s = %s;", totals[n].parts[i], part)
					}
				}
			})
			exchange("bit < 32 ? bit : bit / 32")
		})
	}
}

// partialsOf returns where the results of the splits lie, for each part of each total.
func (w *writer) partialsOf(totals []total) []total {
	region := 0
	return each(totals, func(_ total, _ int, typ graph.Type) string {
		w.prelude = appendOnce(w.prelude, "DEFINE_ACCESS("+register(typ).Name+")")
		region++
		w.out.PartialBytes = 8 * region * w.partials
		return fmt.Sprintf("((global %s *)((global char *)partial_memory + partial_offset + %d * partials))", register(typ).Name, 8*(region-1))
	})
}

// loadPartials takes each split's results as an element of the row.
func (w *writer) loadPartials(totals []total) {
	at := "(line * rows + row) * length + AT"
	if w.lane.reduced {
		at = "row * length + AT"
	}
	w.eachPiece(totals, func(add func([]total)) {
		w.block("EACH_LIVE_STEP", func() {
			add(w.declare("loaded", each(w.partialsOf(totals), func(t total, i int, typ graph.Type) string {
				return loadCode(register(typ).Name, t.parts[i], "partials", at, "1")
			})))
		})
	})
}

func (w *writer) storePartials(totals []total) {
	head, at, stride := "EACH_LIVE_STEP if (member == 0)", "(split * rows + row) * length + AT", "1"
	if w.lane.reduced {
		head, at, stride = "if (alive && seat == 0)", "row * splits + split", "0"
	}
	w.block(head, func() {
		for n, to := range w.partialsOf(totals) {
			for i, arg := range to.of.Arguments() {
				w.storeCode(register(arg.Type).Name, to.parts[i], at, stride, totals[n].parts[i])
			}
		}
	})
}
