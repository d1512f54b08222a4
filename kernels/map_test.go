package kernels

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/elementwise"
	"github.com/clkit/clkit/internal/testenv"
	"golang.org/x/sync/errgroup"
)

func TestMap(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		r.eachType(testMap[float32], testMap[uint8], testMap[int64], testMap[float64], testMap[int8],
			testMap[int16], testMap[uint16], testMap[int32], testMap[uint32], testMap[uint64])
	})
}

func testMap[T Number](r streamRig) {
	for _, n := range r.lengths(elementwise.Template(r.Target, algo.TypeOf[T](), elementsOf[T]()).Size()) {
		xs, ys, a := exactValues[T](r, n), exactValues[T](r, n), T(n%5+1)
		x, y := guarded(r, xs), guarded(r, ys)
		check(r, Map(r.Context(), y, "a*x + y + i%3", Args{"a": a, "x": x, "y": y}, r.path))
		for i := range ys {
			ys[i] += a*xs[i] + T(i%3)
		}
		holdsValues(r, "Map", y, ys)
	}
}

// The names are those that the generated code uses itself.
func TestMapMixesTypes(t *testing.T) {
	testenv.NeedFloat64(t)
	eachStreamPath(t, func(r streamRig) {
		const n = 301
		bytes, doubles := exactValues[uint8](r, n), exactValues[float64](r, n)
		dst, want := poisoned[int16](r, n), make([]int16, n)
		for i := range want {
			if want[i] = int16(float64(bytes[i]) + doubles[i]*1000 - 70); bytes[i] == '\n' {
				want[i] = ';'
			}
		}
		args := Args{"T": guarded(r, bytes), "p0": guarded(r, doubles), "GROUP": 1000, "n": int8(-70), "dst": 1 + 1e-12}
		check(r, Map(r.Context(), dst, "T == '\\n' ? ';' :\r\n\t(T + p0*GROUP + n) * (dst > 1)", args, r.path))
		holdsValues(r, "Map", dst, want)
	})
}

func TestArgsAreNumbers(t *testing.T) {
	x := upload(t, sharedContext(t), []float32{1})
	for _, value := range []any{"1", nil, []float32{1}, uint(1)} {
		isInvalid(t, Map(t.Context(), x, "a", Args{"a": value}), "neither a real number")
	}
	mask := must(compute.Upload(t.Context(), sharedContext(t), []bool{true}))(t)
	check(t, errors.Join(Map(t.Context(), x, "m ? 7 : 0", Args{"m": mask}), mask.Close()))
	if got := must(x.Download(t.Context()))(t); got[0] != 7 {
		t.Errorf("a true mask gives %v", got)
	}
}

func TestExpressionStaysInPlace(t *testing.T) {
	x := upload(t, sharedContext(t), []int32{1})
	for _, expr := range []string{
		"", " \n", "x; x", "x) + (x", "(x", "x]", "(x]", "({ x })", "x // note", "x /* note */", "x\n#define T int", "x \\\n",
		`"x"[0]`, "'", "'(' )", "x <% %>", "x\n%:error", "x ??) ", "x<:0:>", `_Pragma(x)`, "__asm__(x)", "x\x00", "\ufeffx", "x × 2",
		strings.Repeat("x+", algo.MaxExpression) + "x",
	} {
		isInvalid(t, Map(t.Context(), x, expr, Args{"x": x}), "expression")
		isInvalid(t, errorOf(Reduce(t.Context(), x, Op[int32]{Expr: expr})), "operator")
		isInvalid(t, InclusiveScan(t.Context(), x, x, Op[int32]{Expr: expr}), "operator")
		isInvalid(t, errorOf(Filter(t.Context(), must(x.Slice(0, 0))(t), x, expr, nil)), "predicate")
	}
	for _, name := range []string{"", "i", "2x", "a b", "a,int b", "é", "x\n", "__global", "float4", "local", "clkit_value"} {
		isInvalid(t, Map(t.Context(), x, "1", Args{name: 1}), "cannot name")
	}
	many := Args{}
	for i := range maxArgs + 1 {
		many[fmt.Sprint("a", i)] = i
	}
	isInvalid(t, Map(t.Context(), x, "1", many), "the limit is")
}

func TestMistakeIsReportedAgainstExpression(t *testing.T) {
	c := sharedContext(t)
	x, y := upload(t, c, []int32{1}), upload(t, c, []int32{1})
	for place, err := range map[string]error{
		"expression:2:3": Map(t.Context(), x, "x +\n  typo", Args{"x": x}),
		"operator:1:5":   errorOf(Reduce(t.Context(), x, Op[int32]{Expr: "a + typo"})),
		"predicate:1:5":  errorOf(Filter(t.Context(), y, x, "x > typo", nil)),
	} {
		if _, ok := errors.AsType[*compute.BuildError](err); !ok || !strings.Contains(err.Error(), place) || !strings.Contains(err.Error(), "typo") {
			t.Errorf("got %v, want a BuildError at %s", err, place)
		}
	}
}

func TestStreamsRefuseBadBuffers(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	x, short := upload(t, c, make([]int32, 8)), upload(t, c, make([]int32, 7))
	head, tail := must(x.Slice(0, 7))(t), must(x.Slice(1, 8))(t)
	narrow := must(must(compute.Cast[uint8](x))(t).Slice(0, 8))(t)
	for text, failures := range map[string][]error{
		"lengths differ": {
			Map(ctx, x, "y", Args{"y": short}), errorOf(Dot(ctx, x, short)), InclusiveScan(ctx, x, short, Add[int32]()),
			errorOf(Filter(ctx, head, short, "y", Args{"y": x})), Gather(ctx, x, short, short), Scatter(ctx, short, x, head),
		},
		"overlaps": {
			Map(ctx, head, "y", Args{"y": tail}), Map(ctx, x, "y", Args{"y": narrow}), ExclusiveScan(ctx, head, tail, Add[int32]()),
			errorOf(Filter(ctx, x, x, "x", nil)), errorOf(Filter(ctx, x, short, "y", Args{"y": tail})), errorOf(Unique(ctx, head, tail)),
			Histogram(ctx, x, tail, 0, 1), Gather(ctx, head, x, short), Scatter(ctx, x, short, tail),
		},
		"empty":       {errorOf(Min(ctx, must(x.Slice(0, 0))(t))), errorOf(MaxIndex(ctx, must(x.Slice(0, 0))(t)))},
		"no buffer":   {errorOf(MapReduce(ctx, Add[int32](), "1", nil)), errorOf(MapReduce(ctx, Add[int32](), "1", nil, On(c.Queue())))},
		"cannot name": {errorOf(Filter(ctx, x, short, "x", Args{"x": 1}))},
		"queue":       {errorOf(Sum(ctx, x, On(nil)))},
	} {
		for _, err := range failures {
			isInvalid(t, err, text)
		}
	}
	var none *compute.Buffer[int32]
	for _, err := range []error{errorOf(Sum(ctx, none)), Map(ctx, none, "1", nil), Map(ctx, x, "y", Args{"y": none})} {
		if !errors.Is(err, compute.ErrClosed) {
			t.Errorf("a nil buffer gives %v", err)
		}
	}
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := Sum(cancelled, x); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gives %v", err)
	}
}

func TestStreamsOnQueues(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		queues := []*compute.Queue{r.c.Queue(), must(r.c.NewQueue())(r)}
		if q, err := r.c.NewQueue(compute.OutOfOrder()); !errors.Is(err, errors.ErrUnsupported) {
			queues = append(queues, must(q, err)(r))
		}
		var callers errgroup.Group
		for k, q := range queues {
			n := r.long() + k
			x := upload(r, r.c, make([]float32, n))
			callers.Go(func() error {
				filled, err := x.StartFill(1)
				err = errors.Join(err, InclusiveScan(r.Context(), x, x, Add[float32](), r.path, On(q), After(filled)))
				last, errMax := Max(r.Context(), x, r.path, On(q))
				if last != float32(n) {
					r.Errorf("queue %d: the scan ends in %v, want %d", k, last, n)
				}
				return errors.Join(err, errMax, q.Close())
			})
		}
		check(r, callers.Wait())
	})
}

func TestAContextKeepsABoundedNumberOfExpressions(t *testing.T) {
	if !testenv.Is(t, testenv.Intel) || testing.Short() {
		t.Skip("it compiles 300 programs")
	}
	c := testenv.Context(t)
	x := upload(t, c, []int32{0})
	const expressions = 300
	for i := range expressions + 1 { // the last is the first again
		check(t, Map(t.Context(), x, fmt.Sprint("x + ", i%expressions), Args{"x": x}))
	}
	got := c.Counters()
	if sum := must(x.Download(t.Context()))(t)[0]; sum != expressions*(expressions-1)/2 || got.Programs > 260 || got.Compiles != expressions {
		t.Errorf("got %d and %+v", sum, got)
	}
}
