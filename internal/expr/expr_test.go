package expr

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/clkit/clkit/internal/clc"
)

func textOf(t *testing.T, e example) string {
	t.Helper()
	code, _, err := e.trial(false).bind()
	if err != nil {
		t.Fatalf("%s: %v", e.text, err)
	}
	text := code.Text
	for _, p := range code.Params {
		text += "; " + p.Type.String()
	}
	return text
}

func TestTextWithoutWeakScalarsStays(t *testing.T) {
	names := args{"x": f32{0}, "b": i32{0}, "u": u32{0}, "w": u8{0}, "n": int32(1)}
	for _, text := range []string{
		"x", "x * 0.1 + b/2", "b < u", "u == -1", "min(w, w)", "sqrt(x) + pow(x, 2.0f)", "b ? u : -1", "w << n", "' ' + sizeof(int)",
		"(unsigned long)b - -1", "dot((float2)(x, 1), (float2)(2, x))", "typo(x).y", "x +", "x y",
	} {
		if got := textOf(t, example{text, names, i32{0}}); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestFloatsStayFloats(t *testing.T) {
	names := args{"x": f32{0}, "s": 0.1, "k": 3}
	for _, text := range []string{
		"s*x + k", "x > s", "x * (s*s - k)", "x * exp(-s) / sqrt(k)", "x * (x > 0 ? s : -s)", "(x > s) * s * x", "max(x, 0.0)", "pow(x, s)",
	} {
		if got := textOf(t, example{text, names, f32{0}}); strings.Contains(got, "double") {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestValuesShareText(t *testing.T) {
	for _, test := range []struct {
		example
		values []any
	}{
		{example{"x < k", args{"x": u32{0}}, u32{0}}, []any{0, -1, 1 << 31, math.MinInt64}},
		{example{"k == x", args{"x": u64{0}}, i32{0}}, []any{0.5, -1.0, 1e300, math.NaN()}},
		{example{"x*k", args{"x": i32{0}}, i64{0}}, []any{0, -1, 1 << 31, 1 << 40}},
		{example{"x*k + k", args{"x": i32{0}}, i32{0}}, []any{0, -1, math.MaxInt32}},
		{example{"x / k", args{"x": i32{0}}, u32{0}}, []any{1, -1, 1 << 31, 1 << 40}},
		{example{"x*k", args{"x": f32{0}}, f32{0}}, []any{0, -1, 1 << 40}},
		{example{"x*k", args{"x": i64{0}}, i64{0}}, []any{0.0, -0.1, 1e300, math.Inf(1)}},
	} {
		texts := map[string]bool{}
		for _, test.args["k"] = range test.values {
			texts[textOf(t, test.example)] = true
		}
		if len(texts) != 1 {
			t.Errorf("%s has several texts: %v", test.text, texts)
		}
	}
}

func TestIntegerThreshold(t *testing.T) {
	constants := []number{{real: math.NaN()}, {real: math.Inf(1)}, {real: math.Inf(-1)}, {real: 1e300}}
	for c := int64(-260); c <= 520; c++ {
		constants = append(constants, number{whole: big.NewInt(c / 2)}, number{real: float64(c) / 2})
	}
	for op := range mirrored {
		for _, c := range constants {
			n, settled := integerThreshold(op, Char, c)
			for x := int64(-128); x < 128; x++ {
				got := holdsFor(op, big.NewInt(x).Cmp(n))
				if settled && (x == -128 || x == 127) {
					got = joinsByOr(op)
				}
				a, b := float64(x), c.float64()
				if want := map[string]bool{"<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b, "==": a == b, "!=": a != b}[op]; got != want {
					t.Fatalf("%d %s %v gives %v", x, op, b, got)
				}
			}
		}
	}
}

func TestLocate(t *testing.T) {
	for text, want := range map[string][2]int{
		"typo":                               {1, 1},
		"x*rate + typo":                      {1, 10},
		"max(x < k,\r\n\t0.5) + \n  typo":    {3, 3},
		"x * (k +\n 1) / (float)s + typo":    {2, 18},
		"k k typo":                           {1, 5},
		"x typo" + strings.Repeat("!", 8000): {1, 3},
	} {
		code, _, err := trial{text, args{"x": i32{0}, "k": 1, "rate": 1.0, "s": 1.0}, Int, 1, false}.bind()
		if err != nil {
			t.Fatal(err)
		}
		if line, column := code.Locate(1 + strings.Index(code.Text, "typo")); [2]int{line, column} != want || len(code.Text) > 100 {
			t.Errorf("%.50q as %.200q: got %d:%d, want %v", text, code.Text, line, column, want)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, test := range []struct {
		open, close string
		limit       int
		err         error
	}{
		{"!", "", MaxNesting, errNesting}, {"- ", "", MaxNesting, errNesting}, {"*&", "", MaxNesting / 2, errNesting},
		{"(int)", "", MaxNesting, errNesting}, {"sizeof ", "", MaxNesting, errNesting}, {"(", ")", MaxNesting, errNesting},
		{"f(", ")", MaxNesting, errNesting}, {"x[", "]", MaxNesting, errNesting}, {"x=", "", MaxNesting, errNesting},
		{"x?", ":x", MaxNesting, errNesting}, {"(int2)(x,", ")", MaxNesting, errNesting},
		{"x+", "", MaxDepth, errDepth}, {"x,", "", MaxDepth, errDepth}, {"x?x:", "", MaxDepth, errDepth},
		{"", ".x", MaxDepth, errDepth}, {"", "[0]", MaxDepth, errDepth}, {"", "++", MaxDepth, errDepth},
	} {
		for n, want := range map[int]error{test.limit: nil, test.limit + 1: test.err, 8000: test.err} {
			if _, err := Parse(strings.Repeat(test.open, n)+"x"+strings.Repeat(test.close, n), Scope{}); !errors.Is(err, want) {
				t.Errorf("%d of %q%q: got %v, want %v", n, test.open, test.close, err, want)
			}
		}
	}
	for _, text := range []string{"(int" + strings.Repeat("*", 300) + ")x", "(typeof(" + strings.Repeat("!", 300) + "x))x", strings.Repeat("(x*", 200) + "x" + strings.Repeat("<k|x)", 200)} {
		if _, _, err := (trial{text, args{"x": i64{0}, "k": 1}, Int, 1, false}).bind(); !errors.Is(err, errNesting) {
			t.Errorf("%.20s: got %v", text, err)
		}
	}
}

// Whatever the text, no weak scalar is left in it, and its brackets still match.
func TestAnyText(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	choose := func(words string) string { list := strings.Fields(words); return list[random.IntN(len(list))] }
	var generate func(depth int) string
	generate = func(depth int) string {
		if depth == 0 {
			return choose("k k s s m b u w l f n i 0 -1 2.0 3u 1.5f 'a' M_PI typo 1e")
		}
		form := choose("A+A A-A A*A A/A A%A A&A A^A A<<A A>>A A<A A==A A&&A A,A A?A:A (A) (A) (A) -A ~A !A &A A=A A[A] (A).x A; " +
			"(int)A (ulong)A (float)A (int2)(A,A) sizeof(A) (typeof(A))A F() F(A) F(A) F(A,A) F(A,A) F(A,A,A)")
		form = strings.Replace(form, "F", choose("min max clamp abs abs_diff select bitselect clz add_sat mul24 pow floor fabs isnan "+
			"ldexp native_sin as_int as_double as_x convert_int_sat convert_float2 get_local_id typo"), 1)
		parts := strings.Split(form, "A")
		for k := range len(parts) - 1 {
			parts[k] += generate(random.IntN(depth))
		}
		return strings.Join(parts, "")
	}
	for range 10_000 {
		values := []int{0, -1, 1 << 31, math.MinInt64}
		names := args{"k": values[random.IntN(4)], "m": values[random.IntN(4)], "s": 0.1, "b": i32{}, "u": u32{}, "w": u8{}, "l": u64{}, "f": f32{}, "n": int8(1)}
		tr := trial{generate(4), names, Char + Type(random.IntN(9)), 1, random.IntN(2) == 0}
		code, _, err := tr.bind()
		if err != nil {
			continue
		}
		for token := range clc.Tokens(code.Text) {
			if token.Text == "k" || token.Text == "m" || token.Text == "s" || token.Text == "double" && tr.noFloat64 ||
				strings.Count(code.Text, "(") != strings.Count(code.Text, ")") || strings.Contains(code.Text, "()") && !strings.Contains(tr.text, "()") {
				t.Fatalf("%s became %s", tr.text, code.Text)
			}
		}
	}
}
