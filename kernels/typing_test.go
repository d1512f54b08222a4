package kernels

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
	"github.com/clkit/clkit/internal/expr"
)

// The rules themselves are tested in internal/expr.
func TestScalarsSuitWhatTheyMeet(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		ctx := r.Context()
		ids, kept := upload(r, r.c, []uint32{10, 11, 12, 13}), poisoned[uint32](r, 4)
		args := Args{"b": upload(r, r.c, []int32{-5, -1, 3, 20}), "limit": 0}
		holdsKept(r, "Filter", kept, must(Filter(ctx, kept, ids, "b < limit", args, r.path))(r), []uint32{10, 11})

		if !r.NoFloat64 {
			x := upload(r, r.c, []int64{123456789})
			check(r, Map(ctx, x, "x*rate", Args{"x": x, "rate": 1.0}, r.path))
			holdsValues(r, "Map", x, []int64{123456789})
		}

		args = Args{"t": upload(r, r.c, []int32{1700000009, 1700000010, 1700000011}), "limit": 1700000009.5}
		sameValue(r, "the count", 3, must(MapReduce(ctx, Add[int64](), "t > limit", args, r.path))(r), 2)

		f := upload(r, r.c, []float32{-1, 2, -3})
		sameValue(r, "Reduce", 3, must(Reduce(ctx, f, Op[float32]{Expr: "max(a, 0.0) + max(b, 0.0)"}, r.path))(r), 2)
	})
}

func TestScalarsWithoutFloat64(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	without := withoutFloat64
	bytes, wide := upload(t, c, []uint8{255}), upload(t, c, []int64{123456789})
	check(t, Map(ctx, bytes, "x*s", Args{"x": bytes, "s": 0.5}, without))
	if got := must(bytes.Download(ctx))(t); got[0] != 127 {
		t.Errorf("half of 255 is %v", got)
	}
	err := Map(ctx, wide, "x*s", Args{"x": wide, "s": 1.0}, without)
	if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), c.Device().Name()) {
		t.Errorf("got %v, want ErrUnsupported", err)
	}
	isInvalid(t, Map(ctx, bytes, "x + k", Args{"x": bytes, "k": 1 << 40}), "does not fit")
}

func TestNewValueCompilesNothing(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	x := upload(t, c, []int32{3})
	programs := map[algo.Program]bool{}
	for k, s := range map[int]float64{0: 0, -1: 0.1, math.MaxInt32: -1e30, 1 << 40: math.NaN()} {
		check(t, run(ctx, "Map", nil, on(x), func(c *call) {
			e := c.Expression(codegen.InExpression, "x < k || x > s ? x*k : x", algo.Long, 1, Args{"x": x, "k": k, "s": s}.list(c.Call)...)
			programs[c.Prepare(algo.Template{File: "map.cl", Type: algo.Long, Tiling: algo.Tiling{Lanes: 1}}, e)] = true
		}))
	}
	if len(programs) != 1 {
		t.Errorf("there are %d programs", len(programs))
	}
}

func TestMoreConstantsThanParameters(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		// A comparison of 64 bits takes two parameters.
		text, xs := "(int)((float)x*s)", make([]int64, 19)
		for k := range codegen.MaxParameters / 2 {
			text += fmt.Sprintf(" + (x >= k + %d)", k)
		}
		for i := range xs {
			xs[i] = int64(2 * i)
		}
		x := upload(r, r.c, xs)
		check(r, Map(r.Context(), x, text, Args{"x": x, "k": 1, "s": 0.5}, r.path))
		for i := range xs {
			xs[i] += xs[i] / 2
		}
		holdsValues(r, "Map", x, xs)
	})
}

func TestMistakeAmongScalars(t *testing.T) {
	c := sharedContext(t)
	x := upload(t, c, []int32{1})
	args := Args{"x": x, "w": upload(t, c, []uint8{1}), "limit": 1, "rate": 0.5}
	for text, want := range map[string]string{
		"max(w*rate, 0) +\n (x < limit) + typo":            "expression:2:16",
		"x < limit rate" + strings.Repeat("!", 8000) + "x": "expression:1:11",
		"limit + typo(x)":       "expression:1:9",
		"limit + add_sat(x, w)": "'add_sat' is ambiguous; cast its arguments",
	} {
		err := Map(t.Context(), x, text, args)
		if _, ok := errors.AsType[*compute.BuildError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.500v, want a BuildError with %q", err, want)
		}
	}
}

func nest(open, inner, closing string, n int) string {
	return strings.Repeat(open, n) + inner + strings.Repeat(closing, n)
}

func TestNestingPastTheLimit(t *testing.T) {
	ctx, x := t.Context(), upload(t, sharedContext(t), []int32{1})
	for text, message := range map[string]string{nest("!", "a", "", 8000): "more than 250 deep", nest("a+", "a", "", 4000): "more than 2048"} {
		isInvalid(t, Map(ctx, x, text, Args{"a": x}), message)
		isInvalid(t, errorOf(Filter(ctx, must(x.Slice(0, 0))(t), x, text, Args{"a": x})), message)
		isInvalid(t, errorOf(Reduce(ctx, x, Op[int32]{Expr: text})), message)
		isInvalid(t, ExclusiveScan(ctx, x, x, Op[int32]{Expr: text}), message)
	}
}

// The compiler's stack holds one term of a sum at a time, so one expression tries several forms.
func TestNestingUpToTheLimit(t *testing.T) {
	const deep, long = expr.MaxNesting - 2, expr.MaxDepth - 2
	c := sharedContext(t)
	tests := map[string]int32{
		nest("!", "x", "", deep) + " + " + nest("(int)", "x", "", deep) + " + " + nest("sizeof ", "x", "", deep) + "/8 + " +
			nest("abs(", "x", ")", deep) + " + " + nest("(x*", "k", ")", deep): 5,
		nest("(int)", "("+nest("x*", "x", "", long-deep)+")", "", deep): 1,
		nest("x+", "k", "", long): long + 1,
	}
	if !testing.Short() { // Mesa takes minutes over so many branches
		tests[nest("x?x:", "k", "", 2040)] = 1
	}
	for text, want := range tests {
		x := upload(t, c, []int32{1})
		check(t, Map(t.Context(), x, text, Args{"x": x, "k": 1}))
		if got := must(x.Download(t.Context()))(t)[0]; got != want {
			t.Errorf("%.20s: got %d, want %d", text, got, want)
		}
	}
}
