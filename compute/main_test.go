package compute_test

import (
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const saxpySource = `
kernel void saxpy(global float *y, global const float *x, float a) {
	size_t i = get_global_id(0);
	y[i] += a * x[i];
}`

// must unwraps a result: must(c.Build(ctx, src))(t).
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

func kernelOf(t testing.TB, c *compute.Context, code, name string) *compute.Kernel {
	t.Helper()
	return must(must(c.Build(t.Context(), compute.Source{Code: code}))(t).Kernel(name))(t)
}
