package emit

import (
	"fmt"
	"go/constant"
	"go/token"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/translate/ir"
)

const indent = "    "

// A writer writes one function.
type writer struct {
	*File
	fn    *ir.Func
	text  strings.Builder
	depth int

	locals, labelNames names
	vars               map[*ir.Var]string
	temporaries        int
	labels             map[*ir.Label]string // those that a goto names
	loop               *ir.Stmt             // the innermost
	hasContinue        bool                 // C's continue reaches its Post
	escape             *ir.Label            // where a panic leads, if not out of the function
	at                 ir.Site
}

func (f *File) newWriter(fn *ir.Func) *writer {
	return &writer{File: f, fn: fn, locals: names{}, labelNames: names{}, vars: map[*ir.Var]string{}, labels: map[*ir.Label]string{}}
}

func (w *writer) line(format string, args ...any) {
	fmt.Fprintf(&w.text, "%s%s\n", strings.Repeat(indent, min(w.depth, 32)), fmt.Sprintf(format, args...))
}

func (w *writer) variable(v *ir.Var) code {
	switch v.Space {
	case ir.Constant:
		if w.tables[v] == "" {
			w.tables[v] = w.define(v.Name, fmt.Sprintf("constant %s = %s;\n", w.declare(v.Type, self), w.newWriter(nil).initializer(v.Init)))
		}
		return code{w.tables[v], postfix}
	case ir.Local:
		return code{"*" + w.name(v), prefix}
	}
	return code{w.name(v), postfix}
}

func (w *writer) name(v *ir.Var) string {
	switch {
	case w.vars[v] != "":
	case v.Space == ir.Local:
		w.vars[v] = fmt.Sprint("memory", slices.Index(w.fn.Shared, v)+1)
	case v.Name == "":
		w.temporaries++
		w.vars[v] = fmt.Sprint("t", w.temporaries)
	default:
		w.vars[v] = w.locals.local(v.Name)
	}
	return w.vars[v]
}

func (w *writer) label(l *ir.Label) string {
	if w.labels[l] == "" {
		w.labels[l] = w.labelNames.local(l.Name)
	}
	return w.labels[l]
}

// land writes a label if a goto has named it.
func (w *writer) land(l *ir.Label) {
	if name := w.labels[l]; name != "" {
		w.line("%s:;", name)
	}
}

func (w *writer) nested(list []*ir.Stmt) {
	w.depth++
	w.stmts(list)
	w.depth--
}

func (w *writer) stmts(list []*ir.Stmt) {
	for i := 0; i < len(list); i++ {
		if s := list[i]; i+1 < len(list) && startsLoop(s, list[i+1]) && !ir.Any(list[i+2:], func(later *ir.Stmt) bool {
			return later.Uses(func(e *ir.Expr) bool { return e.Var == s.Var })
		}) {
			i++
			w.forLoop(w.simple(s), list[i])
		} else {
			w.stmt(s)
		}
	}
}

func startsLoop(s, next *ir.Stmt) bool {
	return s.Action == ir.Declare && isSimple(s) && next.Action == ir.Loop && len(next.Post) == 1 && next.Post[0].Assigned() == s.Var
}

// isSimple reports whether s is one expression or declaration in C.
func isSimple(s *ir.Stmt) bool {
	isAssignment := s.Action == ir.Declare && s.Var.Type.Size > 0 || s.Action == ir.Assign && !vanishes(s.To)
	return isAssignment && (s.Callee() == nil || !s.Callee().Panics())
}

// simple returns a declaration, an assignment or a call.
func (w *writer) simple(s *ir.Stmt) string {
	switch x := s.X; {
	case s.Action == ir.Declare:
		return w.declare(s.Var.Type, w.name(s.Var)) + " = " + w.initializer(x)
	case s.Action == ir.Do:
		return w.value(x).text
	case x.Op != ir.Binary || !x.Args[0].Equal(s.To) || precedence[x.Token] < sum:
	case x.Type.Kind == ir.Float:
		return fmt.Sprintf("%s %v= %s", w.value(s.To).text, x.Token, w.value(x.Args[1]).text)
	case wraps(x):
		return fmt.Sprintf("%s %v= %s", w.value(s.To).text, x.Token, w.wrapping(x.Args[1]).text)
	}
	return w.value(s.To).text + " = " + w.loose(s.X).text
}

func (w *writer) stmt(s *ir.Stmt) {
	switch w.at = s.Site; s.Action {
	case ir.Declare, ir.Assign, ir.Do:
		if s.Action == ir.Declare && s.Var.Type.Size == 0 || s.Action == ir.Assign && vanishes(s.To) {
			return
		}
		// After a call with barriers all work-items go on together, and guards do the rest.
		if w.line("%s;", w.simple(s)); s.Callee() != nil && s.Callee().Panics() && !s.Syncs() {
			w.line("if (panic[0]) %s", w.leave())
		}
	case ir.Check:
		w.check(s)
	case ir.If:
		w.ifStmt(s)
	case ir.Loop:
		w.forLoop("", s)
	case ir.Block:
		w.stmts(s.Body)
		w.land(s.Label)
	case ir.Jump:
		w.line("%s", w.jump(s.Label))
	case ir.Mark:
		w.line("%s:;", w.label(s.Label))
	case ir.Return:
		w.line("%s", w.returning(s.X))
	case ir.Barrier:
		if w.fn.Guarded {
			w.line("%s(group, panic);", w.use("sync", nil))
		} else {
			w.line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);")
		}
	case ir.Guard:
		w.escape = &ir.Label{Name: "resume"}
		w.line("if (!panic[0]) {")
		w.nested(s.Body)
		w.line("}")
		w.land(w.escape)
		w.escape = nil
	}
}

func (w *writer) returning(value *ir.Expr) string {
	if value == nil || value.Type.Size == 0 {
		return "return;"
	}
	return "return " + w.loose(value).text + ";"
}

// leave returns the statement that follows a panic.
func (w *writer) leave() string {
	if w.escape != nil {
		return w.jump(w.escape)
	}
	return w.returning(ir.ZeroOf(w.fn.Result))
}

func (w *writer) jump(to *ir.Label) string {
	switch {
	case w.loop != nil && to == w.loop.Label:
		return "break;"
	case w.loop != nil && to == w.loop.Next && w.hasContinue:
		return "continue;"
	}
	return "goto " + w.label(to) + ";"
}

func (w *writer) check(s *ir.Stmt) {
	if s.Needless() {
		return
	}
	values := w.values(s.Values)
	var bad code
	switch s.Test {
	case ir.Below, ir.AtMost:
		bad = infix(w.wrapping(s.Values[0].To(ir.IntType)), map[ir.Test]token.Token{ir.Below: token.GEQ, ir.AtMost: token.GTR}[s.Test], w.loose(s.Values[1]))
	case ir.NonZero:
		bad = before("!", w.value(s.Values[0]))
	case ir.NotNil:
		bad, values = before("!", w.value(s.Values[0])), nil
	case ir.NonNegative:
		bad = infix(w.value(s.Values[0]), token.LSS, code{"0", postfix})
	}
	fail := fmt.Sprintf("{ %s(panic, %d, %s); %s }", w.use("fail", nil), w.site(s.Site), strings.Join(append(values, "0", "0")[:2], ", "), w.leave())
	if s.Test == ir.Never {
		w.line("%s", fail)
	} else {
		w.line("if (%s) %s", bad.text, fail)
	}
}

func (w *writer) ifStmt(s *ir.Stmt) {
	if s.X.Op == ir.Const && constant.BoolVal(s.X.Value) {
		w.stmts(s.Body)
		return
	}
	head := "if"
	for ; ; s, head = s.Else[0], "} else if" {
		w.line("%s (%s) {", head, w.value(s.X).text)
		if w.nested(s.Body); len(s.Else) != 1 || s.Else[0].Action != ir.If {
			break
		}
	}
	if len(s.Else) > 0 {
		w.line("} else {")
		w.nested(s.Else)
	}
	w.line("}")
}

func (w *writer) forLoop(init string, s *ir.Stmt) {
	outer, hadContinue := w.loop, w.hasContinue
	w.loop, w.hasContinue = s, len(s.Post) == 0 || len(s.Post) == 1 && s.Post[0].Action == ir.Assign && isSimple(s.Post[0])
	var condition, post string
	if s.X != nil {
		condition = " " + w.value(s.X).text
	}
	if w.hasContinue && s.Counts {
		post = " " + w.value(s.Post[0].To).text + "++"
	} else if w.hasContinue && len(s.Post) > 0 {
		post = " " + w.simple(s.Post[0])
	}
	if s.Rare {
		w.line("#pragma nounroll")
	}
	w.line("for (%s;%s;%s) {", init, condition, post)
	if w.nested(s.Body); !w.hasContinue {
		w.depth++
		w.land(s.Next)
		w.stmts(s.Post)
		w.depth--
	} else if w.labels[s.Next] != "" {
		w.line("%s%s:;", indent, w.labels[s.Next])
	}
	w.line("}")
	w.loop, w.hasContinue = outer, hadContinue
	w.land(s.Label)
}
