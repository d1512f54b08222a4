package array

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

// sampleFloats has the special values, then random bits, and then numbers of ordinary sizes.
func sampleFloats(t *testing.T, seed uint64) []float32 {
	n, random := 200_000, rand.New(rand.NewPCG(seed, 1))
	if testenv.Is(t, testenv.Oclgrind) {
		n = 30
	}
	inf := float32(math.Inf(1))
	x := []float32{0, float32(math.Copysign(0, -1)), 1, -1, 0.5, 2.5, inf, -inf, inf - inf, 88.72, 88.73, -87.4, math.Pi, math.Pi / 2, 8192, 1e9, math.MaxFloat32}
	for range n {
		x = append(x, math.Float32frombits(random.Uint32()), float32(random.NormFloat64()*math.Exp2(random.Float64()*14-2)))
	}
	return x
}

// ulps returns how far got is from want, in units of a float32's last place. Devices may flush subnormals.
func ulps(got float32, want float64) float64 {
	if rounded := float32(want); got == rounded || got != got && want != want || math.Abs(want) < 0x1p-126 && got == 0 {
		return 0
	}
	_, exponent := math.Frexp(want)
	if distance := math.Abs(float64(got)-want) / math.Ldexp(1, max(exponent, -125)-24); distance == distance {
		return distance
	}
	return math.Inf(1)
}

func isSubnormal(x float32) bool { return x != 0 && math.Abs(float64(x)) < 0x1p-126 }

// The limits are those of OpenCL, or for our own functions what functions.h states.
func TestFunctionsAgainstGo(t *testing.T) {
	type A = *Array[float32]
	c, xs, ys := sharedContext(t), sampleFloats(t, 1), sampleFloats(t, 2)
	x, y := of(t, c, xs), of(t, c, ys)
	type function struct {
		name  string
		got   A
		want  func(x, y float64) float64
		limit float64
	}
	one := func(name string, f func(A) A, want func(float64) float64, limit float64) function {
		return function{name, f(x), func(x, _ float64) float64 { return want(x) }, limit}
	}
	own := func(ours, drivers float64) float64 {
		if x.engine.Device.Features.SlowMath {
			return ours
		}
		return drivers
	}
	functions := []function{
		one("Exp", Exp, math.Exp, own(1.5, 3)), one("Log", Log, math.Log, own(1.5, 3)), one("Sin", Sin, math.Sin, own(2.5, 4)), one("Cos", Cos, math.Cos, own(2.5, 4)),
		one("Sqrt", Sqrt, math.Sqrt, 3), one("Expm1", Expm1, math.Expm1, 3), one("Exp2", Exp2, math.Exp2, 3), one("Log1p", Log1p, math.Log1p, 2),
		one("Log2", Log2, math.Log2, 3), one("Log10", Log10, math.Log10, 3), one("Tan", Tan, math.Tan, 5), one("Asin", Asin, math.Asin, 4),
		one("Acos", Acos, math.Acos, 4), one("Atan", Atan, math.Atan, 5), one("Tanh", Tanh, math.Tanh, 5), one("Erf", Erf, math.Erf, 16),
		one("Sinh", Sinh, math.Sinh, 4), one("Cosh", Cosh, math.Cosh, 4), one("Asinh", Asinh, math.Asinh, 4), one("Acosh", Acosh, math.Acosh, 4),
		one("Atanh", Atanh, math.Atanh, 5), one("Floor", Floor, math.Floor, 0), one("Ceil", Ceil, math.Ceil, 0), one("Trunc", Trunc, math.Trunc, 0),
		one("RoundToEven", RoundToEven, math.RoundToEven, 0),
		{"Pow", Pow(x, y), math.Pow, 16}, {"Atan2", Atan2(x, y), math.Atan2, 6}, {"Hypot", Hypot(x, y), math.Hypot, 4},
		{"Copysign", Copysign(x, y), math.Copysign, 0}, {"Rem", Rem(x, y), math.Mod, 0},
	}
	var all []AnyArray
	for _, f := range functions {
		all = append(all, f.got)
	}
	check(t, Eval(t.Context(), all...))
	for _, f := range functions {
		worst, where := 0.0, 0
		got := must(f.got.Download(t.Context()))(t)
		for i := range got {
			if e := ulps(got[i], f.want(float64(xs[i]), float64(ys[i]))); e > worst && !isSubnormal(xs[i]) && !isSubnormal(ys[i]) {
				worst, where = e, i
			}
		}
		if worst > f.limit {
			t.Errorf("%s of %v, %v is %v, which is off by %.2f units", f.name, xs[where], ys[where], got[where], worst)
		}
	}
}

func TestSpecialValues(t *testing.T) {
	c, inf := sharedContext(t), float32(math.Inf(1))
	x := of(t, c, []float32{float32(math.Copysign(0, -1)), 1, inf, -inf, inf - inf})
	holds(t, Stack(0, IsNaN(x), IsInf(x), IsFinite(x), Signbit(x.Replace(x.Const(-2).Reshape(1), -1))),
		"[4 5] [false false false false true false false true true false true true false false false true false false true true]")
	holds(t, Stack(0, Sin(x).Slice(0, 0, 1), LogAddExp(x, x).Slice(0, 2, 3), LogAddExp(x, x.Const(1000)).Slice(0, 1, 2)), "[3 1] [-0 +Inf 1000]")
	holds(t, x.Clip(0.5, 2), "[5] [0.5 1 2 0.5 NaN]")
	holds(t, Convert[int8](x), "[5] [0 1 127 -128 0]")
}

func TestIntegersNeverTrap(t *testing.T) {
	eachPath(t, func(t *testing.T, c *compute.Context) {
		x, y := of(t, c, []int32{7, -7, math.MinInt32, 5}), of(t, c, []int32{0, 2, -1, 40})
		holds(t, Stack(0, x.Div(y), Rem(x, y), ShiftLeft(x, y), ShiftRight(x, y)), "[4 4] [0 -3 -2147483648 0 0 -1 0 5 7 -28 0 0 7 -2 -1 0]")
	})
}

func TestComplexAgainstGo(t *testing.T) {
	c := sharedContext(t)
	data := []complex64{3 + 4i, -3 + 4i, -4, 1e-30 - 2i, -1e30 - 1e30i, 0.5i}
	z := of(t, c, data)
	results := []*Array[complex64]{Exp(z), Log(z), Sqrt(z), z.Div(z.Const(1e30 + 2e30i)), Complex[complex64](Magnitude[float32](z), Phase[float32](z))}
	check(t, Eval(t.Context(), results[0], results[1], results[2], results[3], results[4]))
	for n, f := range []func(complex128) complex128{cmplx.Exp, cmplx.Log, cmplx.Sqrt,
		func(z complex128) complex128 { return z / (1e30 + 2e30i) }, func(z complex128) complex128 { return complex(cmplx.Polar(z)) }} {
		for i, got := range must(results[n].Download(t.Context()))(t) {
			if want := f(complex128(data[i])); !(cmplx.Abs(complex128(got)-want) <= 1e-6*cmplx.Abs(want)+1e-37) {
				t.Errorf("function %d of %v is %v, want %v", n, data[i], got, want)
			}
		}
	}
	holds(t, of(t, c, []complex64{3 + 4i, 1 - 2i, 2i}).Prod(), "[] [(4+22i)]")
}

// A driver may take another route for a whole vector if one lane is large.
func TestSmallAnglesBesideLargeOnes(t *testing.T) {
	testenv.NeedFloat64(t)
	data := []float64{1e-300, 1e15, -1e-30, 1e200, 1e-9, 1e15, 0.5, 1e30}
	x := of(t, sharedContext(t), data)
	got := must(Stack(0, Sin(x), Cos(x), Tan(x)).Download(t.Context()))(t)
	for n, f := range []func(float64) float64{math.Sin, math.Cos, math.Tan} {
		for i, angle := range data {
			if got, want := got[n*len(data)+i], f(angle); !(math.Abs(got/want-1) < 1e-14) {
				t.Errorf("function %d of %v is %v, want %v", n, angle, got, want)
			}
		}
	}
}
