package array

import (
	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/kernels"
)

// Equal returns x == y. As in Go, NaN equals nothing.
func (x *Array[T]) Equal(y *Array[T]) *Array[bool] {
	return combine[bool](at("Equal"), x, y, builder.equal)
}

// NotEqual returns x != y.
func (x *Array[T]) NotEqual(y *Array[T]) *Array[bool] {
	return combine[bool](at("NotEqual"), x, y, builder.notEqual)
}

// Less returns x < y. False is less than true, and complex numbers have no order.
func (x *Array[T]) Less(y *Array[T]) *Array[bool] {
	return combine[bool](at("Less"), x, y, builder.less)
}

// LessEqual returns x <= y.
func (x *Array[T]) LessEqual(y *Array[T]) *Array[bool] {
	return combine[bool](at("LessEqual"), x, y, builder.lessEqual)
}

// Greater returns x > y.
func (x *Array[T]) Greater(y *Array[T]) *Array[bool] {
	return combine[bool](at("Greater"), x, y, func(b builder, x, y node) node { return b.less(y, x) })
}

// GreaterEqual returns x >= y.
func (x *Array[T]) GreaterEqual(y *Array[T]) *Array[bool] {
	return combine[bool](at("GreaterEqual"), x, y, func(b builder, x, y node) node { return b.lessEqual(y, x) })
}

// Where returns yes where the condition is true, and elsewhere no. All three are broadcast.
func Where[T Element](condition *Array[bool], yes, no *Array[T]) *Array[T] {
	return derive[T](at("Where"), condition, func(b builder, condition node) node { return b.where(condition, b.use(yes), b.use(no)) })
}

// And returns x && y, or for integers x & y.
func And[T Bitwise](x, y *Array[T]) *Array[T] { return bitwise(at("And"), graph.And, x, y) }

// Or returns x || y, or for integers x | y.
func Or[T Bitwise](x, y *Array[T]) *Array[T] { return bitwise(at("Or"), graph.Or, x, y) }

// Xor returns x != y, or for integers x ^ y.
func Xor[T Bitwise](x, y *Array[T]) *Array[T] { return bitwise(at("Xor"), graph.Xor, x, y) }

// Not returns !x, or for integers ^x.
func Not[T Bitwise](x *Array[T]) *Array[T] {
	return derive[T](at("Not"), x, func(b builder, x node) node { return b.apply(graph.Not, b.integers(x)) })
}

// ShiftLeft returns x << n. As in Go, n may exceed the width. A negative n counts as very large.
func ShiftLeft[T kernels.IntegerElement](x, n *Array[T]) *Array[T] {
	return bitwise(at("ShiftLeft"), graph.ShiftLeft, x, n)
}

// ShiftRight returns x >> n, with the same rules for n.
func ShiftRight[T kernels.IntegerElement](x, n *Array[T]) *Array[T] {
	return bitwise(at("ShiftRight"), graph.ShiftRight, x, n)
}

func bitwise[T Element](site graph.Site, op graph.Op, x, y *Array[T]) *Array[T] {
	return combine[T](site, x, y, func(b builder, x, y node) node { return b.apply(op, b.integers(x), y) })
}

// integers refuses halves, which pass for integers in a constraint.
func (b builder) integers(x node) node {
	if x.Type == graph.Half {
		b.Refuse("compute.Half, of shape %s, is no integer; use Convert", graph.Describe(x.Shape))
	}
	return x
}

func (b builder) where(condition, yes, no node) node {
	return b.Map(graph.Where, yes.Type, condition, yes, no)
}

func (b builder) less(x, y node) node {
	return b.Map(graph.Less, graph.Bool, b.ordered(x), b.ordered(y))
}

func (b builder) lessEqual(x, y node) node {
	return b.Map(graph.LessEqual, graph.Bool, b.ordered(x), b.ordered(y))
}

func (b builder) equal(x, y node) node    { return b.compareParts(graph.Equal, graph.And, x, y) }
func (b builder) notEqual(x, y node) node { return b.compareParts(graph.NotEqual, graph.Or, x, y) }

func (b builder) compareParts(compare, combine graph.Op, x, y node) node {
	if x.Type.IsComplex() {
		return b.apply(combine, b.Map(compare, graph.Bool, b.real(x), b.real(y)), b.Map(compare, graph.Bool, b.imag(x), b.imag(y)))
	}
	return b.Map(compare, graph.Bool, x, y)
}
