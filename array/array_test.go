package array

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
	"github.com/clkit/clkit/kernels"
)

func TestMistakesAreCarriedToTheWait(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	x, other := of(t, c, make([]float32, 6), 2, 3), of(t, testenv.Context(t), []float32{1})
	closed, mask, z := x.Neg(), x.Less(x), Convert[complex64](x)
	check(t, errors.Join(closed.Close(), closed.Close()))
	halves := Convert[compute.Half](x)
	for _, test := range []struct {
		bad   AnyArray
		words []string
	}{
		{x.Add(x.T()).Sum().Neg(), []string{"array.Add", "(2, 3) and (3, 2)"}},
		{x.Sum(2), []string{"Sum", "(2, 3) has no axis 2"}},
		{x.Max(0, -2), []string{"twice"}},
		{x.Slice(1, 1, 4), []string{"[1:4]"}},
		{x.Slice(1, math.MinInt, 1), []string{"out of range"}},
		{x.Index(0, -3), []string{"-3"}},
		{x.Step(0, 0), []string{"step"}},
		{x.Reshape(4, -1), []string{"(2, 3)", "(4, -1)"}},
		{x.Reshape(-1, -1), []string{"(-1, -1)"}},
		{x.Reshape(1, 1, 1, 1, 1, 1, 1, 2, 3), []string{"limit is 8"}},
		{x.BroadcastTo(math.MaxInt, 2, 3), []string{"too many"}},
		{x.BroadcastTo(3), []string{"does not broadcast"}},
		{x.Permute(0), []string{"each axis"}},
		{x.Squeeze(0), []string{"length 1"}},
		{x.ExpandDims(3), []string{"new axis 3"}},
		{x.Slice(0, 0, 0).Min(), []string{"no elements"}},
		{x.Replace(x, 0, 1), []string{"within"}},
		{x.Pad(0, -1, 0, kernels.EdgeWrap), []string{"padded"}},
		{x.PadWith(0, math.MaxInt, math.MaxInt, 0), []string{"padded"}},
		{Concat(0, x, x.T()), []string{"do not join"}},
		{Stack[int](0), []string{"no arrays"}},
		{MatMul(x, x), []string{"do not multiply"}},
		{x.Sub(x.Max(1)), []string{"do not broadcast", "ExpandDims"}},
		{Quantile(x, math.NaN()), []string{"quantile NaN"}},
		{Arange(c, 0, 5, 0), []string{"range"}},
		{Arange(c, 0, float32(math.Inf(1)), 1), []string{"range"}},
		{Histogram(x, 2, 1, 1), []string{"bins"}},
		{Convolve(x, x.T(), kernels.ModeValid), []string{"(2, 3) and (3, 2)"}},
		{Random[compute.Half](c, kernels.Philox{}), []string{"no integer"}},
		{Eye[int](c, -1), []string{"negative"}},
		{mask.Add(mask), []string{"bool", "Count"}},
		{z.Less(z), []string{"no order", "Magnitude"}},
		{Convert[float32](z), []string{"Real"}},
		{IRFFT[float32](z, 9), []string{"n/2+1"}},
		{And(halves, halves), []string{"no integer"}},
		{x.Add(other), []string{"another context"}},
		{x.Add(nil), []string{"nil"}},
		{new(Array[int]).Neg(), []string{"nil"}},
		{Take(x, of(t, c, []int{0, 3}), 1).Neg(), []string{"array.Take", "index 3", "length 3"}},
		{Take(x, of(t, c, []uint64{math.MaxUint64}), 0), []string{"out of range"}},
		{ScatterAdd(x, of(t, c, []int{-3}), x.Const(1)), []string{"array.ScatterAdd", "index -3"}},
		{ScatterAdd(Zeros[int](c, 2), ArgMax(Arange(c, 0, 3, 1)), Full(c, 1)), []string{"array.ScatterAdd", "index 2", "length 2"}},
	} {
		for range 2 { // a failure leaves nothing behind that a second try would take for a result
			refused(t, Eval(ctx, x, test.bad), compute.ErrInvalid, test.words...)
		}
	}
	refused(t, Eval(ctx, closed), compute.ErrClosed, "Eval", "(2, 3)")
	refused(t, x.Mul(closed).Err(), compute.ErrClosed, "Mul")
	refused(t, Eval(ctx, x, other), compute.ErrInvalid, "another context")
	refused(t, Eval(ctx, nil), compute.ErrInvalid, "nil")
	refused(t, Zeros[int](nil).Err(), compute.ErrClosed)
	refused(t, Eval(ctx, x.Const(1).BroadcastTo(1<<25, 1<<25)), compute.ErrOutOfMemory, "BroadcastTo", "(33554432, 33554432)")
	_, err := x.Item(ctx)
	refused(t, err, compute.ErrInvalid, "Download")

	bad := x.Sum(5)
	_, _, line, _ := runtime.Caller(0)
	if _, err := bad.Neg().Download(ctx); err.(*Error).Line != line-1 { //nolint:errorlint // nothing may wrap it
		t.Errorf("%v names another line than %d", err, line-1)
	}
}

func TestCancelledAndClosedContexts(t *testing.T) {
	c := testenv.Context(t, compute.WithCache(cache.Off))
	x := of(t, c, []float32{1, 2})
	y, later := x.Neg(), x.Neg().Neg()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	refused(t, Eval(cancelled, y), context.Canceled)
	holds(t, y, "[2] [-1 -2]")
	check(t, c.Close())
	refused(t, Eval(t.Context(), later), compute.ErrClosed)
	_, err := y.Download(t.Context())
	refused(t, err, compute.ErrClosed)
	check(t, y.Close())
}

func TestCreation(t *testing.T) {
	c := sharedContext(t)
	holds(t, Arange[int8](c, 100, -100, -90), "[3] [100 10 -80]")
	holds(t, Arange[int8](c, 3, 3, 1), "[0] []")
	holds(t, Arange[float32](c, 0, 1, 0.25), "[4] [0 0.25 0.5 0.75]")
	holds(t, Linspace[float32](c, 1, 2, 5), "[5] [1 1.25 1.5 1.75 2]")
	holds(t, Linspace[float32](c, 1, 2, 1), "[1] [1]")
	holds(t, Eye[bool](c, 2), "[2 2] [true false false true]")
	holds(t, Full(c, compute.NewHalf(1.5), 1, 2), "[1 2] [1.5 1.5]")
	holds(t, Full[complex64](c, 1+2i), "[] [(1+2i)]")

	g := kernels.Philox{Seed: 7}
	buffer := must(compute.NewBuffer[float32](c, 6))(t)
	check(t, kernels.Normal(t.Context(), buffer, g))
	holds(t, Normal[float32](c, g, 2, 3), fmt.Sprint("[2 3] ", must(buffer.Download(t.Context()))(t)))
	holds(t, Any(Uniform[float32](c, g, 6).Equal(Uniform[float32](c, kernels.Philox{Seed: 8}, 6))), "[] [false]")
}

func TestResultsOfUnknownLength(t *testing.T) {
	c, ctx, nan := sharedContext(t), t.Context(), float32(math.NaN())
	x := of(t, c, []float32{3, nan, 1, 3, nan, -2}, 3, 2)
	holds(t, must(Select(ctx, x, x.Greater(x.Const(0))))(t), "[3] [3 1 3]")
	holds(t, must(Select(ctx, x, of(t, c, []bool{false, true, true})))(t), "[2 2] [1 3 NaN -2]")
	holds(t, must(Select(ctx, x, x.Greater(x.Const(9))))(t), "[0] []")
	holds(t, must(Nonzero(ctx, IsNaN(x)))(t), "[2] [1 4]")
	for part, want := range map[*Array[float32]][2]string{x: {"[4] [-2 1 3 NaN]", "[4] [1 1 2 2]"}, x.Slice(0, 0, 0): {"[0] []", "[0] []"}} {
		values, counts, err := Unique(ctx, part)
		check(t, err)
		holds(t, values, want[0])
		holds(t, counts, want[1])
	}
}

func TestOrderStatistics(t *testing.T) {
	c, nan := sharedContext(t), float32(math.NaN())
	x := of(t, c, []float32{4, 1, 3, 2, 0, nan, 8, 8}, 2, 4)
	holds(t, Quantile(x, 0.5, 1), "[2] [2.5 NaN]")
	holds(t, Quantile(x, 0.75, 0), "[4] [3 NaN 6.75 6.5]")
	holds(t, SearchSorted(Sort(x.Reshape(-1), 0), x), "[2 4] [4 1 3 2 0 7 5 5]")
	holds(t, Histogram(x, 2, 0, 8), "[2] [4 3]")
	holds(t, CumProd(x.Slice(0, 0, 1), 1), "[1 4] [4 4 12 24]")

	values, indices := TopK(x, 2, 1)
	holds(t, values, "[2 2] [4 3 NaN 8]")
	if plan := must(Explain(indices))(t); plan != "" {
		t.Errorf("the indices need more work:\n%s", plan)
	}
	holds(t, indices, "[2 2] [0 2 1 2]")
}

func TestSignals(t *testing.T) {
	c := sharedContext(t)
	rounded := func(x *Array[float32]) *Array[int32] { return Convert[int32](RoundToEven(x)) }
	x := of(t, c, []float32{1, 2, 3, 4, 0, 1, 0, -1}, 2, 4)
	columns := FFT(Convert[complex64](x), 0)
	holds(t, rounded(Real[float32](columns)), "[2 4] [1 3 3 3 1 1 3 5]")
	holds(t, rounded(Real[float32](IFFT(columns, 0))), "[2 4] [1 2 3 4 0 1 0 -1]")
	spectrum := RFFT[complex64](x)
	holds(t, rounded(Imag[float32](spectrum)), "[2 3] [0 0 0 0 4 0]")
	holds(t, rounded(IRFFT[float32](spectrum, 4)), "[2 4] [1 2 3 4 0 1 0 -1]")

	holds(t, Convolve(x.Index(0, 0), x.Index(0, 0).Slice(0, 0, 2), kernels.ModeFull), "[5] [1 4 7 10 8]")
	holds(t, Convolve(x.T(), x.Slice(1, 0, 2), kernels.ModeValid), "[3 1] [6 8 10]")
	z := of(t, c, []complex64{1i, 2})
	holds(t, MatMul(z, z), "[] [(3+0i)]")
}

func TestBuffersGoBothWaysWithNoCopy(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	mine := must(compute.Upload(ctx, c, []float32{9, 3, 1, 2, 0}))(t)
	x := Wrap(must(mine.Slice(1, 5))(t), 2, 2)
	lent, snapshot := must(x.Buffer(ctx))(t), x.Copy()
	if check(t, Eval(ctx, snapshot)); !lent.Overlaps(mine) || lent.Access() != compute.ReadOnly {
		t.Error("the buffer is a copy, or writable")
	}
	check(t, mine.Write(ctx, []float32{0, 4, 3, 2, 1}))
	holds(t, snapshot, "[2 2] [3 1 2 0]")

	transposed := snapshot.T()
	lent = must(transposed.Buffer(ctx))(t)
	if got := must(lent.Download(ctx))(t); !slices.Equal(got, []float32{3, 2, 1, 0}) || !lent.Overlaps(must(transposed.Buffer(ctx))(t)) {
		t.Errorf("got %v, or a second copy", got)
	}
	program := must(c.Build(ctx, compute.Source{Code: "kernel void copy(global float *to, global const float *from) { *to = *from; }"}))(t)
	kernel, part := must(program.Kernel("copy"))(t), must(lent.Slice(0, 1))(t)
	check(t, kernel.Run(ctx, compute.Grid(1), mine, lent))
	holds(t, Argsort(Wrap(lent), 0), "[4] [3 2 1 0]")
	_, errMap := part.Map(ctx, compute.ReadWrite)
	for i, err := range []error{
		kernel.Run(ctx, compute.Grid(1), lent, mine), part.Write(ctx, []float32{7}), must(compute.Cast[byte](lent))(t).Fill(ctx, 7), errMap,
		part.CopyFrom(ctx, must(mine.Slice(0, 1))(t)), kernels.Sort(ctx, lent), kernels.Uniform(ctx, lent, kernels.Philox{}),
	} {
		if !errors.Is(err, compute.ErrInvalid) {
			t.Errorf("write %d gave %v", i, err)
		}
	}
	holds(t, transposed, "[2 2] [3 2 1 0]")
	check(t, errors.Join(transposed.Close(), mine.Close()))
	if _, err := lent.Download(ctx); !errors.Is(err, compute.ErrClosed) {
		t.Errorf("a closed array's buffer gave %v", err)
	}
	refused(t, Eval(ctx, x.Neg()), compute.ErrClosed)
}

func TestOnlyViewsFollowAWrappedBuffer(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	mine := must(compute.Upload(ctx, c, []complex64{1, 2}))(t)
	x := Wrap(mine, 1, 2)
	results := []*Array[complex64]{x.Sum(0), x.Roll(0, 1).Index(0, 0), Concat(0, x.Slice(0, 1, End), x).Reshape(2), Convert[complex64](x).T().Squeeze()}
	parts, row := Real[float32](x), x.Index(0, 0)
	check(t, Eval(ctx, results[0], results[1], results[2], results[3], parts, row))
	check(t, mine.Fill(ctx, 9))
	for _, result := range results {
		holds(t, result, "[2] [(1+0i) (2+0i)]")
	}
	holds(t, parts, "[1 2] [1 2]")
	holds(t, row, "[2] [(9+0i) (9+0i)]")
}

func TestGoroutinesShareArrays(t *testing.T) {
	c := sharedContext(t)
	x := of(t, c, []float32{1, 2, 3, 4}, 2, 2)
	for range 5 {
		shared := x.Mul(x).T()
		var all sync.WaitGroup
		for n := range 6 {
			all.Go(func() {
				_, err := shared.Buffer(t.Context())
				got, errSum := shared.Add(x.Const(float32(n))).Sum().Item(t.Context())
				if err := errors.Join(err, errSum); !errors.Is(err, compute.ErrClosed) && (err != nil || got != float32(30+4*n)) {
					t.Errorf("got %v, %v", got, err)
				}
				if err := shared.Close(); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
	}
}
