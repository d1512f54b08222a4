package kernels

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/transpose"
	"github.com/clkit/clkit/internal/testenv"
	"github.com/clkit/clkit/internal/tune"
)

// The modes are: 0 slow, 1 right, 2 no build, 3 wrong, 4 no launch, 5 idle.
const tuneCode = `
#if MODE == 2
#error "does not fit"
#endif
kernel void answer(global int *out) {
    if (MODE != 5) *out = MODE == 3 ? 41 : 42;
}`

// tuneFixture's slow candidate sleeps, so the winner does not hang on the machine's load.
func tuneFixture(t *testing.T, c *compute.Context, modes ...int) Tuning {
	t.Helper()
	out := must(compute.NewBuffer[int32](c, 1))(t)
	return Tuning{
		Source: compute.Source{Code: tuneCode},
		Params: []Param{{"MODE", modes}},
		Budget: time.Hour,
		Reset:  func(ctx context.Context) error { return out.Fill(ctx, 0) },
		Run: func(ctx context.Context, p *compute.Program, choice Choice) error {
			k, err := p.Kernel("answer")
			if err != nil {
				return err
			}
			grid := compute.Grid(1)
			switch choice["MODE"] {
			case 0:
				time.Sleep(100 * time.Millisecond)
			case 4:
				grid = grid.Local(3)
			}
			return k.Run(ctx, grid, out)
		},
		Check: expectBuffer(out, []int32{42}),
	}
}

func wantTuned(t *testing.T, why string, c *compute.Context, tuning Tuning, mode int, stored bool) {
	t.Helper()
	if choice, ok := Tuned(t.Context(), c, tuning); ok != stored || !maps.Equal(choice, Choice{"MODE": mode}) {
		t.Errorf("%s: Tuned gives %v, %v; want MODE=%d, %v", why, choice, ok, mode, stored)
	}
}

func TestTune(t *testing.T) {
	ctx, dir := t.Context(), cache.Dir(testenv.CacheDir(t))
	c := testenv.Context(t, compute.WithCache(dir))
	tuning := tuneFixture(t, c, 0, 1, 5, 2, 3, 4)
	wantTuned(t, "at first", c, tuning, 0, false)
	result := must(Tune(ctx, c, tuning))(t)
	if result.Best.String() != "MODE=1" || !result.Stored || len(result.Trials) != 6 {
		t.Fatalf("got %+v", result)
	}
	for _, trial := range result.Trials {
		mode := trial.Choice["MODE"]
		want := []string{"<nil>", "<nil>", "a failed build", "a wrong output", "a failed run", "a wrong output"}[mode]
		_, isBuild := errors.AsType[*compute.BuildError](trial.Err)
		if !strings.HasPrefix(fmt.Sprint(trial.Err), want) || (trial.Time > 0) != (mode < 2) || isBuild != (mode == 2) {
			t.Errorf("got %+v, want %s", trial, want)
		}
	}

	later := testenv.Context(t, compute.WithCache(dir))
	wantTuned(t, "in another context", later, tuning, 1, true)
	winner := must(later.Build(ctx, compute.Source{Code: tuneCode, Options: result.Best.Options()}))(t)
	if winner.Origin() != compute.FromDisk {
		t.Errorf("the winner's program is %v", winner.Origin())
	}
	for why, change := range map[string]func(*Tuning){
		"an edit":       func(t *Tuning) { t.Source.Code += "\nkernel void other() {}" },
		"an option":     func(t *Tuning) { t.Source.Options = []string{"-DOTHER"} },
		"another key":   func(t *Tuning) { t.Key = "large" },
		"other values":  func(t *Tuning) { t.Params = []Param{{"MODE", []int{0, 1}}} },
		"a lost source": func(t *Tuning) { t.Source = compute.Source{File: "missing.cl"} },
	} {
		changed := tuning
		change(&changed)
		wantTuned(t, why, later, changed, 0, false)
	}

	key := winner.Builds()[0].Key
	entry := must(later.Cache().Get(key))(t).Clone()
	check(t, os.WriteFile(later.Cache().Path(key), []byte("damaged"), 0o600))
	wantTuned(t, "a damaged entry", later, tuning, 0, false)
	entry.Inputs.Fingerprint.Driver = "another"
	check(t, later.Cache().Put(entry))
	check(t, later.Cache().Record(must(tuning.inner().Slot(ctx, later, later.Device()))(t).Ref, entry.Inputs))
	wantTuned(t, "another driver's winner", later, tuning, 0, false)
}

func TestTuneWithoutCache(t *testing.T) {
	c := sharedContext(t)
	tuning := tuneFixture(t, c, 2, 1)
	if result := must(Tune(t.Context(), c, tuning))(t); result.Stored {
		t.Errorf("got %+v", result)
	}
	wantTuned(t, "in the same context", c, tuning, 1, true)
}

func TestTuneFailures(t *testing.T) {
	c := sharedContext(t)
	result, err := Tune(t.Context(), c, tuneFixture(t, c, 2))
	if _, ok := errors.AsType[*compute.BuildError](err); !ok || len(result.Trials) != 1 || result.Best != nil {
		t.Errorf("with all rejected: %+v, %v", result, err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	tuning := tuneFixture(t, c, 1, 2)
	tuning.Check = func(context.Context) error { cancel(); return nil }
	if _, err := Tune(ctx, c, tuning); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled: %v", err)
	}
	tuning.Reset = func(context.Context) error { return os.ErrClosed }
	if _, err := Tune(t.Context(), c, tuning); !errors.Is(err, os.ErrClosed) {
		t.Errorf("when Reset fails: %v", err)
	}
	wantTuned(t, "after failures", c, tuning, 1, false)

	for want, spoil := range map[string]func(*Tuning){
		"Run and Check": func(t *Tuning) { t.Check = nil },
		"at least one":  func(t *Tuning) { t.Params = nil },
		"negative":      func(t *Tuning) { t.Budget = -1 },
		"macro's name":  func(t *Tuning) { t.Params = []Param{{"A -w", []int{1}}} },
		"listed twice":  func(t *Tuning) { t.Params = slices.Repeat(t.Params, 2) },
		"no values":     func(t *Tuning) { t.Params = []Param{{Name: "A"}} },
		"a value twice": func(t *Tuning) { t.Params = []Param{{"A", []int{1, 2, 1}}} },
	} {
		bad := tuning
		spoil(&bad)
		if _, err := Tune(t.Context(), c, bad); !errors.Is(err, compute.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrInvalid and %q", err, want)
		}
	}
}

func TestTuneHugeSpace(t *testing.T) {
	c := sharedContext(t)
	tuning := tuneFixture(t, c, 1)
	for i := range 100 {
		tuning.Params = append(tuning.Params, Param{fmt.Sprint("P", i), []int{-1, 0, 1}})
	}
	tuning.Budget = 1
	if result := must(Tune(t.Context(), c, tuning))(t); len(result.Trials) != 1 || !maps.Equal(result.Best, tune.Defaults(tuning.inner().Params)) {
		t.Errorf("got %+v, want just the defaults", result)
	}
}

// A stored winner must reach the calls of another context.
func TestBuiltinUsesWinner(t *testing.T) {
	ctx, dir := t.Context(), cache.Dir(testenv.CacheDir(t))
	c := testenv.Context(t, compute.WithCache(dir))
	tunable := transpose.Tunable(algo.TargetOf(c.Device()), algo.TypeOf[int32]())
	winner := tune.Defaults(tunable.Params)
	winner["TILE"] = tunable.Params[0].Values[1]
	if !must(tunable.Tuning().Slot(ctx, c, c.Device()))(t).Store(ctx, winner) {
		t.Fatal("the winner was not stored")
	}
	later := testenv.Context(t, compute.WithCache(dir))
	transposeCompare[int32](t, later, After(), [2]int{131, 35})
	_, errWinner := later.Lookup(tunable.With(winner).Source())
	_, errDefault := later.Lookup(tunable.Untuned().Source())
	if errWinner != nil || !errors.Is(errDefault, compute.ErrNotFound) {
		t.Errorf("looking for the winner gives %v, and for the default %v", errWinner, errDefault)
	}
}

// pathsToTune gives each path to one fast driver, and skips the test on others.
func pathsToTune(t *testing.T) []algo.Path {
	t.Helper()
	if algo.TargetOf(testenv.Device(t)).Path == algo.WarpPath {
		return []algo.Path{algo.WarpPath}
	}
	if testing.Short() || !testenv.Is(t, testenv.Intel) {
		t.Skip("the workloads are large, and one fast driver is enough")
	}
	return []algo.Path{algo.CPUPath, algo.GPUPath}
}

// Each workload must pass with another candidate than the default, and that must be what runs.
func TestBuiltinWorkloads(t *testing.T) {
	for _, path := range pathsToTune(t) {
		c := testenv.Context(t, compute.WithCache(cache.Off))
		on := algo.TargetOf(c.Device())
		if on.Path = path; path != algo.WarpPath { // where short sorts have a program that is not tuned
			on.Limits.MaxBuffer = 1 << 20
		}
		must(compute.Once(t.Context(), c, algo.TargetKey(on.Device.Handle()), func() (algo.Target, error) { return on, nil }))(t)
		for _, w := range workloadsFor(on) {
			if strings.Contains(w.Base.Options, "double") {
				continue // the same code as for float
			}
			bench, choice := &workbench{context: c}, tune.Defaults(w.Params)
			varied := w.Params[slices.IndexFunc(w.Params, func(p tune.Param) bool { return len(p.Values) > 1 })]
			choice[varied.Name] = varied.Values[1]
			ctx, trial := w.Try(t.Context(), on, choice)
			check(t, errors.Join(w.prepare(ctx, bench), bench.reset(ctx)))
			if bench.check(ctx) == nil && w.Name != "reduce" {
				t.Errorf("%s passes before it has run", w.Name)
			}
			if err := errors.Join(bench.run(ctx), bench.check(ctx)); err != nil || !trial.Used {
				t.Errorf("%s with %v: used %v, %v", w.Name, choice, trial.Used, err)
			}
		}
	}
}

func TestTuneBuiltin(t *testing.T) {
	pathsToTune(t)
	ctx, dir := t.Context(), cache.Dir(testenv.CacheDir(t))
	c, later := testenv.Context(t, compute.WithCache(dir)), testenv.Context(t, compute.WithCache(dir))
	if err := TuneBuiltin(ctx, c, -1); !errors.Is(err, compute.ErrInvalid) {
		t.Errorf("a negative budget: %v", err)
	}
	check(t, TuneBuiltin(ctx, c, time.Second))
	for _, w := range workloadsFor(algo.TargetOf(c.Device())) {
		if _, ok := must(w.Tuning().Slot(ctx, later, later.Device()))(t).Load(); !ok {
			t.Errorf("%s has no winner", w.Name)
		}
	}
	matmulCompare(t, c, matmulOn[float32](ctx, After()), matmulShape{67, 35, 70})
}
