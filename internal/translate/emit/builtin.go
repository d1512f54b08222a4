package emit

import (
	"cmp"
	_ "embed"
	"fmt"
	"go/token"
	"os"
	"strings"

	"github.com/clkit/clkit/internal/translate/ir"
)

//go:embed helpers.cl
var helpersText string

// helpers has the templates in helpers.cl by name.
var helpers = func() map[string]string {
	byName := map[string]string{}
	for _, section := range strings.Split(helpersText, "\n//// ")[1:] {
		name, text, _ := strings.Cut(section, "\n")
		byName[name] = strings.TrimSpace(text) + "\n"
	}
	return byName
}()

// use defines a helper for a type, which may be nil, and returns its name. more has further pairs of variable and value.
func (f *File) use(name string, t *ir.Type, more ...string) string {
	values, wanted := map[string]string{"name": self}, name
	if t != nil {
		values["T"], values["bits"], wanted = f.typeName(t), fmt.Sprint(8*t.Size), name+" "+strings.TrimPrefix(f.typeName(t), f.prefix)
		if t.Kind < ir.Array {
			values["U"], values["W"] = scalarName(ir.IntOf(t.Size, false)), unsignedName(t)
		}
	}
	for i := 0; i < len(more); i += 2 {
		values[more[i]] = more[i+1]
	}
	return f.define(wanted, os.Expand(helpers[name], func(variable string) string {
		if value, ok := values[variable]; ok {
			return value
		}
		return f.use(variable, nil)
	}))
}

func (w *writer) helper(name string, t *ir.Type, args ...*ir.Expr) code {
	if name == "shift_right" && t.Signed {
		name = "shift_right_signed"
	}
	return called(w.use(name, t), w.values(args)...)
}

func (w *writer) values(list []*ir.Expr) (texts []string) {
	for _, e := range list {
		if e.Type.Size > 0 {
			texts = append(texts, w.loose(e).text)
		}
	}
	return texts
}

// exact returns an argument for a function that has overloads.
func (w *writer) exact(e *ir.Expr) string {
	if e.Type.Size < 4 {
		return cast(scalarName(e.Type), w.value(e)).text
	}
	return w.value(e).text
}

func (w *writer) builtin(e *ir.Expr) code {
	name, t, args := e.Name, e.Type, e.Args
	switch {
	case name == "get_global_size" && !w.syncs: // the launch may be larger
		return called(w.use("grid_size", nil), "grid", w.value(args[0]).text)
	case strings.HasPrefix(name, "get_"):
		beyond := map[bool]string{true: "0", false: "1"}[strings.HasSuffix(name, "_id")]
		if name == "get_global_id" && w.syncs {
			name = w.use("global_id", nil)
		}
		if n, ok := args[0].Int(); ok && n >= 0 && n < 3 {
			return cast("long", called(name, fmt.Sprint(n)))
		}
		return called(w.use("along", nil, "get", name, "beyond", beyond), w.values(args)...)
	case strings.HasPrefix(name, "atomic"):
		return w.atomic(e)
	case (name == "min" || name == "max") && t.Kind == ir.Float:
		return w.helper(name, t, args...)
	}
	switch name {
	case "running":
		return code{"!group->stopped", prefix}
	case "agree":
		return called(w.use(name, nil), "group", "panic", w.value(args[0]).text, fmt.Sprint(w.site(w.at)))
	case "scratch":
		return cast(w.typeName(t), code{"scratch", postfix})
	case "group_items", "stays_below":
		return called(w.use(name, nil), w.values(args)...)
	case "is_nil":
		return before("!", w.value(args[0]))
	case "same_pointer":
		return w.samePointer(args[0], args[1])
	case "copy":
		return w.copy(args)
	case "bits":
		return called("as_"+scalarName(t), w.exact(args[0]))
	case "is_nan", "sign_bit":
		return infix(called(strings.ReplaceAll(name, "_", ""), w.exact(args[0])), token.NEQ, code{"0", postfix})
	case "divide_complex":
		return called(w.use(name, t, "F", scalarName(t.Fields[0].Type)), w.values(args)...)
	case "math_min", "math_max":
		plain := strings.TrimPrefix(name, "math_")
		return called(w.use("math_extreme", t, "plain", w.use(plain, t), "infinity", map[string]string{"min": "-INFINITY", "max": "INFINITY"}[plain]), w.values(args)...)
	case "leading_zeros", "trailing_zeros", "ones_count", "bit_length", "rotate_left", "rounded_product":
		return w.helper(name, args[0].Type, args...)
	}
	var texts []string
	for _, arg := range args {
		texts = append(texts, w.exact(arg))
	}
	return called(name, texts...)
}

func spaceOf(pointer *ir.Expr) ir.Space { return cmp.Or(pointer.Type.Region.Space(), ir.Private) }

func (w *writer) samePointer(a, b *ir.Expr) code {
	if w.typeName(a.Type) != w.typeName(b.Type) {
		return infix(before("!", w.value(a)), token.LAND, before("!", w.value(b)))
	}
	return infix(w.value(a), token.EQL, w.value(b))
}

func (w *writer) copy(args []*ir.Expr) code {
	name := "copy"
	if spaceOf(args[0]) == spaceOf(args[1]) {
		name = "move"
	}
	return called(w.use(name, args[0].Type.Elem, "to", w.typeName(args[0].Type), "from", w.typeName(args[1].Type)), w.values(args)...)
}

func (w *writer) atomic(e *ir.Expr) code {
	op, pointer := strings.TrimPrefix(e.Name, "atomic"), e.Args[0]
	t, space := pointer.Type.Elem, spaceOf(pointer)
	family := map[int]string{4: "atomic_", 8: "atom_"}[t.Size]
	values := []string{"space", spaces[space], "swap", family + "cmpxchg", "result", "old"}
	if space == ir.Private || space == ir.Constant { // which no other work-item can change
		values[3] = w.use("swap_private", t)
	}
	if op == "Add" {
		values[5] = "(" + w.typeName(t) + ")(" + w.arithmeticOn(t) + " + x)"
	}
	isShared := space == ir.Local || space == ir.Global
	direct := map[string]string{"Add": "add", "Swap": "xchg"}[op]
	if t.Size == 4 {
		direct = cmp.Or(direct, map[string]string{"Min": "min", "Max": "max", "And": "and", "Or": "or"}[op])
	}
	var template string
	switch {
	case op == "Load" && !isShared:
		return w.value(pointer.At(ir.Number(0)))
	case op == "Load" || op == "CompareAndSwap":
		template = map[string]string{"Load": "atomic_load", "CompareAndSwap": "atomic_compare"}[op]
	case isShared && t.Kind == ir.Int && direct != "":
		template, values = "atomic", append(values, "direct", family+direct)
	default:
		extreme := strings.ToLower(op)
		if t.Kind == ir.Float && (op == "Min" || op == "Max") {
			extreme = w.use(extreme, t)
		}
		changed := map[string]string{"Add": values[5], "Swap": "x", "And": "old & x", "Or": "old | x"}[op]
		template, values = "atomic_loop", append(values, "changed", cmp.Or(changed, extreme+"(old, x)"))
	}
	return called(w.use(template, t, values...), w.values(e.Args)...)
}

// arithmeticOn returns the variable old, in a type whose sum is defined.
func (w *writer) arithmeticOn(t *ir.Type) string {
	if t.Kind == ir.Int {
		return "(" + unsignedName(t) + ")old"
	}
	return "old"
}
