package emit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/translate/ir"
)

// hidden returns the parameters that a function has beside Go's, and the arguments that w passes for them.
func (w *writer) hidden(fn *ir.Func) (params, args []string) {
	add := func(declaration, name string) { params, args = append(params, declaration), append(args, name) }
	for i, v := range fn.Shared {
		if v.Type.Size > 0 {
			add(fmt.Sprintf("local %s *memory%d", w.typeName(v.Type), i+1), w.name(v))
		}
	}
	if fn.Scratch > 0 {
		add("local ulong *scratch", "scratch")
	}
	if fn.Sized && !w.syncs {
		add("long3 grid", "grid")
	}
	if fn.Guarded {
		add(w.use("Group", nil)+" *group", "group")
	}
	if fn.Panics() {
		add("long *panic", "panic")
	}
	return params, args
}

func (w *writer) call(e *ir.Expr) code {
	_, hidden := w.hidden(e.Func)
	return called(w.function(e.Func, e.Func.Name), append(w.values(e.Args), hidden...)...)
}

// function defines fn, and returns its name.
func (f *File) function(fn *ir.Func, wanted string) string {
	if f.funcs[fn] != "" {
		return f.funcs[fn]
	}
	w := f.newWriter(fn)
	var params []string
	for _, param := range fn.Params {
		if param.Type.Size > 0 {
			params = append(params, f.declare(param.Type, w.name(param)))
		}
	}
	hidden, _ := w.hidden(fn)
	head, kind := "void "+self, "static inline"
	if fn.Result.Size > 0 {
		head = f.declare(fn.Result, self)
	}
	if fn.Syncs || len(fn.Shared) > 0 || slices.ContainsFunc(fn.Params, func(v *ir.Var) bool { return v.Type.Refers }) {
		kind = f.use("inlined", nil)
	}
	w.line("%s %s(%s) {", kind, head, cmp.Or(strings.Join(append(params, hidden...), ", "), "void"))
	w.nested(fn.Body)
	w.line("}")
	f.funcs[fn] = f.define(wanted, w.text.String())
	return f.funcs[fn]
}

// Kernel defines a kernel with the parameters that bind.Kernel describes, and returns its name.
func (f *File) Kernel(k ir.Kernel) string {
	f.syncs, f.funcs = k.Groups, map[*ir.Func]string{} // its functions may read otherwise
	w := f.newWriter(k.Func)
	w.depth++
	var params, args []string
	for _, param := range k.Params {
		if param.Type.Size > 0 {
			declared, arg := w.parameter(param, k.Writes[param])
			params, args = append(params, declared), append(args, arg)
		}
	}
	if k.Scratch > 0 {
		params = append(params, "local ulong *scratch")
	}
	if !k.Groups {
		params = append(params, "long width, long height, long depth")
		if k.Sized {
			w.line("const long3 grid = (long3)(width, height, depth);")
		}
		// A launch is of whole work-groups, which may overhang the grid. In this form Intel's CPU runtime shortens its loops, and needs no masks.
		for dim, size := range []string{"width", "height", "depth"} {
			w.line("if (get_global_id(%d) >= get_global_offset(%[1]d) + %s) return;", dim, size)
		}
	}
	if k.Panics() {
		params = append(params, "global void *record")
		w.line("long panic[3] = {0};")
	}
	w.shareMemory(k)
	_, hidden := w.hidden(k.Func)
	w.line("%s;", called(f.function(k.Func, k.Name), append(args, hidden...)...).text)
	if k.Panics() {
		w.line("%s(record, panic);", f.use("report", nil))
	}
	name := f.names.claim("", identifier(k.Name), "_go")
	f.definitions = append(f.definitions, fmt.Sprintf("kernel void %s(%s) {\n%s}\n", name, cmp.Or(strings.Join(params, ", "), "void"), &w.text))
	return name
}

func (w *writer) parameter(param *ir.Var, written bool) (declaration, arg string) {
	name, t := w.name(param), param.Type
	if !t.IsSlice {
		return w.declare(t, name), name
	}
	data := t.Fields[ir.SliceData].Type
	start := fmt.Sprintf("((global char *)%s + %[1]soffset)", name)
	switch {
	case data.Region.Space() == ir.Local:
		declaration, start = "local ulong *"+name, name
	case written:
		declaration = fmt.Sprintf("global void *%s, long %[1]soffset", name)
	default:
		declaration = fmt.Sprintf("global const void *%s, long %[1]soffset", name)
	}
	w.line("const %s %sslice = {(%s)%s, %[2]slen, %[2]slen};", w.typeName(t), name, w.typeName(data), start)
	return fmt.Sprintf("%s, long %slen", declaration, name), name + "slice"
}

// shareMemory declares the kernel's local memory, and zeroes it.
func (w *writer) shareMemory(k ir.Kernel) {
	zeroes := false
	zero := func(pointer string, elem *ir.Type, count string) {
		word, words := ir.IntOf(elem.Align, false), fmt.Sprint(count, " * ", elem.Size/elem.Align)
		w.line("%s((local %s *)%s, %s);", w.use("zero", word), scalarName(word), pointer, strings.TrimSuffix(words, " * 1"))
		zeroes = true
	}
	for _, v := range k.Shared {
		if name := w.name(v); v.Type.Size > 0 {
			w.line("local %s %s[1];", w.typeName(v.Type), name)
			zero(name, v.Type.Elem, fmt.Sprint(v.Type.Len))
		}
	}
	for _, param := range k.Params {
		if t := param.Type; t.IsSlice && t.Fields[ir.SliceData].Type.Region.Space() == ir.Local {
			zero(w.name(param), t.Fields[ir.SliceData].Type.Elem, w.name(param)+"len")
		}
	}
	if k.Guarded {
		w.line("local int words[4];")
		w.line("%s group[1] = {{record, words}};", w.use("Group", nil))
		zero("words", ir.IntOf(4, true), "2")
	}
	if zeroes {
		w.line("barrier(CLK_LOCAL_MEM_FENCE);")
	}
}

// Entry defines a function with the signature that codegen.Func describes, and returns its name.
func (f *File) Entry(fn *ir.Func) string {
	w := f.newWriter(fn)
	var params, args []string
	for _, param := range fn.Params {
		params, args = append(params, f.declare(param.Type, w.name(param))), append(args, w.name(param))
		if param.Type.Kind == ir.Bool {
			args[len(args)-1] += " != 0"
		}
	}
	result, body := f.typeName(fn.Result), f.function(fn, fn.Name)
	w.line("static inline %s %s(%s, long *panic) {", result, self, strings.Join(params, ", "))
	if w.depth++; fn.Panics() {
		w.line("long own[3] = {0};")
		w.line("const %s result = %s;", result, called(body, append(args, "own")...).text)
		w.line("if (own[0]) %s(panic, own[0], own[1], own[2]);", f.use("fail", nil))
		w.line("return result;")
	} else {
		w.line("return %s;", called(body, args...).text)
	}
	return f.define("entry", w.text.String()+"}\n")
}
