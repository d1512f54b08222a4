package array

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/testenv"
)

func TestMain(m *testing.M) {
	testenv.Main(m, func() (err error) {
		for _, c := range shared.contexts {
			err = errors.Join(err, c.Close())
		}
		return err
	})
}

// The shared contexts let the tests compile each program once. They have no cache, which spares PoCL an export of every program.
var shared struct {
	sync.Mutex
	contexts map[algo.Path]*compute.Context
}

func ownPath(t testing.TB) algo.Path { return algo.TargetOf(testenv.Device(t)).Path }

func sharedContext(t testing.TB) *compute.Context { return contextOn(t, ownPath(t)) }

// contextOn returns a context whose calls take a path, whatever the device.
func contextOn(t testing.TB, path algo.Path) *compute.Context {
	t.Helper()
	d := testenv.Device(t)
	shared.Lock()
	defer shared.Unlock()
	if shared.contexts[path] == nil {
		c, target := must(compute.NewContext(compute.WithDevices(d), compute.WithCache(cache.Off)))(t), algo.TargetOf(d)
		if path != target.Path {
			target.Path, target.LookBackKeys = path, 0
		}
		must(compute.Once(t.Context(), c, algo.TargetKey(d.Handle()), func() (algo.Target, error) { return target, nil }))(t)
		if shared.contexts == nil {
			shared.contexts = map[algo.Path]*compute.Context{}
		}
		shared.contexts[path] = c
	}
	return shared.contexts[path]
}

// eachPath runs a test on the device's own path, and on the portable GPU path or, where that is its own, the CPU path.
// PoCL, whose compiles are the slowest, runs only its own.
func eachPath(t *testing.T, test func(t *testing.T, c *compute.Context)) {
	t.Helper()
	paths := []algo.Path{ownPath(t)}
	if paths[0] == algo.GPUPath {
		paths = append(paths, algo.CPUPath)
	} else if !testenv.Is(t, testenv.PoCL) {
		paths = append(paths, algo.GPUPath)
	}
	for _, p := range paths {
		t.Run(map[algo.Path]string{algo.CPUPath: "cpu", algo.GPUPath: "gpu", algo.WarpPath: "nvidia"}[p], func(t *testing.T) {
			if p == algo.CPUPath { // Oclgrind widens a vector of comparisons wrongly, which only optimised code asks of it
				t.Setenv("OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable")
			}
			test(t, contextOn(t, p))
		})
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%+v", err)
	}
}

func of[T Element](t testing.TB, c *compute.Context, data []T, shape ...int) *Array[T] {
	t.Helper()
	return must(Upload(t.Context(), c, data, shape...))(t)
}

// holds compares x with its shape and elements as package fmt prints them, as in "[2] [1 NaN]".
func holds[T Element](t testing.TB, x *Array[T], want string) {
	t.Helper()
	if got := fmt.Sprint(x.Shape(), must(x.Download(t.Context()))(t)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// refused checks that err is of a class, says some words, and names a line of a test.
func refused(t testing.TB, err, class error, words ...string) {
	t.Helper()
	e, ok := errors.AsType[*Error](err)
	if !ok || !errors.Is(err, class) || !strings.HasSuffix(e.File, "_test.go") ||
		slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(err.Error(), word) }) {
		t.Errorf("got %v, want %v with %q", err, class, words)
	}
}
