package expr

import (
	"fmt"
	"math"
	"regexp"
)

// A typer walks an expression once, from the leaves up, and edits its text. It keeps its first error.
type typer struct {
	*Expr
	edits
	classes   []class
	indexBits int
	// The scope's default types.
	integer, float Type
	params         []Param
	err            error
}

func infer(e *Expr, classes []class, indexBits int) (*Code, error) {
	t := &typer{Expr: e, edits: newEdits(e.tokens), classes: classes, indexBits: indexBits,
		integer: e.scope.defaultInteger(), float: e.scope.defaultFloat()}
	t.callReaders()
	for _, n := range e.unparsed {
		t.withDefaultType(t.infer(n))
	}
	if e.root != nil {
		t.store(t.infer(e.root))
	}
	if t.err != nil {
		return nil, t.err
	}
	return t.write(e, t.params)
}

func (t *typer) fail(format string, args ...any) {
	if t.err == nil {
		t.err = fmt.Errorf(format, args...)
	}
}

func (t *typer) quote(n *node) string {
	return fmt.Sprintf("%.60q", t.text[t.tokens[n.first].Offset:t.tokens[n.last].End()])
}

// store is the last step, from the whole expression's value to the result.
func (t *typer) store(v value) {
	result := t.scope.Result
	switch {
	case t.scope.Predicate:
		t.test(v)
	case v.constant != nil && v.constant.bare && v.typ.isInteger() && result.isInteger():
		t.pass(v, t.integer, checked)
	case v.tooLarge != nil && result.isInteger() && result.bits() < 64:
		t.fail("%s does not fit OpenCL's %v, and so neither does the result; use a wider one, or cast to wrap it",
			v.tooLarge.text, t.integer)
	default:
		t.convert(v, result)
	}
}

func (t *typer) infer(n *node) value {
	if n.constant != nil {
		return t.weak(n)
	}
	operands := make([]value, len(n.operands))
	for k, o := range n.operands {
		operands[k] = t.infer(o)
	}
	switch n.form {
	case leaf:
		return t.leaf(n)
	case group:
		return t.derive(n, operands[0], func(v value) value { return v })
	case prefix:
		return t.prefix(n, operands)
	case binary:
		return t.binary(n, operands[0], operands[1])
	case conditional:
		t.test(operands[0])
		return t.arithmetic(n, operands[1], operands[2])
	case cast:
		return t.explicit(n, n.typeName, operands)
	case call:
		return t.call(n, operands)
	case subscript:
		return t.subscript(n, operands[0])
	case member:
		if v := t.withDefaultType(operands[0]); v.lane != Unknown {
			return typedAs(n, typeName{v.lane, !oneLane.MatchString(n.op)})
		}
		return typed(n, Unknown)
	}
	return t.unknown(n, operands...)
}

var oneLane = regexp.MustCompile(`^([xyzwrgba]|[sS][[:xdigit:]])$`)

func typedAs(n *node, name typeName) value {
	if !name.vector {
		return typed(n, name.element)
	}
	v := typed(n, Unknown)
	v.lane = name.element
	return v
}

func (t *typer) leaf(n *node) value {
	if variable, ok := t.scope.Variables[n.op]; ok {
		v := typed(n, variable.Type)
		if v.scalar = variable.Kind == Sized; variable.Kind == Index {
			v.negative, v.bound = false, math.Ldexp(1, t.indexBits)-1
		}
		return v
	}
	l := parseLiteral(n.op)
	if l.typ == Unknown {
		return typed(n, Unknown)
	}
	if t.available(l.typ) != l.typ {
		t.cast(n, Float) // as the compiler should, but need not where it chooses an overload
	}
	v := value{node: n, typ: t.available(l.typ), narrow: t.available(l.typ), fromData: l.sized, literalsOnly: true, size: l.class(true).size()}
	v.negative, v.bound = l.float64() < 0, math.Abs(l.float64())
	return v
}

// weak is the value of a constant. Its type is the one that it takes if nothing else has a say.
func (t *typer) weak(n *node) value {
	c := t.classes[n.constant.index]
	v := value{node: n, typ: t.float, narrow: t.float, scalar: true, constant: n.constant, size: c.size()}
	if !n.constant.float {
		t.typeWeakInteger(&v, c)
	}
	if t.scope.Float64 {
		v.size = sizeOf(c.least) // the class has no digits
	}
	return v
}

// pass puts a parameter of type to in the place of a constant.
func (t *typer) pass(v value, to Type, r role) value {
	v.typ = t.available(to)
	t.replace(v.node, t.declare(Param{Type: v.typ, constant: v.constant, role: r}))
	v.constant = nil
	return v
}

// assign gives a weak value a type. A float may come out wider, if it holds a literal of type double.
func (t *typer) assign(v value, to Type) value {
	switch {
	case v.withType != nil:
		return v.withType(to)
	case v.constant == nil:
		return v
	case v.typ.isFloat():
		return t.passFloat(v, to, v.constant.doubles, checked)
	}
	return t.pass(v, to, converted)
}

// coerce makes a value's type to, with a cast if need be.
func (t *typer) coerce(v value, to Type) value {
	if v.constant != nil && v.typ.isFloat() {
		return t.passFloat(v, to, false, checked)
	}
	if v = t.assign(v, to); v.typ != t.available(to) {
		v.typ = t.available(to)
		t.cast(v.node, v.typ)
	}
	return v
}

// withDefaultType gives a value the type that it would have if each scalar had the default type.
func (t *typer) withDefaultType(v value) value {
	if v.typ == Unknown {
		return v
	}
	if v.pending() {
		v = t.assign(v, v.typ)
	}
	return t.coerce(v, v.narrow)
}

// unknown is the fallback for a form that has no rule, or an operand that has no type.
func (t *typer) unknown(n *node, operands ...value) value {
	result := typed(n, Unknown)
	for _, v := range operands {
		if v.constant != nil && v.typ.isUnsigned() && n.form != call && t.classes[v.constant.index].fits(v.typ.signed()) {
			v.typ, v.narrow = v.typ.signed(), v.typ.signed() // an unsigned one would take the sign from what it meets
		}
		if v = t.withDefaultType(v); n.form != call && n.form != other && v.lane != Unknown {
			result.lane = v.lane
		}
	}
	return result
}

// derive returns the value of n, which apply derives from its one operand once that has a type.
func (t *typer) derive(n *node, v value, apply func(value) value) value {
	if v.withType != nil {
		return t.deferred(n, func(to Type) value { return t.derive(n, v.withType(to), apply) })
	}
	v = apply(v)
	v.node = n
	return v
}

// test readies a value that is only compared with 0.
func (t *typer) test(v value) value {
	if v.constant != nil {
		return t.pass(v, Int, tested)
	}
	return t.assign(v, Double)
}

func (t *typer) prefix(n *node, operands []value) value {
	if n.op == "sizeof" {
		for _, v := range operands {
			if t.withDefaultType(v); t.edits[v.node.first].before != "" {
				t.wrap(v.node, "(", ")") // or a cast would be the operand
			}
		}
		return typed(n, ULong)
	}
	switch v := operands[0]; {
	case n.op == "!":
		return truth(n, t.test(v))
	case v.typ.isInteger() && (n.op == "+" || n.op == "-" || n.op == "~"):
		return t.integerPrefix(n, v)
	case v.typ.isFloat() && (n.op == "+" || n.op == "-"):
		return t.derive(n, v, func(v value) value { return v })
	}
	return t.unknown(n, operands...)
}

func (t *typer) binary(n *node, a, b value) value {
	switch {
	case n.op == ",":
		t.withDefaultType(a)
		if b.constant != nil {
			b = t.assign(b, b.typ)
		}
		return t.derive(n, b, func(v value) value { return v })
	case n.op == "&&" || n.op == "||":
		return truth(n, t.test(a), t.test(b))
	case isComparison(n.op):
		return t.compare(n, a, b)
	case (n.op == "<<" || n.op == ">>") && a.typ.isInteger() && b.typ.isInteger():
		return t.shift(n, a, b)
	}
	return t.arithmetic(n, a, b)
}

// arithmetic types an operation that converts both operands to one type, as ?: does too.
func (t *typer) arithmetic(n *node, a, b value) value {
	switch commonType := common(a.typ, b.typ); {
	case commonType.isInteger():
		return t.integerArithmetic(n, a, b)
	case commonType.isFloat():
		return t.floatArithmetic(n, a, b)
	}
	return t.unknown(n, a, b)
}

// convert readies a value that C is about to convert to another type.
func (t *typer) convert(v value, to Type) value {
	switch {
	case to == Unknown:
		return t.withDefaultType(v)
	case v.typ.isInteger() && to.isFloat():
		t.needSign(v)
		return t.assign(v, to)
	case v.typ.isInteger():
		return t.assign(v, to)
	case to.isFloat():
		return t.assign(v, to)
	}
	v = t.assign(v, Double)
	t.needPrecision(v, to.bits() > 16)
	return v
}

// explicit types a cast, or a list of a vector's elements.
func (t *typer) explicit(n *node, name typeName, operands []value) value {
	result := typedAs(n, name)
	for _, v := range operands {
		v = t.convert(v, name.element)
		result.scalar, result.literalsOnly = v.scalar, v.literalsOnly
		if result.typ.isInteger() && v.typ.isInteger() && v.fitsIn(result.typ) {
			result.negative, result.size = v.negative, v.size
		}
	}
	return result
}
