package sample

import (
	"math"
	"math/cmplx"

	"github.com/clkit/clkit/work"
)

//clkit:kernel
func precise(it work.Item, out []float64, in []float32) {
	i := it.Global(0)
	x := float64(in[i])
	whole, fraction := math.Modf(x)
	mantissa, exponent := math.Frexp(x)
	sine, _ := math.Sincos(x)
	copy(out[i*Width:], []float64{
		x * math.Pi, x + 0.1, math.Sqrt(x), math.Exp(x), math.Erf(x), whole, fraction, mantissa, float64(exponent), sine, math.Ldexp(x, 3), math.Min(x, math.Inf(-1)),
		float64(truth(math.IsNaN(x)) + 2*truth(math.IsInf(x, 1)) + 4*truth(math.Signbit(x))), cmplx.Abs(complex(x, 1) * complex128(complex64(2i))), math.Dim(x, 1),
	})
}
