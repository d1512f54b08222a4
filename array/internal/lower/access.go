package lower

import (
	"fmt"
	"slices"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/array/internal/schedule"
)

// A numberKey lets stages that repeat a load share its arguments. Chance equalities must not, or they would change the text.
type numberKey struct {
	owner schedule.Definition
	role  int
}

// The roles that are no axis's stride.
const (
	offsetRole = -1 - iota
	lengthRole
	sizeRole
	dimensionRole
)

// argument returns the name of a number that the kernel is given.
func (w *writer) argument(key numberKey, value int, patches ...Patch) string {
	if w.numbers[key] == "" {
		n := len(w.out.Numbers)
		w.out.Numbers, w.numbers[key] = append(w.out.Numbers, int64(value)), fmt.Sprintf("n%d.s%d", n/VectorLength, n%VectorLength)
		for _, p := range patches {
			p.Number = n
			w.out.Patches = append(w.out.Patches, p)
		}
	}
	return w.numbers[key]
}

// pointer returns the name of a buffer as elements of t, and that of the type.
func (w *writer) pointer(buffer int, t graph.Type, qualifier string) (name, element string) {
	w.out.Buffers, element = appendOnce(w.out.Buffers, buffer), t.Scalar().Stored().Name
	i := slices.Index(w.out.Buffers, buffer)
	name = fmt.Sprintf("b%d_%s", i, element)
	w.opening = appendOnce(w.opening, fmt.Sprintf("global %s%s *const %s = (global %[1]s%[2]s *)((global %[1]schar *)b%[4]d_memory + b%[4]d_offset);", qualifier, element, name, i))
	w.prelude = appendOnce(w.prelude, "DEFINE_ACCESS("+element+")")
	return name, element
}

// address returns the number that d's layout gives the first lane, and its stride from lane to lane, which may be "0" or "1".
func (w *writer) address(d schedule.Definition, patches ...Patch) (at, laneStride string) {
	at = w.argument(numberKey{d, offsetRole}, d.Layout.Offset, patches...)
	add := func(position string, dim dimension) (stride string) {
		switch n := dim.stride(d.Layout); n {
		case 0:
			return "0"
		case 1:
			at += " + " + position
			return "1"
		default:
			stride = w.argument(numberKey{d, dim.axis}, n)
			at += fmt.Sprintf(" + %s * %s", position, stride)
			return stride
		}
	}
	for i, dim := range w.outer {
		add(fmt.Sprint("o", i), dim)
	}
	for i, dim := range w.inner {
		add(fmt.Sprint("i", i), dim)
	}
	laneStride = add("AT", w.lane)
	return at, laneStride
}

func (w *writer) expression(v *schedule.Value) string {
	t, length := w.typeName(v.Type), func() string { return w.argument(numberKey{v.Definition, lengthRole}, v.Length) }
	switch v.Op {
	case schedule.Load:
		return w.load(v)
	case graph.Const:
		bits := w.argument(numberKey{v.Definition, offsetRole}, 0, Patch{Source: ConstantBits, Index: v.Index})
		switch s := register(v.Type); {
		case v.Type == graph.Bool:
			return fmt.Sprintf("(%s)(%s ? TRUE : 0)", t, bits)
		case s.Float:
			return fmt.Sprintf("(%s)(as_%s((%s)%s))", t, s.Name, signed(s.Size).Name, bits)
		default:
			return fmt.Sprintf("(%s)((%s)%s)", t, s.Name, bits)
		}
	case schedule.Position:
		at, stride := w.address(v.Definition)
		return fmt.Sprintf("(%s)(%s) + convert_%s(LANE_NUMBERS) * (%[1]s)%[4]s", register(v.Type).Name, at, t, stride)
	case schedule.Within:
		at, stride := w.address(v.Definition)
		switch stride {
		case "0":
			return fmt.Sprintf("(%s)((ulong)(%s) < %s ? TRUE : 0)", t, at, length())
		case "1":
			return fmt.Sprintf("within_dense(%s, %s)", at, length())
		}
		return fmt.Sprintf("within(%s, %s, %s)", at, stride, length())
	case schedule.Check:
		return fmt.Sprintf("checked(%s, %s, %s, %s)", w.names[v.Args[0]], length(), w.live(v), w.openCheck(v))
	}
	var args []string
	for _, arg := range v.Arguments() {
		args = append(args, w.names[arg])
	}
	if v.Func != nil {
		return w.goCall(v, w.live(v), args...)
	}
	return w.operation(v.Op, v.Type, v.Args[0].Type, args...)
}

// openCheck gives the kernel a check for v, and returns its name.
func (w *writer) openCheck(v *schedule.Value) string {
	w.out.Checks = appendOnce(w.out.Checks, v)
	w.opening = appendOnce(w.opening, fmt.Sprintf("OPEN_CHECK(check%d);", w.ids[v]))
	return fmt.Sprint("check", w.ids[v])
}

// live returns how many of a value's lanes count.
func (w *writer) live(v *schedule.Value) string {
	if w.varies[v].alongLanes {
		return "LIVE"
	}
	return "alive"
}

// source returns the names that a load needs: of its pointer, element and buffer's length, and its address and stride.
func (w *writer) source(v *schedule.Value) (p, element, size, at, stride string) {
	p, element = w.pointer(v.Index, v.Type, "const ")
	unit := v.Type.Size()
	size = w.argument(numberKey{schedule.Definition{Type: v.Type, Index: v.Index}, sizeRole}, 0, Patch{Source: BufferLength, Index: v.Index, Unit: unit})
	at, stride = w.address(v.Definition, Patch{Source: BufferBase, Index: v.Index, Unit: unit})
	return p, element, size, at, stride
}

func (w *writer) load(v *schedule.Value) string {
	p, element, size, at, stride := w.source(v)
	if index := v.Args[0]; index != nil {
		step := w.argument(numberKey{v.Definition, lengthRole}, v.Length)
		if w.varies[index].alongLanes {
			return w.decode(v.Type, fmt.Sprintf("gather_%s(%s, %s, %s, %s, %s * %s)", element, p, size, at, stride, w.names[index], step))
		}
		at += fmt.Sprintf(" + FIRST(%s) * %s", w.names[index], step)
	}
	return w.decode(v.Type, loadCode(element, p, size, at, stride))
}

// loadSteps gives a load without an argument its value in every step.
func (w *writer) loadSteps(v *schedule.Value) {
	p, element, size, at, stride := w.source(v)
	if stride != "1" {
		w.line("EACH_STEP %s = %s;", w.names[v], w.decode(v.Type, loadCode(element, p, size, at, stride)))
		return
	}
	w.block("", func() {
		w.line("%s loaded[STEPS];", element)
		w.line("load_steps(%s, %s, %s, %s, loaded)", element, p, size, at)
		w.line("EACH_STEP %s = %s;", w.names[v], w.decode(v.Type, "loaded[s]"))
	})
}

// decode converts an element from memory, and encode for it.
func (w *writer) decode(t graph.Type, element string) string {
	switch t {
	case graph.Bool:
		return fmt.Sprintf("convert_%s(%s) != 0", w.typeName(t), element)
	case graph.Half:
		return "from_half(" + element + ")"
	}
	return element
}

func (w *writer) encode(v *schedule.Value) string {
	switch v.Type {
	case graph.Bool:
		return w.operation(graph.Convert, graph.Uint8, graph.Bool, w.names[v])
	case graph.Half:
		return "to_half(" + w.names[v] + ")"
	}
	return w.names[v]
}

func loadCode(element, pointer, size, at, stride string) string {
	switch stride {
	case "0":
		return fmt.Sprintf("load_uniform(%s, %s, %s, %s)", element, pointer, size, at)
	case "1":
		return fmt.Sprintf("load_dense(%s, %s, %s, %s, LIVE)", element, pointer, size, at)
	}
	return fmt.Sprintf("load_%s(%s, %s, %s, %s, LIVE)", element, pointer, size, at, stride)
}

func (w *writer) destination(s schedule.Store) (p, element, at, stride string) {
	p, element = w.pointer(s.Buffer, s.Value.Type, "")
	at, stride = w.address(schedule.Definition{Layout: s.Layout, Index: s.Buffer})
	return p, element, at, stride
}

func (w *writer) store(s schedule.Store) {
	p, element, at, stride := w.destination(s)
	w.storeCode(element, p, at, stride, w.encode(s.Value))
}

func (w *writer) storeCode(element, pointer, at, stride, value string) {
	switch stride {
	case "0":
		w.line("%s[%s] = FIRST(%s);", pointer, at, value)
	case "1":
		w.line("store_dense(%s, %s, %s, LIVE, %s);", element, pointer, at, value)
	default:
		w.line("store_%s(%s, %s, %s, LIVE, %s);", element, pointer, at, stride, value)
	}
}
