package kernels

import (
	"errors"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func TestResultsStayOnTheDevice(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		ctx, xs := r.Context(), exactValues[float32](r, r.long()/4)
		x, dst := upload(r, r.c, xs), poisoned[float32](r, len(xs))
		floats, counts := poisoned[float32](r, 3), poisoned[int32](r, 3)
		at := func(b *compute.Buffer[float32], k int) Option { return Into(must(b.Slice(k, k+1))(r)) }
		sameValue(r, "what Sum returns", len(xs), must(Sum(ctx, x, at(floats, 0), r.path))(r), 0)
		must(Min(ctx, x, at(floats, 2), r.path))(r)
		must(MaxIndex(ctx, x, Into(must(counts.Slice(1, 2))(r)), r.path))(r)
		must(Unique(ctx, dst, x, Into(must(counts.Slice(2, 3))(r)), r.path))(r)
		check(r, Map(ctx, dst, "i < n[2] ? dst - least[2] : -1", Args{"dst": dst, "n": counts, "least": floats}, NoWait(), r.path))

		want := slices.Compact(slices.Clone(xs))
		holdsValues(r, "the values", floats, []float32{prefixes(xs, 0, plus)[len(xs)], guardValue, slices.Min(xs)})
		holdsValues(r, "the counts", counts, []int32{guardValue, int32(slices.Index(xs, slices.Max(xs))), int32(len(want))})
		for i := range want {
			want[i] -= slices.Min(xs[:100])
		}
		holdsValues(r, "Map", dst, append(want, slices.Repeat([]float32{-1}, len(xs)-len(want))...))
	})
}

// Conjugate gradients for a tridiagonal system, with one wait at the end.
func TestSolverWithoutRoundTrips(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	const n = 200
	zeros := func(n int) *compute.Buffer[float32] { return upload(t, c, make([]float32, n)) }
	ones := slices.Repeat([]float32{1}, n)
	x, r, p, ap, rr, next, pap := zeros(n), upload(t, c, ones), upload(t, c, ones), zeros(n), zeros(1), zeros(1), zeros(1)
	const product = "4*p - (i > 0 ? p[i-1] : 0) - (i+1 < n ? p[i+1] : 0)"
	must(Dot(ctx, r, r, Into(rr)))(t)
	for range 12 {
		check(t, Map(ctx, ap, product, Args{"p": p, "n": n}, NoWait()))
		must(Dot(ctx, p, ap, Into(pap)))(t)
		const step = "y + s * a[0]/b[0] * v"
		check(t, Map(ctx, x, step, Args{"y": x, "s": 1.0, "a": rr, "b": pap, "v": p}, NoWait()))
		check(t, Map(ctx, r, step, Args{"y": r, "s": -1.0, "a": rr, "b": pap, "v": ap}, NoWait()))
		must(Dot(ctx, r, r, Into(next)))(t)
		check(t, Map(ctx, p, step, Args{"y": r, "s": 1.0, "a": next, "b": rr, "v": p}, NoWait()))
		rr, next = next, rr
	}
	check(t, Map(ctx, ap, product, Args{"p": x, "n": n}))
	for i, got := range must(ap.Download(ctx))(t) {
		if !(math.Abs(float64(got)-1) < 1e-4) {
			t.Fatalf("row %d gives %v, want 1", i, got)
		}
	}
}

func TestFaultSurfacesAtTheNextWait(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	x, y, count := upload(t, c, []int32{1, 2, 3}), upload(t, c, []int32{0, 0, 0}), upload(t, c, []int64{0})
	good, bad, worse := upload(t, c, []int32{2, 1, 0}), upload(t, c, []int32{0, -7, 9}), upload(t, c, []int32{5, 5, 5})
	k := must(must(c.Build(ctx, compute.Source{Code: "kernel void idle(int x) {}"}))(t).Kernel("idle"))(t)
	for name, wait := range map[string]func() error{
		"Finish":   func() error { return c.Queue().Finish(ctx) },
		"Download": func() error { return errorOf(y.Download(ctx)) },
		"Map":      func() error { return errorOf(y.Map(ctx, compute.ReadOnly)) },
		"Run":      func() error { return k.Run(ctx, compute.Grid(1), 0) },
		"Sum":      func() error { return errorOf(Sum(ctx, y)) },
		"Gather":   func() error { return Gather(ctx, y, x, good) },
	} {
		t.Run(name, func(t *testing.T) {
			for _, indices := range []*compute.Buffer[int32]{good, bad, worse} {
				check(t, Gather(ctx, y, x, indices, NoWait()))
			}
			check(t, bad.Write(ctx, []int32{0, 0, 0})) // the error must not rest on what the buffer holds later
			isInvalid(t, wait(), "an earlier kernels.Gather, which did not wait: invalid input: indices[1] is -7")
			check(t, errors.Join(c.Queue().Finish(ctx), bad.Write(ctx, []int32{0, -7, 9})))
		})
	}

	other := must(c.NewQueue())(t)
	must(Unique(ctx, must(y.Slice(0, 1))(t), x, Into(count), On(other)))(t)
	check(t, c.Queue().Finish(ctx))
	isInvalid(t, other.Finish(ctx), "dst has room for 1 elements, and 3 are kept")
	check(t, other.Close())
}

func TestManyCallsThatMayFault(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	x, y := upload(t, c, []int32{7}), upload(t, c, []int32{0})
	good, bad := upload(t, c, []int32{0}), upload(t, c, []int32{1})
	calls := 2100
	if testenv.Is(t, testenv.Oclgrind) || testenv.Is(t, testenv.Rusticl) { // whose launches are slow
		calls = 10
	}
	var failures []error
	for k := range calls {
		indices := good
		if k == 5 || k == 1500 {
			indices = bad
		}
		failures = append(failures, Gather(ctx, y, x, indices, NoWait()))
	}
	failures = slices.DeleteFunc(append(failures, c.Queue().Finish(ctx)), func(err error) bool { return err == nil })
	if len(failures) != 1+calls/1500 {
		t.Errorf("got %v", failures)
	}
}

func TestGoroutinesShareAQueue(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		var callers sync.WaitGroup
		for k := range 12 {
			n := r.long()/16 + k
			x, total := upload(r, r.c, make([]float32, n)), upload(r, r.c, []float32{0})
			callers.Go(func() {
				for round := range 3 {
					err := errors.Join(x.Fill(r.Context(), float32(round)), InclusiveScan(r.Context(), x, x, Add[float32](), NoWait(), r.path),
						errorOf(Max(r.Context(), x, Into(total), r.path)))
					if got, errSum := Sum(r.Context(), total, r.path); errors.Join(err, errSum) != nil || got != float32(round*n) {
						r.Errorf("caller %d got %v, want %d: %v, %v", k, got, round*n, err, errSum)
					}
				}
			})
		}
		callers.Wait()
	})
}

func TestOptionsThatDoNotApply(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	x, one := upload(t, c, []float32{1, 2}), upload(t, c, []float32{0})
	for text, err := range map[string]error{
		"use Into":           errorOf(Sum(ctx, x, NoWait())),
		"use NoWait":         Map(ctx, x, "1", nil, Into(one)),
		"do not apply":       Map(ctx, x, "1", nil, Descending()),
		"one number":         errorOf(Sum(ctx, one, Into(x))),
		"overlaps":           errorOf(Sum(ctx, x, Into(must(x.Slice(1, 2))(t)))),
		"holds int32":        errorOf(Sum(ctx, x, Into(upload(t, c, []int32{0})))),
		"holds float32; use": errorOf(MinIndex(ctx, x, Into(one))),
		"the limit is 128":   Map(ctx, x, "1", nil, Named(string(make([]byte, 129)))),
	} {
		isInvalid(t, err, text)
	}
	if _, err := Sum(ctx, x, Into(nil)); !errors.Is(err, compute.ErrClosed) {
		t.Errorf("Into(nil) gives %v", err)
	}
}
