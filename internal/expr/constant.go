package expr

import (
	"math"
	"math/big"
)

// A constant is a part of an expression that has only weak scalars, unsized
// literals and operators. The host computes it, with integers that never overflow.
type constant struct {
	index int // in Expr.constants
	text  string
	// bare is set for a scalar on its own.
	bare bool
	folding
}

// folding says how the host computes a node. The zero value is for one that it cannot.
type folding struct {
	compute func(scalars []any) number
	float   bool
	// What it is made of: weak scalars, float64 ones among them, and literals of type double.
	scalars, floatScalars, doubles bool
}

// fold sets the folding of n and of all below it.
func (e *Expr) fold(n *node) {
	var f folding
	foldable := true
	for _, o := range n.operands {
		e.fold(o)
		foldable = foldable && o.folding.compute != nil
		f.float, f.doubles = f.float || o.folding.float, f.doubles || o.folding.doubles
		f.scalars, f.floatScalars = f.scalars || o.folding.scalars, f.floatScalars || o.folding.floatScalars
	}
	if !foldable {
		return
	}
	operand := func(k int, scalars []any) number { return n.operands[k].folding.compute(scalars) }
	switch arithmetic := n.op == "+" || n.op == "-" || n.op == "*" || n.op == "/"; {
	case n.form == leaf:
		f = e.foldLeaf(n.op)
	case n.form == group || n.form == prefix && n.op == "+":
		f = n.operands[0].folding
	case n.form == prefix && (n.op == "-" || n.op == "!" || n.op == "~" && !f.float):
		f.float = f.float && n.op == "-"
		f.compute = func(s []any) number { return computePrefix(n.op, operand(0, s)) }
	case n.form == binary && (isComparison(n.op) || n.op == "&&" || n.op == "||"):
		f.float = false
		f.compute = func(s []any) number { return truthOf(computeTruth(n.op, operand(0, s), operand(1, s))) }
	case n.form == binary && f.float && arithmetic:
		f.compute = func(s []any) number {
			return number{real: computeFloat(n.op, operand(0, s).float64(), operand(1, s).float64())}
		}
	case n.form == binary && !f.float && n.op != ",":
		f.compute = func(s []any) number {
			return number{whole: computeInteger(n.op, operand(0, s).whole, operand(1, s).whole)}
		}
	case n.form == conditional:
		f.float = n.operands[1].folding.float || n.operands[2].folding.float
		f.compute = func(s []any) number {
			chosen := 2
			if operand(0, s).isTrue() {
				chosen = 1
			}
			if f.float {
				return number{real: operand(chosen, s).float64()}
			}
			return operand(chosen, s)
		}
	}
	n.folding = f
}

func (e *Expr) foldLeaf(text string) folding {
	v, named := e.scope.Variables[text]
	switch l := parseLiteral(text); {
	case named && v.Kind == Weak && v.Type.isFloat():
		compute := func(scalars []any) number { return number{real: scalars[v.Position].(float64)} }
		return folding{compute: compute, float: true, scalars: true, floatScalars: true}
	case named && v.Kind == Weak:
		compute := func(scalars []any) number { return number{whole: big.NewInt(int64(scalars[v.Position].(int)))} }
		return folding{compute: compute, scalars: true}
	case !named && l.typ != Unknown && !l.sized:
		return folding{compute: func([]any) number { return l.number }, float: l.typ.isFloat(), doubles: l.typ == Double}
	}
	return folding{}
}

// findConstants marks the largest parts of n that the host computes. Those of one text share a constant.
func (e *Expr) findConstants(n *node, known map[string]*constant) {
	if n.folding.compute == nil || !n.folding.scalars {
		for _, o := range n.operands {
			e.findConstants(o, known)
		}
		return
	}
	inner := n
	for inner.form == group {
		inner = inner.operands[0]
	}
	text := e.text[e.tokens[inner.first].Offset:e.tokens[inner.last].End()]
	if known[text] == nil {
		known[text] = &constant{len(e.constants), text, inner.form == leaf, n.folding}
		e.constants = append(e.constants, known[text])
	}
	n.constant = known[text]
}

func computePrefix(op string, a number) number {
	switch {
	case op == "!":
		return truthOf(!a.isTrue())
	case op == "~":
		return number{whole: new(big.Int).Not(a.whole)}
	case a.whole != nil:
		return number{whole: new(big.Int).Neg(a.whole)}
	}
	return number{real: -a.real}
}

func computeTruth(op string, a, b number) bool {
	switch {
	case op == "&&":
		return a.isTrue() && b.isTrue()
	case op == "||":
		return a.isTrue() || b.isTrue()
	case math.IsNaN(a.real) || math.IsNaN(b.real):
		return op == "!="
	}
	return holdsFor(op, a.exactly().Cmp(b.exactly()))
}

func computeFloat(op string, a, b float64) float64 {
	switch op {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	}
	return a / b
}

var integerOperations = map[string]func(z, a, b *big.Int) *big.Int{
	"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "/": (*big.Int).Quo, "%": (*big.Int).Rem,
	"&": (*big.Int).And, "|": (*big.Int).Or, "^": (*big.Int).Xor,
	"<<": func(z, a, b *big.Int) *big.Int { return z.Lsh(a, shiftCount(b)) },
	">>": func(z, a, b *big.Int) *big.Int { return z.Rsh(a, shiftCount(b)) },
}

func computeInteger(op string, a, b *big.Int) *big.Int {
	if b.Sign() == 0 && (op == "/" || op == "%") {
		return zero // undefined in C, and no error, as it may lie in a branch that is not taken
	}
	return integerOperations[op](new(big.Int), a, b)
}

// shiftCount takes a count that no shift can mean modulo 64, as OpenCL does.
func shiftCount(n *big.Int) uint {
	count := uint(number{whole: n}.as(UChar).(uint8))
	if !UChar.holds(n) {
		return count % 64
	}
	return count
}
