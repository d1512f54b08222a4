package bind_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/clkit/clkit/array"
	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
	"github.com/clkit/clkit/work"
	"github.com/clkit/clkit/work/bind/internal/golden1"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestGoldenBindings(t *testing.T) {
	ctx, c := t.Context(), testenv.Context(t, compute.WithCache(cache.Off))
	expect := func(want string, got ...any) {
		t.Helper()
		if text := fmt.Sprintln(got...); text != want+"\n" {
			t.Errorf("got %swant %s", text, want)
		}
	}
	p := must(golden1.BuildKernels(ctx, c))
	points, by := must(compute.NewBuffer[golden1.Point](c, 4)), golden1.Point{Visits: 1, At: [2]float32{9, 0.5}}
	expect("<nil> [{0 [0 0]} {1 [0 0.5]} {1 [0 0.5]} {1 [0 0.5]}]", p.Move(ctx, compute.Grid(3, 1), must(points.Slice(1, 4)), by), must(points.Download(ctx)))
	e, _ := errors.AsType[*work.PanicError](p.Move(ctx, compute.Grid(5), points, by))
	expect("kernels.go 15 [4] index out of range [4] with length 4", e.File, e.Line, e.Item, e.Message)

	x, totals := must(compute.Upload(ctx, c, []int32{1, 2, 3, 4, 5, 6})), must(compute.NewBuffer[int32](c, 2))
	expect("<nil> [6 15] [3 2 1 6 5 4]", p.Reverse(ctx, compute.Grid(6).Local(3), totals, x, 3), must(totals.Download(ctx)), must(x.Download(ctx)))

	a := array.Wrap(x)
	either := func(by int32) (int32, error) {
		return array.ReduceFunc(golden1.EitherFunc, 0, array.MapFunc2(golden1.RatioFunc, a, a.Const(by))).Item(ctx)
	}
	expect("3", must(either(2)))
	_, err := either(0)
	e, _ = errors.AsType[*work.PanicError](err)
	expect("32 integer divide by zero", e.Line, e.Message)

	frozen := must(a.Neg().Buffer(ctx))
	expect("kernel reverse may write to x: the buffer is an array's and read-only; for one to write to, use compute.NewBuffer and CopyFrom",
		p.Reverse(ctx, compute.Grid(6).Local(3), totals, frozen, 3))
}
