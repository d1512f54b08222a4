package array

import (
	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/kernels"
)

// Add returns x + y. Like every operation on two arrays, it broadcasts them as NumPy does. Integers wrap.
func (x *Array[T]) Add(y *Array[T]) *Array[T] { return combine[T](at("Add"), x, y, builder.add) }

// Sub returns x - y.
func (x *Array[T]) Sub(y *Array[T]) *Array[T] { return combine[T](at("Sub"), x, y, builder.sub) }

// Mul returns x · y, element by element. For the product of matrices see [MatMul].
func (x *Array[T]) Mul(y *Array[T]) *Array[T] { return combine[T](at("Mul"), x, y, builder.mul) }

// Div returns x / y. Integers truncate as in Go, and one divided by 0 gives 0.
func (x *Array[T]) Div(y *Array[T]) *Array[T] { return combine[T](at("Div"), x, y, builder.div) }

// Rem returns the remainder of x / y, which has x's sign, as Go's % and math.Mod give it. For an integer y of 0 it is 0.
func Rem[T kernels.Element](x, y *Array[T]) *Array[T] { return plain(at("Rem"), graph.Rem, x, y) }

// Neg returns -x.
func (x *Array[T]) Neg() *Array[T] { return derive[T](at("Neg"), x, builder.neg) }

// Abs returns the absolute values of real numbers. For complex ones see [Magnitude].
func (x *Array[T]) Abs() *Array[T] {
	return derive[T](at("Abs"), x, func(b builder, x node) node {
		if x.Type.IsComplex() {
			b.Refuse("the absolute value of %v has another type; use Magnitude", x.Type)
		}
		return b.apply(graph.Abs, b.numbers(x))
	})
}

// Sign returns -1, 0 or 1, or NaN for NaN.
func Sign[T kernels.Element](x *Array[T]) *Array[T] {
	return derive[T](at("Sign"), x, func(b builder, x node) node {
		zero := b.Number(x.Type, 0)
		return b.where(b.less(zero, x), b.Number(x.Type, 1), b.where(b.less(x, zero), b.Number(x.Type, -1), x))
	})
}

// Minimum returns the lesser of x and y at each position, or NaN if either is.
func (x *Array[T]) Minimum(y *Array[T]) *Array[T] {
	return combine[T](at("Minimum"), x, y, func(b builder, x, y node) node { return b.extreme(graph.Minimum, x, y) })
}

// Maximum returns the greater of x and y at each position, or NaN if either is.
func (x *Array[T]) Maximum(y *Array[T]) *Array[T] {
	return combine[T](at("Maximum"), x, y, func(b builder, x, y node) node { return b.extreme(graph.Maximum, x, y) })
}

// Clip returns x, but at least lo and at most hi.
func (x *Array[T]) Clip(lo, hi T) *Array[T] {
	return derive[T](at("Clip"), x, func(b builder, x node) node {
		return b.extreme(graph.Minimum, b.extreme(graph.Maximum, x, constant(b, lo)), constant(b, hi))
	})
}

// Convert returns x's elements as another type, as Go converts them. A float that an integer type cannot hold gives
// the nearest that it can, and NaN gives 0. A bool is 0 or 1, and any number but 0 is true. For complex to real see [Real].
func Convert[To, From Element](x *Array[From]) *Array[To] {
	return derive[To](at("Convert"), x, func(b builder, x node) node { return b.convert(x, graph.TypeOf[To]()) })
}

func combine[R, T Element](site graph.Site, x, y *Array[T], op func(b builder, x, y node) node) *Array[R] {
	return derive[R](site, x, func(b builder, x node) node { return op(b, x, b.use(y)) })
}

// plain is combine for an operation that the graph has for all of T's types.
func plain[T Element](site graph.Site, op graph.Op, x, y *Array[T]) *Array[T] {
	return combine[T](site, x, y, func(b builder, x, y node) node { return b.apply(op, x, y) })
}

// apply makes an operation whose result has the type of its operands.
func (b builder) apply(op graph.Op, operands ...node) node {
	return b.Map(op, operands[0].Type, operands...)
}

// numbers refuses bools.
func (b builder) numbers(x node) node {
	if x.Type == graph.Bool {
		b.Refuse("bool, of shape %s, has no arithmetic; use Count, And, Or, Not or Convert", graph.Describe(x.Shape))
	}
	return x
}

// ordered refuses complex numbers, and makes bools 0 and 1.
func (b builder) ordered(x node) node {
	if x.Type.IsComplex() {
		b.Refuse("%v, of shape %s, has no order; use Magnitude or Real", x.Type, graph.Describe(x.Shape))
	}
	if x.Type == graph.Bool {
		return b.convert(x, graph.Uint8)
	}
	return x
}

func (b builder) extreme(op graph.Op, x, y node) node {
	return b.convert(b.apply(op, b.ordered(x), b.ordered(y)), x.Type)
}

func (b builder) add(x, y node) node { return b.byParts(graph.Add, x, y) }
func (b builder) sub(x, y node) node { return b.byParts(graph.Sub, x, y) }

func (b builder) neg(x node) node {
	if x.Type.IsComplex() {
		return b.complex(b.neg(b.real(x)), b.neg(b.imag(x)))
	}
	return b.apply(graph.Neg, b.numbers(x))
}

func (b builder) byParts(op graph.Op, x, y node) node {
	if x.Type.IsComplex() {
		return b.complex(b.apply(op, b.real(x), b.real(y)), b.apply(op, b.imag(x), b.imag(y)))
	}
	return b.apply(op, b.numbers(x), y)
}

func (b builder) mul(x, y node) node {
	if x.Type.IsComplex() {
		return b.complexProduct(x, y, b.mul)
	}
	return b.apply(graph.Mul, b.numbers(x), y)
}

func (b builder) div(x, y node) node {
	if x.Type.IsComplex() {
		return b.complexQuotient(x, y)
	}
	return b.apply(graph.Div, b.numbers(x), y)
}

func (b builder) convert(x node, to graph.Type) node {
	switch {
	case x.Type == to:
		return x
	case to == graph.Bool:
		return b.notEqual(x, b.Whole(x.Type, 0))
	case x.Type.IsComplex() && to.IsComplex():
		return b.complex(b.convert(b.real(x), to.Part()), b.convert(b.imag(x), to.Part()))
	case x.Type.IsComplex():
		b.Refuse("%v, of shape %s, would lose its imaginary part as %v; use Real or Magnitude", x.Type, graph.Describe(x.Shape), to)
	case to.IsComplex():
		return b.complex(b.convert(x, to.Part()), b.Number(to.Part(), 0))
	}
	return b.Map(graph.Convert, to, x)
}
