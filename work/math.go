package work

import "math"

// Float lists the types that the mathematical functions take. They are those of package math,
// but a device computes them in the type of their operands. Many GPUs have slow float64, or none.
type Float interface{ ~float32 | ~float64 }

// Abs returns the absolute value.
func Abs[T Float](x T) T { return T(math.Abs(float64(x))) }

// Acos returns the arccosine.
func Acos[T Float](x T) T { return T(math.Acos(float64(x))) }

// Asin returns the arcsine.
func Asin[T Float](x T) T { return T(math.Asin(float64(x))) }

// Atan returns the arctangent.
func Atan[T Float](x T) T { return T(math.Atan(float64(x))) }

// Atan2 returns the angle of the point (x, y).
func Atan2[T Float](y, x T) T { return T(math.Atan2(float64(y), float64(x))) }

// Cbrt returns the cube root.
func Cbrt[T Float](x T) T { return T(math.Cbrt(float64(x))) }

// Ceil returns the least whole number that is at least x.
func Ceil[T Float](x T) T { return T(math.Ceil(float64(x))) }

// Copysign returns the size of x with the sign of sign.
func Copysign[T Float](x, sign T) T { return T(math.Copysign(float64(x), float64(sign))) }

// Cos returns the cosine of radians.
func Cos[T Float](x T) T { return T(math.Cos(float64(x))) }

// Cosh returns the hyperbolic cosine.
func Cosh[T Float](x T) T { return T(math.Cosh(float64(x))) }

// Erf returns the error function.
func Erf[T Float](x T) T { return T(math.Erf(float64(x))) }

// Exp returns eˣ.
func Exp[T Float](x T) T { return T(math.Exp(float64(x))) }

// Exp2 returns 2ˣ.
func Exp2[T Float](x T) T { return T(math.Exp2(float64(x))) }

// Expm1 returns eˣ - 1, accurately for small x.
func Expm1[T Float](x T) T { return T(math.Expm1(float64(x))) }

// Floor returns the greatest whole number that is at most x.
func Floor[T Float](x T) T { return T(math.Floor(float64(x))) }

// Hypot returns the length of (x, y).
func Hypot[T Float](x, y T) T { return T(math.Hypot(float64(x), float64(y))) }

// Log returns the natural logarithm.
func Log[T Float](x T) T { return T(math.Log(float64(x))) }

// Log10 returns the decimal logarithm.
func Log10[T Float](x T) T { return T(math.Log10(float64(x))) }

// Log1p returns the logarithm of 1 + x, accurately for small x.
func Log1p[T Float](x T) T { return T(math.Log1p(float64(x))) }

// Log2 returns the binary logarithm.
func Log2[T Float](x T) T { return T(math.Log2(float64(x))) }

// Mod returns the remainder of x/y, with the sign of x.
func Mod[T Float](x, y T) T { return T(math.Mod(float64(x), float64(y))) }

// Pow returns xʸ.
func Pow[T Float](x, y T) T { return T(math.Pow(float64(x), float64(y))) }

// Round returns the nearest whole number, with halves away from 0.
func Round[T Float](x T) T { return T(math.Round(float64(x))) }

// Rsqrt returns 1 / Sqrt(x), which is one instruction on a GPU.
func Rsqrt[T Float](x T) T { return T(1 / math.Sqrt(float64(x))) }

// Sin returns the sine of radians.
func Sin[T Float](x T) T { return T(math.Sin(float64(x))) }

// Sinh returns the hyperbolic sine.
func Sinh[T Float](x T) T { return T(math.Sinh(float64(x))) }

// Sqrt returns the square root.
func Sqrt[T Float](x T) T { return T(math.Sqrt(float64(x))) }

// Tan returns the tangent of radians.
func Tan[T Float](x T) T { return T(math.Tan(float64(x))) }

// Tanh returns the hyperbolic tangent.
func Tanh[T Float](x T) T { return T(math.Tanh(float64(x))) }

// Trunc returns the whole part.
func Trunc[T Float](x T) T { return T(math.Trunc(float64(x))) }
