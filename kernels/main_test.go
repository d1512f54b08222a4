package kernels

import (
	"sync"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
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
	paths := []path{targetOf(c.Device()).path}
	if paths[0] == gpuPath {
		paths = append(paths, cpuPath)
	} else if !testenv.Is(t, testenv.PoCL) {
		paths = append(paths, gpuPath)
	}
	for _, p := range paths {
		t.Run(map[path]string{cpuPath: "cpu", gpuPath: "gpu", nvidiaPath: "nvidia"}[p], func(t *testing.T) {
			test(t, c, func(s *settings) { s.path = p })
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
