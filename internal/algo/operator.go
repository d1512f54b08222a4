package algo

import (
	"bytes"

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
