package translate_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/array"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/translate/sample"
	"github.com/clkit/clkit/kernels"
	"github.com/clkit/clkit/work"
)

func tabulate[T any](n int, f func(i int) T) (list []T) {
	for i := range n {
		list = append(list, f(i))
	}
	return list
}

func expect[T comparable](t *testing.T, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFuncsInKernels(t *testing.T) {
	const n = 203
	ctx, host := t.Context(), tabulate(n, func(i int) uint32 { return uint32(i*i%97+1) * 6 })
	x, y, steps := upload(t, host), upload(t, make([]uint32, n)), upload(t, make([]int, n))
	check(t, kernels.Map(ctx, steps, "f(x + 1, most)", kernels.Args{"f": sample.StepsFunc, "x": x, "most": 50}))
	expect(t, download(t, steps), tabulate(n, func(i int) int { return sample.Steps(host[i]+1, 50) }))

	// Padding is zero, on which this would panic.
	check(t, kernels.MapFunc2(ctx, y, sample.RatioFunc, x, x))
	expect(t, download(t, y), slices.Repeat([]uint32{1}, n))
	total, err := kernels.MapReduce(ctx, kernels.OpFunc(sample.GCDFunc, 0), "gcd(x, 4*x) * ratio(x, x)", kernels.Args{"gcd": sample.GCDFunc, "ratio": sample.RatioFunc, "x": x})
	if check(t, err); total != 6 {
		t.Errorf("the common divisor is %d", total)
	}
	check(t, kernels.InclusiveScan(ctx, y, upload(t, append([]uint32{24, 36}, host[2:]...)), kernels.OpFunc(sample.GCDFunc, 0)))
	expect(t, download(t, y)[:3], []uint32{24, 12, 6})
	kept, err := kernels.FilterFunc(ctx, y, upload(t, []uint32{2, 3, 4, 7}), sample.IsOddFunc)
	check(t, err)
	expect(t, download(t, y)[:kept], []uint32{3, 7})

	k := upload(t, []int32{0, 5, -7, 1})
	if e := asPanic(t, kernels.MapFunc(ctx, k, sample.PrimeFunc, k)); e.Error() != "funcs.go:42: index out of range [-7] with length 6" {
		t.Errorf("got %v", e)
	}
	check(t, kernels.MapFunc2(ctx, y, sample.RatioFunc, x, upload(t, make([]uint32, n)), kernels.NoWait()))
	_ = asPanic(t, sharedContext(t).Queue().Finish(ctx))

	_, unsafe := kernels.Reduce(ctx, x, kernels.OpFunc(sample.RatioFunc, 1))
	for want, err := range map[string]error{
		"funcs.go:37":      unsafe,
		"has 2 parameters": kernels.Map(ctx, y, "f(x)", kernels.Args{"f": sample.GCDFunc, "x": x}),
		"gen has declared": kernels.MapFunc(ctx, y, work.Func[func(uint32) uint32]{}, x),
	} {
		if !errors.Is(err, compute.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func values[T array.Element](t *testing.T, x *array.Array[T]) []T {
	t.Helper()
	data, err := x.Download(t.Context())
	check(t, err)
	return data
}

func TestFuncsInArrays(t *testing.T) {
	const rows, cols = 5, 37
	c := sharedContext(t)
	whole := array.Arange[uint32](c, 1, rows*cols+1, 1).Reshape(rows, cols)
	x := array.Convert[float32](whole).Div(array.Full[float32](c, 64))
	chosen := array.MapFunc3(sample.ChooseFunc, array.MapFunc(sample.IsOddFunc, whole), array.MapFunc(sample.SoftplusFunc, x), x.Const(-1)).Sum(1)
	if plan, err := array.Explain(chosen); err != nil || strings.Count(plan, "\n") != 1 {
		t.Errorf("it is not one kernel: %s%v", plan, err)
	}
	for row, got := range values(t, chosen) {
		var want float32
		for k := uint32(row*cols + 1); k <= uint32(row+1)*cols; k++ {
			want += sample.Choose(sample.IsOdd(k), sample.Softplus(float32(k)/64), -1)
		}
		if math.Abs(float64(got-want)) > 1e-4 {
			t.Errorf("row %d: got %v, want %v", row, got, want)
		}
	}
	mixed := array.MapFuncN[float32](sample.MixFunc, x, x, x.Const(3), x.Const(1), array.Full[int8](c, -2))
	expect(t, values(t, mixed), slices.Repeat([]float32{2}, rows*cols))

	// Positions outside the array, as in a pad, would divide by zero.
	ones := array.MapFunc2(sample.RatioFunc, whole, whole)
	expect(t, values(t, array.Concat(1, ones, ones).Sum()), []uint32{2 * rows * cols})
	multiples := whole.Mul(whole.Slice(1, 0, 1))
	expect(t, values(t, array.ReduceFunc(sample.GCDFunc, 0, multiples, 1)), tabulate(rows, func(row int) uint32 { return uint32(row*cols + 1) }))
	expect(t, values(t, array.ReduceFunc(sample.GCDFunc, 0, whole.Mul(whole.Const(10)), 0))[cols-2:], []uint32{10, 10 * cols})
	expect(t, values(t, array.ReduceFunc(sample.GCDFunc, 0, whole.Slice(1, 0, 0), 1)), make([]uint32, rows))

	err := array.Eval(t.Context(), array.MapFunc(sample.PrimeFunc, array.Arange[int32](c, 0, 7, 1)))
	if _ = asPanic(t, err); !strings.Contains(err.Error(), "func_test.go") || !strings.Contains(err.Error(), "funcs.go:42: index out of range [6]") {
		t.Errorf("got %v", err)
	}
	for want, bad := range map[string]array.AnyArray{
		"parameter 5 of Mix": array.MapFuncN[float32](sample.MixFunc, x, x, x, x, x),
		"has 5 parameters":   array.MapFuncN[float32](sample.MixFunc, x),
		"is no int32":        array.MapFuncN[int32](sample.SoftplusFunc, x),
		"funcs.go:37":        array.ReduceFunc(sample.RatioFunc, 1, whole),
	} {
		if err := array.Eval(t.Context(), bad); !errors.Is(err, compute.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
