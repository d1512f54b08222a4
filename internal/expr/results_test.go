package expr

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/internal/testenv"
)

type (
	i8  = []int8
	u8  = []uint8
	u16 = []uint16
	i32 = []int32
	u32 = []uint32
	i64 = []int64
	u64 = []uint64
	f32 = []float32
	f64 = []float64
)

// An example's result has the type of want.
type example struct {
	text string
	args args
	want any
}

func (e example) trial(noFloat64 bool) trial {
	want := reflect.ValueOf(e.want)
	return trial{e.text, e.args, typeOf(want.Type().Elem()), want.Len(), noFloat64}
}

const (
	golden   = 2654435761
	golden64 = -0x61c8864680b583eb
	stamp    = 1700000009
)

// withAnyDevice need no doubles.
var withAnyDevice = []example{
	// Comparisons are exact.
	{"b < limit", args{"b": i32{-5, -1, 3, 20}, "limit": 0}, u32{1, 1, 0, 0}},
	{"t > limit", args{"t": i32{stamp, stamp + 1, stamp + 2}, "limit": stamp + 0.5}, i64{0, 1, 1}},
	{"limit - 1 >= t", args{"t": i64{1<<53 - 1, 1<<53 + 1}, "limit": 0x1p53}, u8{1, 0}},
	{"(u > k) + 2*(u == k)", args{"u": u64{0, math.MaxUint64}, "k": -1}, i32{1, 1}},
	{"x < k", args{"x": i8{-128, 127}, "k": 1 << 40}, i8{1, 1}},
	{"b < limit", args{"b": i32{-5, 3}, "limit": uint32(2)}, i32{1, 0}},
	{"b + k < u", args{"b": i32{-5, 9}, "u": u32{2, 2}, "k": 1}, i32{1, 0}},
	{"u*k <= b", args{"b": i64{-5, 9}, "u": u64{2, 2}, "k": 1}, i32{0, 1}},
	{"b*k < u", args{"b": i64{-5, 9}, "u": u64{0, 2}, "k": 1}, u64{1, 0}},
	{"f == s", args{"f": f32{0.1, 0.2}, "s": 0.1}, i32{1, 0}},
	{"(f < s) + 2*(f > s)", args{"f": f32{math.MaxFloat32, float32(math.Inf(1))}, "s": 1e300}, i32{1, 2}},
	{"(f > s) + 2*(t > s)", args{"f": f32{stamp}, "t": i32{stamp + 1}, "s": stamp + 0.5}, f32{2}},
	{"s ? x : 0", args{"x": i32{7}, "s": 1e-60}, i32{7}},

	// An int keeps the sign of what it meets, and its own.
	{"b / k", args{"b": i32{-6, 6}, "k": 2}, u32{1<<32 - 3, 3}},
	{"(b + k) >> 1 < 0", args{"b": i32{-6, 6}, "k": 2}, u64{1, 0}},
	{"u / k", args{"u": u32{6}, "k": -2}, i32{-3}},
	{"u + k", args{"u": u32{6}, "k": -2}, u32{4}},
	{"w*k + b < 0", args{"w": u8{1, 9}, "b": i8{-5, -5}, "k": 2}, u32{1, 0}},
	{"abs(b - k)", args{"b": i32{1, 9}, "k": 5}, u32{4, 4}},
	{"(b > 0 ? k : b) < 0", args{"b": i32{-1, 1}, "k": 5}, u32{1, 0}},
	{"t - k", args{"t": i64{1<<40 + 5}, "k": 1 << 40}, i32{5}},
	{"x & ((1 << k) - 1)", args{"x": i64{-1}, "k": 40}, i64{1<<40 - 1}},
	{"k >> x & 1", args{"x": i32{1, 33}, "k": 2}, i32{1, 0}},
	{"as_uchar4(p).x - k < 0", args{"p": u32{0x01010101, 0x09090909}, "k": 5}, u32{1, 0}},

	// It widens to the result, and wraps where a hash means it to.
	{"x*k", args{"x": i32{-1 << 30}, "k": 1000}, i64{-1000 << 30}},
	{"k*a*b", args{"a": i32{1 << 30}, "b": i32{8}, "k": 1}, i64{1 << 33}},
	{"x*k", args{"x": i32{1 << 30}, "k": 1024}, f32{1 << 40}},
	{"x / n", args{"x": i32{7}, "n": 2}, f32{3}},
	{"x*k / 3", args{"x": i32{1e9}, "k": 3}, u32{1e9}},
	{"k << x", args{"x": i32{40}, "k": 1}, i64{1 << 40}},
	{"x >> k", args{"x": i32{-8}, "k": 1}, i64{-4}},
	{"x & m", args{"x": i32{-1}, "m": 0xffffffff}, i64{0xffffffff}},
	{"x & m", args{"x": i32{-2}, "m": 0xffffffff}, i32{-2}},
	{"x & m", args{"x": u32{1 << 31}, "m": -1}, i64{1 << 31}},
	{"(x & m) >> 8", args{"x": u32{1<<31 + 5}, "m": -256}, u32{1 << 23}},
	{"(x ^ m) >> 31", args{"x": i32{-1, 1}, "m": 1 << 31}, u32{0, 1}},
	{"(x | k) == 0xffffffff", args{"x": i32{-2, 2}, "k": 1}, u32{1, 0}},
	{"x - k < 10u", args{"x": i32{1, 7}, "k": 5}, u32{0, 1}},
	{"x*k >> 24", args{"x": u32{99}, "k": golden}, u8{99 * golden >> 24 & 0xff}},
	{"x*k >> 22", args{"x": i32{99}, "k": golden}, u32{99 * golden >> 22 & 0x3ff}},
	{"(x ^ k) * 0x9e3779b1 >> 22", args{"x": i32{98}, "k": 1}, u32{99 * golden >> 22 & 0x3ff}},
	{"((h ^ x) * k) >> 8", args{"x": u8{1}, "h": 2166136261, "k": 16777619}, u32{2166136260 * 16777619 >> 8 & 0xffffff}},
	{"x*k >> 56", args{"x": u64{1}, "k": golden64}, i64{0x9e}},
	{"(i + 3)*k >> 62", args{"k": 1 << 62}, u64{3}},

	// Floats stay floats.
	{"a*x + k", args{"x": f32{3}, "a": 0.5, "k": 1}, f32{2.5}},
	{"x * (a - b)", args{"x": f32{2}, "a": stamp + 0.5, "b": float64(stamp)}, f32{1}},
	{"x / sqrt(n) * floor(s)", args{"x": f32{0}, "n": 4, "s": 2.5}, f32{0}},
	{"(x > 0) * s + x * (x > 1 ? s : -s)", args{"x": f32{1, 2}, "s": 0.5}, f32{0, 1.5}},
	{"w * s", args{"w": u8{255}, "s": 0.5}, u8{127}},
	{"(w + w + w) * s", args{"w": u16{65535}, "s": 10.0}, i32{1966050}},
	{"convert_uchar_sat(w * s)", args{"w": u8{101, 255}, "s": 1.2}, u8{121, 255}},
	{"(i + s) * s", args{"s": 0.5}, f32{0.25, 0.75}},
	{"x * s", args{"x": i32{1 << 30}, "s": 0.25}, f32{1 << 28}},

	// Calls find an overload.
	{"max(x, 0.0)", args{"x": f32{-1, 2}}, f32{0, 2}},
	{"clamp(x, 0, 1.0) + fmin(x, s)", args{"x": f32{-1, 2}, "s": 1e300}, f32{-1, 3}},
	{"mix(0.0, x, 0.5) + step(1, x) + abs(x)", args{"x": f32{-2, 2}}, f32{1, 4}},
	{"select(x, 0.0, i > 0) + select(1, 2, x)", args{"x": f32{5, 0}}, f32{7, 1}},
	{"max(w, 7) + min(w, 300) + max(w, k)", args{"w": u8{1}, "k": -1}, i32{9}},
	{"max(l, 0) + min(l, k)", args{"l": i64{-1 << 40}, "k": 3}, i64{-1 << 40}},
	{"max(b, u)", args{"b": i32{-1}, "u": u32{1 << 31}}, i64{1 << 31}},
	{"max(u, k)", args{"u": u64{1 << 63}, "k": -1}, u64{1 << 63}},
	{"min(u, k) + clamp(u, k, 9)", args{"u": u64{1 << 63}, "k": -1}, i64{8}},
	{"add_sat(w, k) + sub_sat(w, 9)", args{"w": u8{5}, "k": 255}, i64{255}},
	{"rotate(x, k) + rotate(x, 1)", args{"x": u32{1 << 31}, "k": 2}, u32{3}},
	{"rotate(x, k)", args{"x": u32{1 << 31}, "k": 2}, i64{2}},
	{"popcount(x ^ k)", args{"x": i32{-1}, "k": 1}, i64{31}},
	{"clz(x + k)", args{"x": i32{0}, "k": 1}, u32{31}},
	{"as_float(x | k)", args{"x": i32{0}, "k": 0x3f800000}, f32{1}},
	{"ldexp(s, k)", args{"s": 1.5, "k": 2}, f32{6}},

	// Forms without a type here.
	{"((float2)(x, s) * s).y + (int2)(k, 1).x * k", args{"x": f32{1}, "s": 0.5, "k": 3}, f32{9.25}},
	{"sizeof(k) + sizeof s + vec_step(int2) + (x ?: 1)", args{"x": i32{0}, "k": 1, "s": 1.0}, i32{11}},
	{"upsample(w, w) > k", args{"w": i8{-1}, "k": 0}, u32{0}},
}

var withDoubles = []example{
	{"x*rate", args{"x": i64{123456789}, "rate": 1.0}, i64{123456789}},
	{"t - t0", args{"t": i32{stamp + 1}, "t0": stamp + 0.5}, f32{0.5}},
	{"t*rate - t0", args{"t": i32{stamp + 1}, "rate": 1.0, "t0": float64(stamp)}, f32{1}},
	{"t*rate > limit", args{"t": i32{stamp, stamp + 1}, "rate": 1.0, "limit": stamp + 0.5}, f32{0, 1}},
	{"t > floor(limit)", args{"t": i32{stamp, stamp + 1}, "limit": stamp + 0.5}, f32{0, 1}},
	{"s", args{"s": 123456789.0}, i32{123456789}},
	{"(long)round(s) + convert_int(s)", args{"s": 123456789.25}, i64{2 * 123456789}},
	{"w * s", args{"w": u8{3}, "s": 123456789.0}, i32{3 * 123456789}},
	{"t < 0 ? s : t", args{"t": i32{stamp}, "s": 0.0}, i32{stamp}},
	{"max(t, s)", args{"t": i32{stamp}, "s": 0.5}, i32{stamp}},
	{"fma(t, s, 1)", args{"t": i32{stamp}, "s": 1.0}, i32{stamp + 1}},
}

// withEitherPrecision use doubles where there are any.
var withEitherPrecision = []example{
	{"x*s", args{"x": f32{1}, "s": 0.1}, f64{0.1}},
	{"x == s", args{"x": f32{0.1}, "s": 0.1}, f64{1}},
	{"x*2.0 == s", args{"x": f32{0.1}, "s": 0.2}, i32{1}},
	{"(double)x * s == 0.1", args{"x": f32{1}, "s": 0.1}, i32{1}},
	{"x * (1.0 + k*1e-9) - x > 0", args{"x": f32{1}, "k": 1}, i32{1}},
	{"as_int(w*s) + sizeof(w*s) + ((float2)(1, 2) * (w*s)).y", args{"w": u8{0}, "s": 0.5}, i32{4}},
	{"sqrt(x) + max(x, 0.5f)", args{"x": i32{11111 * 11111}}, i32{11111 * 11112}},
}

func TestExamples(t *testing.T) {
	var trials []trial
	var wants []any
	add := func(noFloat64 bool, examples []example) {
		for _, e := range examples {
			trials, wants = append(trials, e.trial(noFloat64)), append(wants, e.want)
		}
	}
	add(true, withAnyDevice)
	if testenv.HasFloat64(t) {
		add(false, slices.Concat(withAnyDevice, withDoubles, withEitherPrecision))
	}
	for k, got := range evaluate(t, trials) {
		if !reflect.DeepEqual(got, wants[k]) {
			t.Errorf("%+v: got %v, want %v", trials[k], got, wants[k])
		}
	}
}

func TestWithoutFloat64(t *testing.T) {
	for _, e := range withAnyDevice {
		code, _, err := e.trial(true).bind()
		if err != nil || strings.Contains(code.Text, "double") {
			t.Fatalf("%s: %+v, %v", e.text, code, err)
		}
		for _, p := range code.Params {
			if p.Type == Double {
				t.Errorf("%s takes a double", e.text)
			}
		}
	}
	for _, e := range withDoubles {
		if _, _, err := e.trial(true).bind(); !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "float32") {
			t.Errorf("%s: got %v, want ErrUnsupported with advice", e.text, err)
		}
	}
	long := trial{"i + s", args{"s": 0.5}, Float, 1 << 25, true}
	if _, _, err := long.bind(); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("an index past the floats gives %v", err)
	}
}

func TestRefusals(t *testing.T) {
	for message, examples := range map[string][]example{
		"does not fit": {
			{"k", args{"k": -1}, u32{0}},
			{"x + k", args{"x": i32{0}, "k": 1 << 40}, i32{0}},
			{"max(x, k)", args{"x": u8{0}, "k": 1 << 40}, u8{0}},
			{"add_sat(x, k)", args{"x": u8{0}, "k": -1}, u8{0}},
			{"x * s", args{"x": f32{0}, "s": 1e300}, f32{0}},
		},
		"no integer type": {
			{"x / k", args{"x": u64{0}, "k": -1}, i64{0}},
			{"x * k", args{"x": u64{0}, "k": -1}, f32{0}},
			{"(i ? x : k) < x", args{"x": u64{0}, "k": -1}, i32{0}},
			{"x % (k*k*k)", args{"x": i64{0}, "k": 1 << 40}, i64{0}},
		},
	} {
		for _, e := range examples {
			if _, _, err := e.trial(false).bind(); err == nil || !strings.Contains(err.Error(), message) {
				t.Errorf("%s of %v: got %v, want %q", e.text, e.args, err, message)
			}
		}
	}
}
