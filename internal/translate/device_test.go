package translate_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
	"github.com/clkit/clkit/internal/translate/sample"
	"github.com/clkit/clkit/internal/translate/sample/shapes"
	"github.com/clkit/clkit/work"
)

func build[P interface{ Close() error }](t *testing.T, bindings func(context.Context, *compute.Context, ...string) (P, error)) P {
	t.Helper()
	p, err := bindings(t.Context(), sharedContext(t))
	check(t, err)
	t.Cleanup(func() { check(t, p.Close()) })
	return p
}

// integers has the ends of every type, and then random bits.
func integers(n int) []int64 {
	list := []int64{0, 1, -1, 2, 63, 64, 200, math.MinInt64, math.MaxInt64, math.MinInt32, math.MaxInt32, math.MinInt16, math.MinInt8, math.MaxUint32, -1, -1}
	random := rand.New(rand.NewPCG(1, 2))
	for len(list) < n {
		list = append(list, int64(random.Uint64())>>random.IntN(64))
	}
	return list[:n]
}

type method[O, I any] func(context.Context, compute.Range, *compute.Buffer[O], *compute.Buffer[I]) error

// runBoth returns the results of the device and of Go.
func runBoth[O, I any](t *testing.T, grid compute.Range, device method[O, I], host func(work.Item, []O, []I), in []I) (got, want []O) {
	t.Helper()
	want = make([]O, len(in)*sample.Width)
	out := upload(t, want)
	check(t, device(t.Context(), grid, out, upload(t, in)))
	check(t, work.Run(t.Context(), grid, func(it work.Item) { host(it, want, in) }))
	return download(t, out), want
}

func expectSame[T any](t *testing.T, got, want []T, same func(a, b T) bool) {
	t.Helper()
	told := map[int]bool{}
	for k := range want {
		if result := k % sample.Width; !same(got[k], want[k]) && !told[result] {
			told[result] = true
			t.Errorf("work-item %d, result %d: got %v, want %v", k/sample.Width, result, got[k], want[k])
		}
	}
}

func equal(a, b int64) bool { return a == b }

func TestLanguage(t *testing.T) {
	p, in := build(t, sample.BuildLanguage), integers(60)
	for name, device := range map[string]method[int64, int64]{
		"integers": p.Integers, "library": p.Library, "tables": p.Tables, "values": p.Values,
		"order": p.Order, "control": p.Control, "closures": p.Closures, "dot": p.Dot,
	} {
		t.Run(name, func(t *testing.T) {
			got, want := runBoth(t, compute.Grid(len(in)), device, sample.Host[name], in)
			expectSame(t, got, want, equal)
		})
	}
}

func TestLayout(t *testing.T) {
	want := []sample.Mixed{{Flag: true, Count: 1}, {Wave: 1 + 2i, Small: [3]int8{1, 2, 3}, Count: 1 << 40, Box: shapes.Box{W: 4, H: 5}}, {}}
	all, add := upload(t, want), sample.Mixed{Flag: true, Wave: 3i, Small: [3]int8{2: 9}, Count: -7}
	check(t, build(t, sample.BuildLanguage).Layout(t.Context(), compute.Grid(3), all, add, true, -3, struct{}{}, [2]uint8{0, 1}))
	check(t, work.Run(t.Context(), compute.Grid(3), func(it work.Item) { sample.Layout(it, want, add, true, -3, struct{}{}, [2]uint8{0, 1}) }))
	if got := download(t, all); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestGridsAreAlike(t *testing.T) {
	p := build(t, sample.BuildLanguage)
	device := func(ctx context.Context, grid compute.Range, out, _ *compute.Buffer[int64]) error {
		return p.Ids(ctx, grid, out)
	}
	for _, grid := range []compute.Range{compute.Grid(0, 3), compute.Grid(6, 10).Offset(5, 7), compute.Grid(3, 4, 5).Local(2, 2, 1).RoundUp()} {
		got, want := runBoth(t, grid, device, func(it work.Item, out, _ []int64) { sample.Ids(it, out) }, make([]int64, 80))
		expectSame(t, got, want, equal)
	}
}

func TestEveryWorkItemRunsOnce(t *testing.T) {
	p := build(t, sample.BuildLanguage)
	for _, c := range []struct {
		grid  compute.Range
		n     int
		first [3]int
	}{
		{compute.Grid(10007), 10007, [3]int{}}, {compute.Grid(37, 101).Offset(5, 7), 37 * 101, [3]int{5, 7}},
		{compute.Grid(3, 5, 7).Offset(0, 0, 2), 105, [3]int{2: 2}}, {compute.Grid(5).Local(4).RoundUp(), 8, [3]int{}},
	} {
		visits := upload(t, make([]int32, c.n))
		check(t, p.Cover(t.Context(), c.grid, visits, c.first))
		if got := download(t, visits); slices.Min(got) != 1 || slices.Max(got) != 1 {
			t.Errorf("of %d work-items, each ran %d to %d times", c.n, slices.Min(got), slices.Max(got))
		}
	}
}

func floats() []float32 {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	list := []float32{0, float32(math.Copysign(0, -1)), 1, -1, 0.5, 2.5, -2.5, nan, inf, -inf, 1e30, 16777216}
	random := rand.New(rand.NewPCG(3, 4))
	for len(list) < 64 {
		list = append(list, float32(random.NormFloat64()*3))
	}
	return list
}

func within[T work.Float](relative T) func(a, b T) bool {
	return func(a, b T) bool { return a == b || a != a && b != b || work.Abs(a-b) <= relative*work.Abs(b) }
}

func TestFloats(t *testing.T) {
	p, in := build(t, sample.BuildFloats), floats()
	got, want := runBoth(t, compute.Grid(len(in)), p.Exactly, sample.Exactly, in)
	expectSame(t, got, want, func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) || a != a && b != b })
	if code, err := fs.ReadFile(sample.FloatsSource().FS, "floats.cl"); err != nil || strings.Contains(string(code), "double") {
		t.Errorf("the code needs float64, or %v", err)
	}
	in = in[12:]
	got, want = runBoth(t, compute.Grid(len(in)), p.Nearly, sample.Nearly, in)
	expectSame(t, got, want, within[float32](17.0/(1<<23)))
}

func TestDoubles(t *testing.T) {
	if !testenv.HasFloat64(t) {
		_, err := sample.BuildDoubles(t.Context(), sharedContext(t))
		if !errors.Is(err, errors.ErrUnsupported) || !strings.HasPrefix(err.Error(), "doubles.go:11: ") {
			t.Errorf("got %v", err)
		}
		return
	}
	in := slices.DeleteFunc(floats(), func(x float32) bool { return x == 1e30 })
	got, want := runBoth(t, compute.Grid(len(in)), build(t, sample.BuildDoubles).Precise, sample.Precise, in)
	expectSame(t, got, want, within(17.0/(1<<52)))
}

func asPanic(t *testing.T, err error) *work.PanicError {
	t.Helper()
	e, ok := errors.AsType[*work.PanicError](err)
	if !ok || !errors.Is(err, compute.ErrInvalid) {
		t.Fatalf("got %v, want a panic", err)
	}
	return e
}

func TestPanics(t *testing.T) {
	p, grid := build(t, sample.BuildPanics), compute.Grid(8)
	for way := 1; way <= sample.Ways; way++ {
		t.Run(fmt.Sprint(way), func(t *testing.T) {
			const n = 12
			whole := upload(t, make([]int64, 16))
			out, err := whole.Slice(0, 8)
			check(t, err)
			got := asPanic(t, p.Fail(t.Context(), grid, out, way, n))
			want := asPanic(t, work.Run(t.Context(), grid, func(it work.Item) { sample.Fail(it, make([]int64, 8), way, n) }))
			// Go leaves out the value of a negative shift.
			if got.File != want.File || got.Line != want.Line || !slices.Equal(got.Item, []int{3}) || !strings.HasPrefix(got.Message, want.Message) {
				t.Errorf("got %q, want %q", got, want)
			}
			if got := download(t, whole); !slices.Equal(got, []int64{2, 2, 2, 1, 2, 2, 2, 2, 0, 0, 0, 0, 0, 0, 0, 0}) {
				t.Errorf("the buffer has %v", got)
			}
		})
	}
	check(t, p.Fail(t.Context(), grid, upload(t, make([]int64, 8)), 0, 0))
}

func TestPanicOfALaunch(t *testing.T) {
	ctx, p, q, out := t.Context(), build(t, sample.BuildPanics), sharedContext(t).Queue(), upload(t, make([]int64, 8))
	launch := func(way int) *compute.Event {
		done, err := p.LaunchFail(q, compute.Grid(8), out, way, 9)
		check(t, err)
		return done
	}
	bad, good := launch(1), launch(0)
	check(t, good.Wait(ctx))
	_ = asPanic(t, bad.Wait(ctx))
	check(t, q.Finish(ctx)) // which does not tell it again
	for _, wait := range []func() error{
		func() error { return q.Finish(ctx) },
		func() error { _, err := out.Download(ctx); return err },
		func() error { _, err := out.Download(context.Background()); return err },
		func() error { return p.Trusting(ctx, compute.Grid(8), out, 1) },
		func() error { return p.Fail(ctx, compute.Grid(8), out, 0, 0) },
	} {
		launch(11)
		launch(4)
		if e := asPanic(t, wait()); e.Message != "100% wrong" {
			t.Errorf("got %v, want the earlier panic", e)
		}
		check(t, wait())
	}
}

func TestHoistedChecks(t *testing.T) {
	p, one := build(t, sample.BuildPanics), compute.Grid(1)
	for _, c := range [][4]int{
		{0, 5, 1, 2}, {0, 6, 1, 2}, {0, 7, 1, 2}, {1, 12, 5, 1}, {0, 13, 20, 1}, {5, 0, 1, 99}, {-1, 3, 1, 1}, {-4, 0, 1, -2}, {0, 3, -1, 1},
		{0, 3, 1, math.MinInt64}, {0, 5, 1, 1 << 62}, {0, 2, 1, 1 << 31}, {1, 9, math.MaxInt64, 1},
	} {
		want, out := make([]int64, 12), upload(t, make([]int64, 12))
		failure := p.Strides(t.Context(), one, out, c[0], c[1], c[2], c[3])
		expected := work.Run(t.Context(), one, func(it work.Item) { sample.Strides(it, want, c[0], c[1], c[2], c[3]) })
		if got := download(t, out); !slices.Equal(got, want) || (failure == nil) != (expected == nil) {
			t.Errorf("%v: got %v and %v, want %v and %v", c, got, failure, want, expected)
		}
	}
}

func TestBadArguments(t *testing.T) {
	ctx, p, one := t.Context(), build(t, sample.BuildGroups), compute.Grid(1)
	out := upload(t, []int64{0})
	if err := p.Stumble(ctx, one, nil, 1, 0, 0, false); !errors.Is(err, compute.ErrClosed) || !strings.Contains(err.Error(), "argument out") {
		t.Errorf("with no buffer: %v", err)
	}
	for _, room := range []compute.Local[int64]{-1, 1 << 30, math.MaxInt64} {
		if e, ok := errors.AsType[*compute.ArgumentError](p.Stumble(ctx, one, out, room, 0, 0, false)); !ok || e.Name != "room" || e.Position != 1 {
			t.Errorf("with room for %d: %v", room, e)
		}
	}
	if err := p.Stumble(ctx, compute.Grid(10).Local(4), out, 4, 0, 0, false); !errors.Is(err, compute.ErrInvalid) {
		t.Errorf("with an uneven grid: %v", err)
	}
	check(t, p.Close())
	if err := p.Stumble(ctx, one, out, 1, 0, 0, false); !errors.Is(err, compute.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func TestWorkGroups(t *testing.T) {
	p, in := build(t, sample.BuildGroups), integers(120)
	for _, grid := range []compute.Range{compute.Grid(120).Local(40), compute.Grid(17)} {
		got, want := runBoth(t, grid, p.Collectives, sample.Host["collectives"], in)
		expectSame(t, got, want, equal)
		got, want = runBoth(t, grid, p.Rounds, sample.Host["rounds"], in)
		expectSame(t, got, want, equal)
	}
}

func TestNoBarrierHangs(t *testing.T) {
	p, grid := build(t, sample.BuildGroups), compute.Grid(64).Local(32)
	for _, c := range []struct {
		who, round int
		leaves     bool
		message    string
	}{{0, 0, false, "index out"}, {37, 2, false, "index out"}, {0, 1, true, "only some"}, {45, 0, true, "only some"}} {
		failure := p.Stumble(t.Context(), grid, upload(t, make([]int64, 65)), 32, c.who, c.round, c.leaves)
		out := make([]int64, 65)
		expected := work.Run(t.Context(), grid, func(it work.Item) { sample.Stumble(it, out, work.MakeLocal[int64](it, 32), c.who, c.round, c.leaves) })
		for _, e := range []*work.PanicError{asPanic(t, failure), asPanic(t, expected)} {
			if !strings.HasPrefix(e.Message, c.message) || e.File != "groups.go" || e.Item[0]/32 != c.who/32 {
				t.Errorf("%+v: got %v", c, e)
			}
		}
	}
	out := upload(t, make([]int64, 65))
	check(t, p.Stumble(t.Context(), grid, out, 32, -1, 2, false))
	if got := download(t, out); got[0] != 3*32 || got[63] != 3*32 {
		t.Errorf("with no panic: %v", got)
	}
}

func TestAtomics(t *testing.T) {
	in, grid := integers(512), compute.Grid(512).Local(64)
	want := []sample.Tally{{All: math.MaxUint32}}
	tally := upload(t, want)
	check(t, build(t, sample.BuildGroups).Count(t.Context(), grid, tally, upload(t, in)))
	check(t, work.Run(t.Context(), grid, func(it work.Item) { sample.Count(it, want, in) }))
	if got := download(t, tally); !reflect.DeepEqual(got, want) || want[0].Turns != 1024 {
		t.Errorf("got %+v, want %+v", &got[0], &want[0])
	}
	if !testenv.Device(t).HasExtension("cl_khr_int64_base_atomics") {
		if _, err := sample.BuildWide(t.Context(), sharedContext(t)); !errors.Is(err, errors.ErrUnsupported) || !strings.HasPrefix(err.Error(), "wide.go:8: ") {
			t.Errorf("got %v", err)
		}
		return
	}
	got, expected := runBoth(t, grid, build(t, sample.BuildWide).CountWide, sample.Host["countWide"], in)
	expectSame(t, got, expected, equal)
}
