package signature

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
)

// findDevice picks the first GPU, or else the first device.
var findDevice = sync.OnceValues(func() (cl.Device, error) {
	if err := cl.Load(""); err != nil {
		return 0, err
	}
	platforms, err := cl.Platforms()
	if err != nil {
		return 0, err
	}
	var all []cl.Device
	for _, p := range platforms {
		devices, err := p.Devices()
		if err != nil {
			return 0, err
		}
		all = append(all, devices...)
	}
	for _, d := range all {
		if kind, err := cl.Value[uint64](d.Info(cl.DeviceType)); err == nil && kind&cl.TypeGPU != 0 {
			return d, nil
		}
	}
	if len(all) == 0 {
		return 0, errors.New("no OpenCL device")
	}
	return all[0], nil
})

// sharedContext lasts for the process, as PoCL takes a second over the first
// build in each context.
var sharedContext = sync.OnceValues(func() (cl.Context, error) {
	d, err := findDevice()
	if err != nil {
		return 0, err
	}
	platform, err := cl.Value[cl.Platform](d.Info(cl.DevicePlatform))
	if err != nil {
		return 0, err
	}
	return platform.NewContext([]cl.Device{d}, nil)
})

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newCompiler opens the device, and fails the test if it leaves an object behind.
func newCompiler(t *testing.T, flags string) compiler {
	t.Helper()
	d, err := findDevice()
	if err != nil && os.Getenv("CLKIT_TEST_DRIVER") == "" {
		t.Skip(err)
	}
	must(t, err)
	c, err := sharedContext()
	must(t, err)
	before := cl.LiveObjects()
	t.Cleanup(func() {
		if left := cl.LiveObjects() - before; left != 0 {
			t.Errorf("%d driver objects were not released", left)
		}
	})
	return compiler{c, d, flags}
}

func build(t *testing.T, c compiler, code string) cl.Program {
	t.Helper()
	p, log, err := driver.Compile(c.context, c.device, code, c.flags)
	if err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	t.Cleanup(func() { must(t, p.Release()) })
	return p
}

func read(t *testing.T, c compiler, code string) *Set {
	t.Helper()
	s, err := Read(c.context, c.device, build(t, c, code), code, c.flags)
	must(t, err)
	return s
}

// layout describes a type without the names of its typedefs.
func layout(t *Type) string {
	switch {
	case t.Kind == Struct:
		var fields []string
		for _, f := range t.Fields {
			fields = append(fields, fmt.Sprintf("%d:%s %s", f.Offset, f.Name, layout(f.Type)))
		}
		return fmt.Sprintf("{%s}/%d", strings.Join(fields, ", "), t.Size)
	case t.Kind == Array:
		return fmt.Sprintf("[%d]%s", t.Len, layout(t.Elem))
	case t.Kind == Opaque:
		return fmt.Sprintf("opaque/%d", t.Size)
	case t.Kind == Unknown:
		return "unknown"
	case t.Kind == Other:
		return "other"
	case t.Enum:
		return "enum"
	}
	return t.resolvedName()
}

// expect compares a kernel's parameters, with layouts in place of type names.
func expect(t *testing.T, s *Set, kernel string, want ...string) *Kernel {
	t.Helper()
	k, ok := s.Kernel(kernel)
	if !ok || !k.Known || len(k.Params) != len(want) {
		t.Fatalf("kernel %s is %+v, want %d known parameters", kernel, k, len(want))
	}
	for i, p := range k.Params {
		if got := strings.Replace(p.String(), p.Type.String(), layout(p.Type), 1); got != want[i] {
			t.Errorf("%s, parameter %s (%v):\n got %s\nwant %s", kernel, p.Name, p, got, want[i])
		}
	}
	return k
}
