package array

import (
	"math"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/kernels"
)

// Complex returns re + i·im, as in Complex[complex64](re, im).
func Complex[C kernels.ComplexElement, F kernels.FloatElement](re, im *Array[F]) *Array[C] {
	return combine[C](at("Complex"), re, im, func(b builder, re, im node) node { return b.convert(b.complex(re, im), graph.TypeOf[C]()) })
}

// Real returns the real parts, as in Real[float32](z).
func Real[F kernels.FloatElement, C kernels.ComplexElement](z *Array[C]) *Array[F] {
	return toFloats[F](at("Real"), z, builder.real)
}

// Imag returns the imaginary parts.
func Imag[F kernels.FloatElement, C kernels.ComplexElement](z *Array[C]) *Array[F] {
	return toFloats[F](at("Imag"), z, builder.imag)
}

// Magnitude returns the absolute values.
func Magnitude[F kernels.FloatElement, C kernels.ComplexElement](z *Array[C]) *Array[F] {
	return toFloats[F](at("Magnitude"), z, builder.magnitude)
}

// Phase returns the angles, from -π to π.
func Phase[F kernels.FloatElement, C kernels.ComplexElement](z *Array[C]) *Array[F] {
	return toFloats[F](at("Phase"), z, builder.phase)
}

// Conj returns the conjugates.
func Conj[C kernels.ComplexElement](z *Array[C]) *Array[C] {
	return derive[C](at("Conj"), z, func(b builder, z node) node { return b.complex(b.real(z), b.neg(b.imag(z))) })
}

func toFloats[F, C Element](site graph.Site, z *Array[C], part func(builder, node) node) *Array[F] {
	return derive[F](site, z, func(b builder, z node) node { return b.convert(part(b, z), graph.TypeOf[F]()) })
}

// Kernels know only real numbers, so all arithmetic on complex ones is spelled out here.

func (b builder) real(z node) node      { return b.Map(graph.Real, z.Type.Part(), z) }
func (b builder) imag(z node) node      { return b.Map(graph.Imag, z.Type.Part(), z) }
func (b builder) magnitude(z node) node { return b.apply("hypot", b.real(z), b.imag(z)) }
func (b builder) phase(z node) node     { return b.apply("atan2", b.imag(z), b.real(z)) }

func (b builder) complex(re, im node) node {
	return b.Map(graph.Complex, re.Type-graph.Float32+graph.Complex64, re, im)
}

// eachPart applies a linear function to a real array, or to both parts of a complex one.
func (b builder) eachPart(x node, f func(node) node) node {
	if x.Type.IsComplex() {
		return b.complex(f(b.real(x)), f(b.imag(x)))
	}
	return f(x)
}

// complexProduct takes any product of real arrays.
func (b builder) complexProduct(x, y node, times func(x, y node) node) node {
	p, q, r, s := b.real(x), b.imag(x), b.real(y), b.imag(y)
	return b.complex(b.sub(times(p, r), times(q, s)), b.add(times(p, s), times(q, r)))
}

// complexQuotient is Smith's method, which scales by the divisor's larger part so that nothing overflows early.
func (b builder) complexQuotient(x, y node) node {
	p, q, r, s := b.real(x), b.imag(x), b.real(y), b.imag(y)
	turned := b.less(b.apply(graph.Abs, r), b.apply(graph.Abs, s)) // then both are first multiplied by -i
	p, q = b.where(turned, q, p), b.where(turned, b.neg(p), q)
	r, s = b.where(turned, s, r), b.where(turned, b.neg(r), s)
	zero := b.Number(r.Type, 0)
	ratio := b.where(b.equal(r, zero), zero, b.div(s, r))
	scale := b.add(r, b.mul(s, ratio))
	return b.complex(b.div(b.add(p, b.mul(q, ratio)), scale), b.div(b.sub(q, b.mul(p, ratio)), scale))
}

func (b builder) complexExp(z node) node {
	size, angle := b.apply("exp", b.real(z)), b.imag(z)
	isReal := b.equal(angle, b.Number(angle.Type, 0)) // which stays so even if the size is infinite
	return b.complex(b.mul(size, b.apply("cos", angle)), b.where(isReal, angle, b.mul(size, b.apply("sin", angle))))
}

func (b builder) complexLog(z node) node {
	return b.complex(b.apply("log", b.magnitude(z)), b.phase(z))
}

// complexSqrt finds the larger part first, and the other by a division, so that nothing cancels.
func (b builder) complexSqrt(z node) node {
	re, im := b.real(z), b.imag(z)
	zero, half, height := b.Number(re.Type, 0), b.Number(re.Type, 0.5), b.apply(graph.Abs, im)
	larger := b.apply("sqrt", b.add(b.mul(b.apply(graph.Abs, re), half), b.mul(b.magnitude(z), half)))
	isEdge := b.apply(graph.Or, b.equal(larger, zero), b.equal(height, b.Number(re.Type, math.Inf(1))))
	smaller, negative := b.where(isEdge, height, b.div(b.mul(height, half), larger)), b.less(re, zero)
	return b.complex(b.where(negative, smaller, larger), b.apply("copysign", b.where(negative, larger, smaller), im))
}
