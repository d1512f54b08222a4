package translate_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

// shared serves all tests, so that each program is built once.
var shared struct {
	sync.Once
	*compute.Context
	err error
}

func TestMain(m *testing.M) { testenv.Main(m, func() error { return shared.Close() }) }

func sharedContext(t *testing.T) *compute.Context {
	t.Helper()
	d := testenv.Device(t)
	shared.Do(func() {
		shared.Context, shared.err = compute.NewContext(compute.WithDevices(d), compute.WithCache(cache.Off))
	})
	check(t, shared.err)
	return shared.Context
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%+v", err)
	}
}

func upload[T any](t *testing.T, data []T) *compute.Buffer[T] {
	t.Helper()
	// It starts at an element that no device could take for a sub-buffer.
	whole, err := compute.Upload(t.Context(), sharedContext(t), append(make([]T, 1), data...))
	check(t, err)
	t.Cleanup(func() { check(t, whole.Close()) })
	b, err := whole.Slice(1, whole.Len())
	check(t, err)
	return b
}

func download[T any](t *testing.T, b *compute.Buffer[T]) []T {
	t.Helper()
	data, err := b.Download(t.Context())
	check(t, err)
	return data
}

func needGo(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("go"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
}

// needGoOnce is for a test that uses no driver, which CI need not repeat on each.
func needGoOnce(t *testing.T) {
	t.Helper()
	if needGo(t); os.Getenv("OCL_ICD_VENDORS") != "" && os.Getenv("CI") != "" {
		t.Skip("it runs with the system's driver")
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	check(t, os.WriteFile(path, []byte(text), 0o666))
}
