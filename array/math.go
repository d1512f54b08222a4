package array

import (
	"math"

	"github.com/clkit/clkit/array/internal/graph"
)

// Exp returns eˣ.
func Exp[T Inexact](x *Array[T]) *Array[T] {
	return eitherFunction(at("Exp"), "exp", builder.complexExp, x)
}

// Log returns the natural logarithm.
func Log[T Inexact](x *Array[T]) *Array[T] {
	return eitherFunction(at("Log"), "log", builder.complexLog, x)
}

// Sqrt returns the square root.
func Sqrt[T Inexact](x *Array[T]) *Array[T] {
	return eitherFunction(at("Sqrt"), "sqrt", builder.complexSqrt, x)
}

// Expm1 returns eˣ - 1, accurately for small x.
func Expm1[T Float](x *Array[T]) *Array[T] { return function(at("Expm1"), "expm1", x) }

// Exp2 returns 2ˣ.
func Exp2[T Float](x *Array[T]) *Array[T] { return function(at("Exp2"), "exp2", x) }

// Log1p returns the logarithm of 1 + x, accurately for small x.
func Log1p[T Float](x *Array[T]) *Array[T] { return function(at("Log1p"), "log1p", x) }

// Log2 returns the binary logarithm.
func Log2[T Float](x *Array[T]) *Array[T] { return function(at("Log2"), "log2", x) }

// Log10 returns the decimal logarithm.
func Log10[T Float](x *Array[T]) *Array[T] { return function(at("Log10"), "log10", x) }

// Sin returns the sine of radians.
func Sin[T Float](x *Array[T]) *Array[T] { return function(at("Sin"), "sin", x) }

// Cos returns the cosine of radians.
func Cos[T Float](x *Array[T]) *Array[T] { return function(at("Cos"), "cos", x) }

// Tan returns the tangent of radians.
func Tan[T Float](x *Array[T]) *Array[T] { return function(at("Tan"), "tan", x) }

// Asin returns the arcsine.
func Asin[T Float](x *Array[T]) *Array[T] { return function(at("Asin"), "asin", x) }

// Acos returns the arccosine.
func Acos[T Float](x *Array[T]) *Array[T] { return function(at("Acos"), "acos", x) }

// Atan returns the arctangent.
func Atan[T Float](x *Array[T]) *Array[T] { return function(at("Atan"), "atan", x) }

// Sinh returns the hyperbolic sine.
func Sinh[T Float](x *Array[T]) *Array[T] { return function(at("Sinh"), "sinh", x) }

// Cosh returns the hyperbolic cosine.
func Cosh[T Float](x *Array[T]) *Array[T] { return function(at("Cosh"), "cosh", x) }

// Tanh returns the hyperbolic tangent.
func Tanh[T Float](x *Array[T]) *Array[T] { return function(at("Tanh"), "tanh", x) }

// Asinh returns the inverse of [Sinh].
func Asinh[T Float](x *Array[T]) *Array[T] { return function(at("Asinh"), "asinh", x) }

// Acosh returns the inverse of [Cosh].
func Acosh[T Float](x *Array[T]) *Array[T] { return function(at("Acosh"), "acosh", x) }

// Atanh returns the inverse of [Tanh].
func Atanh[T Float](x *Array[T]) *Array[T] { return function(at("Atanh"), "atanh", x) }

// Erf returns the error function.
func Erf[T Float](x *Array[T]) *Array[T] { return function(at("Erf"), "erf", x) }

// Floor returns x rounded down.
func Floor[T Float](x *Array[T]) *Array[T] { return function(at("Floor"), "floor", x) }

// Ceil returns x rounded up.
func Ceil[T Float](x *Array[T]) *Array[T] { return function(at("Ceil"), "ceil", x) }

// Trunc returns x rounded towards zero.
func Trunc[T Float](x *Array[T]) *Array[T] { return function(at("Trunc"), "trunc", x) }

// RoundToEven returns the nearest integer, and of two the even one, as NumPy's round does.
func RoundToEven[T Float](x *Array[T]) *Array[T] { return function(at("RoundToEven"), "rint", x) }

// Pow returns x to the power y.
func Pow[T Float](x, y *Array[T]) *Array[T] { return plain(at("Pow"), "pow", x, y) }

// Atan2 returns the angle of the point (x, y).
func Atan2[T Float](y, x *Array[T]) *Array[T] { return plain(at("Atan2"), "atan2", y, x) }

// Hypot returns the distance of the point (x, y) from the origin.
func Hypot[T Float](x, y *Array[T]) *Array[T] { return plain(at("Hypot"), "hypot", x, y) }

// Copysign returns x with the sign of y.
func Copysign[T Float](x, y *Array[T]) *Array[T] { return plain(at("Copysign"), "copysign", x, y) }

// LogAddExp returns the logarithm of eˣ + eʸ, without overflow.
func LogAddExp[T Float](x, y *Array[T]) *Array[T] {
	return combine[T](at("LogAddExp"), x, y, func(b builder, first, second node) node {
		t := first.Type.Computed()
		x, y := b.convert(first, t), b.convert(second, t)
		gap := b.where(b.equal(x, y), b.Number(t, 0), b.apply(graph.Abs, b.sub(x, y))) // equal infinities have none
		return b.convert(b.add(b.apply(graph.Maximum, x, y), b.apply("log1p", b.apply("exp", b.neg(gap)))), first.Type)
	})
}

// Signbit returns whether x is negative or -0.
func Signbit[T Float](x *Array[T]) *Array[bool] {
	return derive[bool](at("Signbit"), x, func(b builder, x node) node { return b.Map("signbit", graph.Bool, x) })
}

// IsNaN returns whether x, or a part of it, is NaN.
func IsNaN[T Inexact](x *Array[T]) *Array[bool] { return derive[bool](at("IsNaN"), x, builder.isNaN) }

// IsInf returns whether x, or a part of it, is infinite.
func IsInf[T Inexact](x *Array[T]) *Array[bool] { return derive[bool](at("IsInf"), x, builder.isInf) }

// IsFinite returns whether x is neither NaN nor infinite.
func IsFinite[T Inexact](x *Array[T]) *Array[bool] {
	return derive[bool](at("IsFinite"), x, func(b builder, x node) node {
		return b.apply(graph.Not, b.apply(graph.Or, b.isNaN(x), b.isInf(x)))
	})
}

func (b builder) isNaN(x node) node { return b.notEqual(x, x) }

func (b builder) isInf(x node) node {
	if x.Type.IsComplex() {
		return b.apply(graph.Or, b.isInf(b.real(x)), b.isInf(b.imag(x)))
	}
	return b.equal(b.apply(graph.Abs, x), b.Number(x.Type, math.Inf(1)))
}

// function applies one of OpenCL C's.
func function[T Element](site graph.Site, name graph.Op, x *Array[T]) *Array[T] {
	return eitherFunction(site, name, nil, x)
}

func eitherFunction[T Element](site graph.Site, name graph.Op, ofComplex func(builder, node) node, x *Array[T]) *Array[T] {
	return derive[T](site, x, func(b builder, x node) node {
		if x.Type.IsComplex() {
			return ofComplex(b, x)
		}
		return b.apply(name, x)
	})
}
