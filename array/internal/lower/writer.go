package lower

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clkit/clkit/array/internal/schedule"
	"github.com/clkit/clkit/internal/algo"
)

var (
	//go:embed loops.h
	loopsHeader string
	//go:embed lanes.h
	lanesHeader string
)

// A writer makes one kernel's text. A row goes through a row stage, which computes what is
// the same for all its elements, and then an element stage, which feeds reductions; and so on for each pass.
type writer struct {
	*space
	*geometry
	device Device
	out    Kernel

	body    strings.Builder
	depth   int
	arrays  int      // how many collect stores
	prelude []string // definitions that the body needs
	opening []string // its first declarations

	ids     map[*schedule.Value]int
	names   map[*schedule.Value]string // of the values in scope
	numbers map[numberKey]string
	// lasting has the values that a later stage uses. Each step has its own, in an array.
	lasting map[*schedule.Value]bool
}

func newWriter(d Device, s *space, g *geometry) *writer {
	w := &writer{space: s, geometry: g, device: d, depth: 1, ids: map[*schedule.Value]int{},
		names: map[*schedule.Value]string{}, numbers: map[numberKey]string{}, lasting: map[*schedule.Value]bool{}}
	for i, v := range s.Values {
		w.ids[v] = i
	}
	return w
}

func (w *writer) line(format string, args ...any) {
	fmt.Fprintf(&w.body, "%s%s\n", strings.Repeat("    ", w.depth), fmt.Sprintf(format, args...))
}

// block writes a scope, whose names end with it.
func (w *writer) block(head string, inside func()) {
	outside := maps.Clone(w.names)
	w.line("%s", strings.TrimSpace(head+" {"))
	w.depth++
	inside()
	w.depth--
	w.line("}")
	w.names = outside
}

func appendOnce[T comparable](list []T, x T) []T {
	if slices.Contains(list, x) {
		return list
	}
	return append(list, x)
}

func (w *writer) kernel() *Kernel {
	w.out.Partials = w.canSplit()
	w.findLasting()
	w.block("EACH_ROW", w.row)

	parameters := []string{"long8 lengths", "int8 cut"}
	for i := range algo.CeilDiv(len(w.out.Numbers), VectorLength) {
		parameters = append(parameters, fmt.Sprint("long8 n", i))
	}
	for i, b := range w.out.Buffers {
		qualifier := " const"
		if slices.ContainsFunc(w.Stores, func(s schedule.Store) bool { return s.Buffer == b }) {
			qualifier = ""
		}
		parameters = append(parameters, fmt.Sprintf("global%s void *restrict b%d_memory, long b%[2]d_offset", qualifier, i))
	}
	if w.out.Partials {
		parameters = append(parameters, "OUTPUT(partial)")
	}
	for _, check := range w.out.Checks {
		parameters = append(parameters, fmt.Sprintf("CHECK(check%d)", w.ids[check]))
	}

	var text strings.Builder
	guarded := slices.ContainsFunc(w.Values, func(v *schedule.Value) bool { return v.Op == schedule.Within })
	fmt.Fprintf(&text, "#define GROUP %d\n#define STEPS %d\n#define LANES %d\n#define LANES_REDUCE %d\n#define HAS_ROWS %d\n#define SPLITS %d\n#define GUARDED %d\n",
		w.group, w.steps, w.lanes, flag(w.lane.reduced), flag(len(w.outer) > 0), flag(w.out.Partials), flag(guarded))
	if w.device.Path == algo.WarpPath {
		text.WriteString("#define WARP_PTX\n")
	}
	fmt.Fprintf(&text, "%s\n%s\n%s\n\n", loopsHeader, lanesHeader, strings.Join(w.prelude, "\n"))
	fmt.Fprintf(&text, "kernel __attribute__((reqd_work_group_size(GROUP, 1, 1), vec_type_hint(V(float))))\nvoid %s(%s) {\n    OPEN_TILE;\n    %s\n%s}\n",
		KernelName, strings.Join(parameters, ", "), strings.Join(w.opening, "\n    "), &w.body)
	w.out.Program = algo.Program{File: "common.h", Options: w.device.options, Prelude: text.String()}
	return &w.out
}

func (w *writer) row() {
	w.line("OPEN_ROW;")
	w.locate("o", "row", w.outer)
	if !w.lane.reduced {
		w.line("OPEN_BLOCK(own_block);")
	} else if w.onePiece {
		w.line("OPEN_BLOCK(0);")
	}
	for _, v := range w.Values {
		if w.lasting[v] {
			w.line("%s v%d[STEPS];", w.typeName(v.Type), w.ids[v])
		}
	}
	for pass := range w.passes + 1 {
		w.rowStage(pass)
		if totals := w.elementStage(pass); w.out.Partials {
			w.block("if (phase == PARTIAL)", func() { w.storePartials(totals) })
			w.block("else", func() { w.rowStage(1) })
			break
		}
	}
}

// locate declares the positions, along some dimensions, of the flat-th place among them.
func (w *writer) locate(prefix, flat string, dimensions []dimension) {
	for i, dim := range slices.Backward(dimensions) {
		if i == 0 {
			w.line("const long %s0 = %s;", prefix, flat)
			return
		}
		length := w.argument(numberKey{schedule.Definition{Index: dim.axis}, dimensionRole}, dim.length)
		w.line("const long %s%d_rest = %s / %s, %[1]s%[2]d = %[3]s - %[1]s%[2]d_rest * %[4]s;", prefix, i, flat, length)
		flat = fmt.Sprintf("%s%d_rest", prefix, i)
	}
}

func (w *writer) isReduction(v *schedule.Value) bool {
	return v.Op.Reduces() || v.Op == schedule.Second
}

// rowStage computes the values that a pass has made ready. The last one also stores all that a row has one of.
func (w *writer) rowStage(pass int) {
	values := slices.DeleteFunc(slices.Clone(w.Values), func(v *schedule.Value) bool {
		return v.Pass != pass || w.varies[v].withinRow || w.isReduction(v)
	})
	stores := slices.DeleteFunc(slices.Clone(w.Stores), func(s schedule.Store) bool { return pass < w.passes || w.spansRow(s.Layout) })
	if w.lane.reduced {
		for _, v := range values {
			w.define(v)
		}
		for _, store := range stores {
			w.block("if (alive && seat == 0)", func() { w.store(store) })
		}
		return
	}
	w.eachStep(values, stores, "if (member == 0)", nil)
}

// elementWork returns a pass's reductions and stores, and the values within a row that they need, apart from those that have names.
func (w *writer) elementWork(pass int, named func(*schedule.Value) bool) (reductions []*schedule.Value, stores []schedule.Store, values []*schedule.Value) {
	needed := map[*schedule.Value]bool{}
	for _, store := range w.Stores {
		if store.Value.Pass == pass && w.spansRow(store.Layout) {
			stores, needed[store.Value] = append(stores, store), true
		}
	}
	for _, v := range slices.Backward(w.Values) {
		switch {
		case v.Op.Reduces() && v.Pass == pass+1:
			reductions = append(reductions, v)
		case needed[v] && w.varies[v].withinRow && !named(v):
			values = append(values, v)
		default:
			continue
		}
		for _, arg := range v.Arguments() {
			needed[arg] = true
		}
	}
	slices.Reverse(values)
	return reductions, stores, values
}

// elementStage goes over a row, and returns its totals.
func (w *writer) elementStage(pass int) []total {
	reductions, stores, values := w.elementWork(pass, func(v *schedule.Value) bool { return w.names[v] != "" })
	if len(reductions)+len(stores) == 0 {
		return nil
	}
	totals := w.declareTotals(reductions)
	own := func() {
		w.eachPiece(totals, func(add func([]total)) {
			w.locate("i", "line", w.inner)
			w.eachStep(values, stores, "", func() { add(w.termsOf(reductions)) })
		})
	}
	if w.out.Partials {
		w.block("if (phase != FINISH)", own)
		w.block("else", func() { w.loadPartials(totals) })
	} else {
		own()
	}
	for _, v := range values {
		w.nameIfLasting(v)
	}
	w.combineAcross(totals)
	return totals
}
