package emit

import (
	"fmt"
	"go/constant"
	"go/token"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/clkit/clkit/internal/translate/ir"
)

// code is an expression in C, and how tightly it binds.
type code struct {
	text  string
	binds int
}

// C's precedence, but its bitwise operators and shifts always get parentheses.
const (
	bitwise = iota + 1
	either
	both
	comparison
	sum
	product
	prefix
	postfix
)

var precedence = map[token.Token]int{
	token.LOR: either, token.LAND: both, token.ADD: sum, token.SUB: sum, token.MUL: product, token.QUO: product, token.REM: product,
	token.EQL: comparison, token.NEQ: comparison, token.LSS: comparison, token.LEQ: comparison, token.GTR: comparison, token.GEQ: comparison,
	token.AND: bitwise, token.OR: bitwise, token.XOR: bitwise, token.SHL: bitwise, token.SHR: bitwise,
}

// within returns the text for a place that needs it to bind so tightly.
func (c code) within(binds int) string {
	if c.binds < binds {
		return "(" + c.text + ")"
	}
	return c.text
}

func infix(a code, op token.Token, b code) code {
	binds := precedence[op]
	left, right := binds, binds+1
	switch binds {
	case bitwise:
		left, right = prefix, prefix
	case comparison, either:
		left = right
	}
	if a.binds == binds && op == token.LOR {
		left = binds
	}
	return code{a.within(left) + " " + op.String() + " " + b.within(right), binds}
}

func before(op string, c code) code {
	if c.text[0] == op[0] && op[0] != '(' { // or two signs would make one token
		c.binds = 0
	}
	return code{op + c.within(prefix), prefix}
}

func cast(typeName string, c code) code { return before("("+typeName+")", c) }

func called(name string, args ...string) code {
	return code{name + "(" + strings.Join(args, ", ") + ")", postfix}
}

// vanishes reports whether a place is in something of size 0, which the code leaves out.
func vanishes(e *ir.Expr) bool {
	return e.Type.Size == 0 || (e.Op == ir.Select || e.Op == ir.Element) && vanishes(e.Args[0])
}

// value returns e in its own type. An integer narrower than an int may have been promoted, and a bool is 0 or 1.
func (w *writer) value(e *ir.Expr) code {
	if (e.Op == ir.Select || e.Op == ir.Element) && vanishes(e) {
		e = ir.ZeroOf(e.Type)
	}
	switch e.Op {
	case ir.Const:
		return literal(e)
	case ir.Zero, ir.Compose:
		if e.Type.Kind == ir.Pointer {
			return cast(w.typeName(e.Type), code{"0", postfix})
		}
		return code{"(" + w.typeName(e.Type) + ")" + w.initializer(e), postfix}
	case ir.Load:
		return w.variable(e.Var)
	case ir.Select:
		return w.member(e.Args[0], fieldNames(e.Args[0].Type)[e.Field])
	case ir.Element:
		return code{w.member(e.Args[0], "at").text + "[" + w.loose(e.Args[1]).text + "]", postfix}
	case ir.Index:
		return code{w.value(e.Args[0]).within(postfix) + "[" + w.loose(e.Args[1]).text + "]", postfix}
	case ir.Address:
		if vanishes(e.Args[0]) {
			return cast(w.typeName(e.Type), code{"8", postfix}) // it is never followed, and is not nil
		}
		address := before("&", w.value(e.Args[0]))
		if spaceOf(e) == ir.Constant { // Oclgrind cannot initialise a variable with a constant address
			return called(w.use("same", e.Type), address.text)
		}
		return address
	case ir.Convert:
		from := e.Args[0]
		if from.Type.Kind == ir.Float && e.Type.Kind == ir.Int && e.Type.Size < 4 { // as Go does, and Mesa crashes on the direct way
			return cast(w.typeName(e.Type), cast("int", w.value(from)))
		}
		return cast(w.typeName(e.Type), w.value(from))
	case ir.Unary, ir.Binary:
		return w.operation(e)
	case ir.Builtin:
		return w.builtin(e)
	}
	return w.call(e)
}

func (w *writer) member(of *ir.Expr, name string) code {
	if of.Op == ir.Index && isZero(of.Args[1]) {
		return code{w.value(of.Args[0]).within(postfix) + "->" + name, postfix}
	}
	return code{w.value(of).within(postfix) + "." + name, postfix}
}

func isZero(e *ir.Expr) bool {
	n, ok := e.Int()
	return ok && n == 0
}

// loose is value for a place where C converts to e's type, so that a small constant needs no suffix.
func (w *writer) loose(e *ir.Expr) code {
	if n, ok := e.Int(); ok && n > math.MinInt32 && n <= math.MaxInt32 {
		return code{strconv.FormatInt(n, 10), prefix}
	}
	return w.value(e)
}

func literal(e *ir.Expr) code {
	t := e.Type
	switch t.Kind {
	case ir.Bool:
		return code{strconv.FormatBool(constant.BoolVal(e.Value)), postfix}
	case ir.Float:
		x, _ := constant.Float64Val(constant.ToFloat(e.Value))
		text := strconv.FormatFloat(x, 'g', -1, 8*t.Size)
		if !strings.ContainsAny(text, ".e") {
			text += ".0"
		}
		return code{text + map[int]string{4: "f"}[t.Size], prefix}
	}
	suffix := map[string]string{"uint": "u", "long": "L", "ulong": "UL"}[scalarName(t)]
	if n, _ := e.Int(); t.Signed && t.Size >= 4 && n == math.MinInt64>>(64-8*t.Size) { // C has no negative literals
		return code{fmt.Sprint(n+1, suffix, " - 1"), sum}
	}
	return code{e.Value.ExactString() + suffix, prefix}
}

// initializer returns the braces for a struct or an array, or else the value.
func (w *writer) initializer(e *ir.Expr) string {
	switch {
	case e.Op == ir.Zero && e.Type.Kind == ir.Pointer: // not as a constant, which Clang would write as zero bits; Mesa's null has others
		return called(w.use("same", e.Type), "0").text
	case e.Op == ir.Zero && !e.Type.Refers:
		return "{0}"
	case e.Op != ir.Compose && e.Op != ir.Zero:
		return w.loose(e).text
	}
	args := e.Args
	if e.Type.Refers {
		args = append(slices.Clip(args), make([]*ir.Expr, max(e.Type.Len, len(e.Type.Fields))-len(args))...)
	}
	var parts []string
	for i, arg := range args {
		t := e.Type.Elem
		if t == nil {
			t = e.Type.Fields[i].Type
		}
		if arg == nil {
			arg = ir.ZeroOf(t)
		}
		if t.Size > 0 {
			parts = append(parts, w.initializer(arg))
		}
	}
	if len(parts) == 0 {
		return "{0}"
	}
	const perLine = 16
	for i := perLine; i < len(parts); i += perLine {
		parts[i] = "\n" + strings.Repeat(indent, w.depth+1) + parts[i]
	}
	list := "{" + strings.ReplaceAll(strings.Join(parts, ", "), " \n", "\n") + "}"
	if e.Type.Kind == ir.Array {
		return "{" + list + "}"
	}
	return list
}

// wraps reports whether e is integer arithmetic whose low bits depend only on the low bits of its operands.
func wraps(e *ir.Expr) bool {
	if e.Type.Kind != ir.Int || e.Op != ir.Unary && e.Op != ir.Binary {
		return false
	}
	return e.Op == ir.Unary || e.Token == token.ADD || e.Token == token.SUB || e.Token == token.MUL || e.Token == token.SHL && isShortShift(e)
}

func isShortShift(e *ir.Expr) bool {
	n, ok := e.Args[1].Int()
	return ok && n >= 0 && n < int64(8*e.Type.Size)
}

// unsignedName is that of the type in which t's arithmetic wraps, since C's signed overflow is undefined and it promotes what is narrow.
func unsignedName(t *ir.Type) string { return scalarName(ir.IntOf(max(t.Size, 4), false)) }

// wrapping returns an unsigned value with e's bits at its low end. One cast at the left makes C convert all the rest.
func (w *writer) wrapping(e *ir.Expr) code {
	switch {
	case !wraps(e) && scalarName(e.Type) == unsignedName(e.Type):
		return w.value(e)
	case e.Op == ir.Const && constant.Sign(e.Value) >= 0:
		return literal(&ir.Expr{Type: ir.IntOf(max(e.Type.Size, 4), false), Value: e.Value})
	case !wraps(e):
		return cast(unsignedName(e.Type), w.value(e))
	case e.Op == ir.Unary:
		return before(map[token.Token]string{token.SUB: "-", token.XOR: "~"}[e.Token], w.wrapping(e.Args[0]))
	case wraps(e.Args[1]):
		return infix(w.wrapping(e.Args[0]), e.Token, w.wrapping(e.Args[1]))
	}
	return infix(w.wrapping(e.Args[0]), e.Token, w.loose(e.Args[1]))
}

func (w *writer) operation(e *ir.Expr) code {
	t, a := e.Type, e.Args[0]
	switch {
	case wraps(e) && scalarName(t) == unsignedName(t):
		return w.wrapping(e)
	case wraps(e):
		return cast(scalarName(t), w.wrapping(e))
	case e.Op == ir.Unary:
		return before(e.Token.String(), w.value(a))
	}
	b := e.Args[1]
	n, isConstant := b.Int()
	switch e.Token {
	case token.AND_NOT:
		return infix(w.value(a), token.AND, before("~", w.value(b)))
	case token.SHL, token.SHR:
		if !isShortShift(e) {
			return w.helper(map[token.Token]string{token.SHL: "shift_left", token.SHR: "shift_right"}[e.Token], t, a, b)
		}
	case token.QUO, token.REM:
		// The least integer divided by -1 is itself in Go, and a trap in C.
		if t.Kind == ir.Int && t.Signed && (!isConstant || n == -1) {
			return w.helper(map[token.Token]string{token.QUO: "quotient", token.REM: "remainder"}[e.Token], t, a, b)
		}
	}
	return infix(w.value(a), e.Token, w.loose(b))
}
