//go:build linux

package devices_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/testenv"
)

// inChildWith runs the test again in a process with more variables, and reports
// whether this is that process. A process loads its drivers only once.
func inChildWith(t *testing.T, variables ...string) bool {
	t.Helper()
	if os.Getenv("CLKIT_TEST_CHILD") == t.Name() {
		return true
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
	cmd.Env = slices.Concat(os.Environ(), variables, []string{"CLKIT_TEST_CHILD=" + t.Name()})
	if out, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("--- PASS: "+t.Name())) {
		t.Fatalf("%v\n%s", err, out)
	}
	return false
}

func TestNoLibrary(t *testing.T) {
	if !inChildWith(t, "CLKIT_LIBRARY="+filepath.Join(t.TempDir(), "missing õ.so")) {
		return
	}
	_, err := devices.Best()
	fails(t, err, devices.ErrNoDriver, "CLKIT_LIBRARY", "missing õ.so", "install")
	fails(t, devices.LoadLibrary("libc.so.6"), devices.ErrNoDriver, "does not export clGetPlatformIDs")
	if name := devices.Library(); name != "" {
		t.Errorf("%s is in use", name)
	}
}

func TestNamedLibraryComesFirst(t *testing.T) {
	if os.Getenv("CLKIT_TEST_CHILD") == "" {
		testenv.Device(t)
	}
	if !inChildWith(t, "CLKIT_LIBRARY=missing.so", "CLKIT_TEST_LIBRARY="+devices.Library()) {
		return
	}
	_, err := devices.All()
	fails(t, err, devices.ErrNoDriver) // which must not be remembered
	name := os.Getenv("CLKIT_TEST_LIBRARY")
	if err := errors.Join(devices.LoadLibrary(name), devices.LoadLibrary(name)); err != nil {
		t.Fatal(err)
	}
	if _, err := devices.All(); err != nil || devices.Library() != name {
		t.Errorf("%s gives %v", devices.Library(), err)
	}
	fails(t, devices.LoadLibrary("other.so"), nil, name, "already in use")
}

func TestNoPlatform(t *testing.T) {
	if err := devices.LoadLibrary(""); err != nil {
		t.Skip(err)
	}
	if _, err := os.Stat("/proc/driver/nvidia"); err == nil {
		t.Skip("CUDA's loader ignores OCL_ICD_VENDORS")
	}
	t.Setenv("OCL_ICD_FILENAMES", "")
	if inChildWith(t, "OCL_ICD_VENDORS="+t.TempDir()) {
		_, err := devices.Best()
		fails(t, err, devices.ErrNoDriver, "no platform", "pocl-opencl-icd")
	}
}

func TestPoCLWithNowhereToWrite(t *testing.T) {
	if os.Getenv("CLKIT_TEST_CHILD") == "" && !testenv.Is(t, testenv.PoCL) {
		t.Skip("only PoCL needs a cache of its own")
	}
	if inChildWith(t, "POCL_CACHE_DIR="+filepath.Join(os.DevNull, "pocl")) {
		_, err := devices.Best(devices.Matching("pocl"))
		fails(t, err, devices.ErrNoDevice, "POCL_CACHE_DIR")
	}
}
