package kernels

import (
	"sync"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/testenv"
)

func TestMain(m *testing.M) {
	testenv.Main(m, func() error { return shared.context.Close() })
}

var shared struct {
	sync.Once
	context *compute.Context
	err     error
}

// sharedContext lets the tests compile each program once. It has no cache,
// which spares PoCL an export of every program.
func sharedContext(t testing.TB) *compute.Context {
	t.Helper()
	d := testenv.Device(t)
	shared.Do(func() {
		shared.context, shared.err = compute.NewContext(compute.WithDevices(d), compute.WithCache(cache.Off))
	})
	check(t, shared.err)
	return shared.context
}

// eachPath runs test on the device's own path, and on the portable GPU path or,
// where that is its own, the CPU path. So the simulator checks both for races.
// PoCL, whose compiles are the slowest, runs only its own.
func eachPath(t *testing.T, test func(t *testing.T, c *compute.Context, path Option)) {
	t.Helper()
	c := sharedContext(t)
	paths := []algo.Path{algo.TargetOf(c.Device()).Path}
	if paths[0] == algo.GPUPath {
		paths = append(paths, algo.CPUPath)
	} else if !testenv.Is(t, testenv.PoCL) {
		paths = append(paths, algo.GPUPath)
	}
	for _, p := range paths {
		t.Run(map[algo.Path]string{algo.CPUPath: "cpu", algo.GPUPath: "gpu", algo.WarpPath: "nvidia"}[p], func(t *testing.T) {
			test(t, c, onPath(p))
		})
	}
}

// upload makes a buffer that is closed when the test ends.
func upload[T any](t testing.TB, c *compute.Context, data []T) *compute.Buffer[T] {
	t.Helper()
	b := must(compute.Upload(t.Context(), c, data))(t)
	t.Cleanup(func() { check(t, b.Close()) })
	return b
}

// must unwraps a result: must(Sum(ctx, x))(t).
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

// pretend has a call see another device than it runs on.
func pretend(change func(*algo.Target)) Option {
	return func(s *settings) {
		before := s.pretend
		s.pretend = func(t *algo.Target) {
			if before != nil {
				before(t)
			}
			change(t)
		}
	}
}

func onPath(p algo.Path) Option {
	return pretend(func(t *algo.Target) {
		if p != t.Path {
			t.Path, t.LookBackKeys = p, 0
		}
	})
}

var withoutFloat64 = pretend(func(t *algo.Target) { t.NoFloat64 = true })

// callWith shows what calls with these options see.
func callWith(t *testing.T, c *compute.Context, opts ...Option) *algo.Call {
	return must(newCall(t.Context(), "test", opts, on(upload(t, c, []byte{0})), 0))(t).Call
}

// elementsOf describes the elements of a buffer, to ask for a program's tiling.
func elementsOf[T Element]() algo.Expression {
	return algo.Elements(algo.Buffer{Type: algo.TypeOf[T]()})
}
