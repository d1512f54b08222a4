package algo

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"sync"

	"github.com/clkit/clkit/internal/codegen"
)

// An Op is an associative operator on a and b.
type Op struct {
	Type     codegen.Scalar // of its results in memory
	Expr     string
	Identity Value
	// Lanewise is set if the operator is commutative, its text also suits vectors, and its identity is known to be one.
	Lanewise bool
}

// Addition is the text of [Add].
const Addition = "a + b"

// Add returns addition.
func Add(t codegen.Scalar) Op { return Op{t, Addition, make(Value, t.Computed().Size), true} }

// Extreme returns the operator that keeps the greater or the lesser value. A NaN wins, and -0 is less than +0.
func Extreme(t codegen.Scalar, greatest bool) Op {
	op := Op{t, "min(a, b)", Limit(t, !greatest), true}
	switch {
	case t.Float && greatest:
		op.Expr = "(a != a) | (a > b) | ((a == b) & signbit(b)) ? a : b"
	case t.Float:
		op.Expr = "(a != a) | (a < b) | ((a == b) & signbit(a)) ? a : b"
	case greatest:
		op.Expr = "max(a, b)"
	}
	return op
}

// BuiltinOps lists the operators whose programs hold no text of a caller's.
func BuiltinOps(t codegen.Scalar) []Op { return []Op{Add(t), Extreme(t, false), Extreme(t, true)} }

// Operator checks a caller's operator and settles its types.
func (c *Call) Operator(t codegen.Scalar, text string, identity Value) Op {
	if f := operatorFunc(text); f != nil {
		if err := f.CheckOperator(); err != nil || f.Result != t {
			c.Fail(Invalid("%v", cmp.Or(err, fmt.Errorf("%s is for another type", f.Name))))
		}
		c.Fail(f.Supported(c.Device))
		return Op{t, text, identity, false}
	}
	op := Add(t)
	if text != Addition {
		if op = Extreme(t, false); text != op.Expr {
			op = Extreme(t, true)
		}
	}
	if text == op.Expr && bytes.Equal(identity, op.Identity) {
		return op
	}
	a, b := Argument{Name: "a", Buffer: Buffer{Type: t}}, Argument{Name: "b", Buffer: Buffer{Type: t}}
	return Op{t, c.Expression(codegen.InOperator, text, t, 0, a, b).Text, identity, false}
}

// operatorFuncs maps texts to Go functions, since kernels.Op is released with nothing else to hold one.
// A program has as many as it was compiled with.
var operatorFuncs sync.Map

// OperatorText returns the text that stands for a Go function as an operator. It is empty for nil.
func OperatorText(f *codegen.Func) string {
	if f == nil {
		return ""
	}
	text := f.ID + "(a, b, 0)"
	operatorFuncs.LoadOrStore(text, f)
	return text
}

func operatorFunc(text string) *codegen.Func {
	if !strings.HasPrefix(text, "clkit_go") { // which spares the usual call a lookup
		return nil
	}
	stored, _ := operatorFuncs.Load(text)
	f, _ := stored.(*codegen.Func)
	return f
}
