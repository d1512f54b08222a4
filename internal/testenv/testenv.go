// Package testenv gives tests a real device and a cache of their own.
//
// CLKIT_TEST_DRIVER names the driver that the tests must find (any pattern of
// CLKIT_DEVICE). With it a missing device is a failure, and without it a skip.
package testenv

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/cl"
)

// Main runs a package's tests away from the user's cache, and fails if they
// leave driver objects or goroutines behind once the cleanups have run.
func Main(m *testing.M, cleanups ...func() error) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "CLKIT_") && !strings.HasPrefix(name, "CLKIT_TEST_") && name != "CLKIT_DEVICE" && name != "CLKIT_LIBRARY" {
			_ = os.Unsetenv(name)
		}
	}
	dir, err := os.MkdirTemp("", "clkit-test-")
	if err == nil {
		err = os.Setenv("CLKIT_CACHE_DIR", dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	if code == 0 {
		if err := leaks(cleanups); err != nil {
			fmt.Fprintln(os.Stderr, "FAIL:", err)
			code = 1
		}
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func leaks(cleanups []func() error) error {
	for _, cleanup := range cleanups {
		if err := cleanup(); err != nil {
			return err
		}
	}
	// A compile whose caller gave up may still be running.
	for deadline := time.Now().Add(30 * time.Second); cl.LiveObjects() != 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("%d driver objects were never released", cl.LiveObjects())
		}
	}
	return goleak.Find()
}

// Device returns the device under test.
func Device(t testing.TB) *devices.Device {
	t.Helper()
	required := os.Getenv("CLKIT_TEST_DRIVER")
	var opts []devices.Option
	if required != "" {
		opts = append(opts, devices.Matching(required))
	}
	d, err := devices.Best(opts...)
	if err != nil && required != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	return d
}

// Context returns a context on the device under test, with an empty cache
// unless opts name another. It is closed when the test ends.
func Context(t testing.TB, opts ...compute.Option) *compute.Context {
	t.Helper()
	own := []compute.Option{compute.WithDevices(Device(t)), compute.WithCache(cache.Dir(CacheDir(t)))}
	c, err := compute.NewContext(append(own, opts...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
	return c
}

// CacheDir returns the path for an empty cache. The cache makes the directory,
// because it would not trust one made under a umask that lets the group write.
func CacheDir(t testing.TB) string { return filepath.Join(t.TempDir(), "cache") }

var nonce = rand.Text()

// SlowToCompile returns lines that make the preprocessor expand a million
// macros to nothing. They differ in each process, since Mesa's own cache would spare it that.
func SlowToCompile() string {
	var code strings.Builder
	fmt.Fprintf(&code, "// %s\n#define M0\n", nonce)
	for i := range 20 {
		fmt.Fprintf(&code, "#define M%d M%d M%d\n", i+1, i, i)
	}
	return code.String() + "M20\n"
}

// The platforms that Is tells apart.
const (
	PoCL     = "Portable Computing Language"
	Intel    = "Intel"
	NVIDIA   = "NVIDIA"
	Oclgrind = "Oclgrind"
	Rusticl  = "rusticl"
)

// Is reports whether the device under test is on the given platform.
func Is(t testing.TB, platform string) bool {
	t.Helper()
	return strings.Contains(Device(t).Platform().Name(), platform)
}

// HasFloat64 reports whether the device under test computes in double precision.
func HasFloat64(t testing.TB) bool {
	t.Helper()
	return Device(t).HasExtension("cl_khr_fp64")
}

// NeedFloat64 skips the test on a device without it.
func NeedFloat64(t testing.TB) {
	t.Helper()
	if !HasFloat64(t) {
		t.Skip("the device has no float64")
	}
}

// Need returns the value of a variable that CI sets for tests that need more
// than a driver, such as CLKIT_TEST_CORPUS. Elsewhere the test is skipped without it.
func Need(t testing.TB, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" && os.Getenv("CI") != "" {
		t.Fatalf("%s must be set in CI", variable)
	} else if value == "" {
		t.Skipf("set %s to run this test", variable)
	}
	return value
}

// WithoutQEMUWarning removes from a child's output the line that PoCL prints
// under qemu, where it cannot find all of an arm64 processor's properties.
func WithoutQEMUWarning(output string) string {
	if runtime.GOARCH != "arm64" {
		return output
	}
	return regexp.MustCompile(`(?m)^pocl warning: encountered incomplete implementation in \S*clGetDeviceInfo.*\n`).ReplaceAllString(output, "")
}
