//go:build unix

package faults

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/clkit/clkit/internal/testenv"
)

func onlyOnPoCL3(t *testing.T) {
	t.Helper()
	if !testenv.Is(t, testenv.PoCL) || !strings.HasPrefix(testenv.Device(t).DriverVersion(), "3.") {
		t.Skip("only for PoCL 3")
	}
}

func TestDriverUpgrade(t *testing.T) {
	onlyOnPoCL3(t)
	h, q := newHome(t), answering(1)
	q.Name = "n"
	before, after := h.start(), h.start("OCL_ICD_VENDORS="+testenv.Need(t, "CLKIT_TEST_NEWER_POCL"))
	before.expect(q, 1, "compiled")
	after.expect(request{Load: true, Name: "n"}, 1, "compiled")
	before.expect(q, 1, "disk")
	after.expect(q, 1, "disk")
	if s := h.stats(); s.Entries != 2 {
		t.Errorf("%d entries", s.Entries)
	}
}

func TestOnlyTheMissingDeviceCompiles(t *testing.T) {
	onlyOnPoCL3(t)
	h, q := newHome(t), answering(1)
	const two = "POCL_DEVICES=pthread basic"
	q.Devices = []int{1}
	h.start(two).expect(q, 1, "compiled")
	q.Devices = []int{0, 1}
	h.start(two).expect(q, 1, "compiled", "disk")
	h.start(two, "POCL_CACHE_DIR="+t.TempDir()).expect(q, 1, "disk", "disk")
}

func TestDriverSettingsAreInTheKey(t *testing.T) {
	onlyOn(t, testenv.PoCL, testenv.Intel, testenv.Oclgrind)
	name, value := "CL_CONFIG_USE_FAST_RELAXED_MATH", "true"
	if testenv.Is(t, testenv.PoCL) {
		name, value = "POCL_EXTRA_BUILD_FLAGS", "-cl-fast-relaxed-math"
	} else if testenv.Is(t, testenv.Oclgrind) {
		name, value = "OCLGRIND_BUILD_OPTIONS", "-cl-fast-relaxed-math"
	}
	h, q := newHome(t), answering(1)
	plain := h.start()
	plain.expect(q, 1, "compiled")
	with := h.start(name + "=" + value)
	with.expect(q, 1, "compiled")
	with.expect(q, 1, "disk")

	q.Setenv = map[string]string{name: value} // the driver may or may not see this
	plain.expect(q, 1, "compiled")
	if s := h.stats(); s.Entries != 2 {
		t.Errorf("%d entries", s.Entries)
	}
}

func (c *child) expectOneWarning() {
	c.Helper()
	if c.stop(); strings.Count(c.stderr.String(), "WARN") != 1 {
		c.Errorf("want one warning, got:\n%s", &c.stderr)
	}
}

func TestNoHome(t *testing.T) {
	c := newHome(t).start("HOME=", "XDG_CACHE_HOME=", "CLKIT_CACHE_DIR=", "POCL_CACHE_DIR="+t.TempDir())
	c.expect(answering(1), 1, "compiled")
	c.expectOneWarning()
}

func TestFullDisk(t *testing.T) {
	onlyOn(t, testenv.Intel, testenv.Oclgrind) // the others need to write files of their own
	h, q := newHome(t), answering(1)
	q.Name, q.FileSizeLimit = "n", true
	c := h.start()
	c.expect(q, 1, "compiled")
	c.expectOneWarning()
	q.FileSizeLimit = false
	h.start().expect(q, 1, "compiled")
}

func TestPoCLWithNowhereToWrite(t *testing.T) {
	onlyOn(t, testenv.PoCL)
	c := newHome(t).spawn("POCL_CACHE_DIR=" + filepath.Join(os.DevNull, "pocl"))
	if r := c.receiveAny(); !strings.Contains(r.Error, "set POCL_CACHE_DIR") {
		t.Errorf("got %q", r.Error)
	}
}

// fakeLibrary compiles a file of testdata, which stands in for some of the system library's calls.
func fakeLibrary(t *testing.T, file string) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the fake needs Linux's loader")
	}
	testenv.NeedCCompiler(t)
	library := filepath.Join(t.TempDir(), "fake.so")
	if out, err := exec.Command("cc", "-shared", "-fPIC", "-o", library, "testdata/"+file, "-Wl,--no-as-needed", "-l:libOpenCL.so.1", "-ldl").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return library
}

func TestEmptyBinaryIsNotStored(t *testing.T) {
	h := newHome(t)
	c := h.start("CLKIT_LIBRARY=" + fakeLibrary(t, "empty_binary.c"))
	c.expect(answering(1), 1, "compiled")
	if s := h.stats(); s.Entries != s.Pending {
		t.Errorf("something loadable was stored: %+v", s)
	}
	c.expect(answering(1), 1, "compiled")

	sound := h.start()
	sound.expect(answering(1), 1, "compiled")
	sound.expect(answering(1), 1, "disk")
}
