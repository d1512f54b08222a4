package devices_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func infoOf[T devices.InfoValue](t *testing.T, d *devices.Device, param uint32) T {
	t.Helper()
	value, err := devices.Info[T](d, param)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func fails(t *testing.T, err, class error, words ...string) {
	t.Helper()
	if err == nil || class != nil && !errors.Is(err, class) {
		t.Fatalf("got error %v, want one that is %v", err, class)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not mention %q", err, word)
		}
	}
}

func TestDescriptions(t *testing.T) {
	testenv.Device(t)
	all, err := devices.All()
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range all {
		p, limits := d.Platform(), d.Limits()
		for _, text := range []string{d.Name(), d.Vendor(), d.DriverVersion(), d.Version(), p.Name(), p.Vendor(), p.Version()} {
			if text == "" || text != strings.TrimSpace(text) || strings.ContainsRune(text, 0) {
				t.Errorf("%v: the text %q is not clean", d, text)
			}
		}
		extensions := strings.Fields(infoOf[string](t, d, cl.DeviceExtensions))
		for what, ok := range map[string]bool{
			"versions":   strings.HasPrefix(d.Version(), "OpenCL ") && strings.HasPrefix(d.LanguageVersion(), "OpenCL C "),
			"String":     strings.Contains(d.String(), d.Name()) && strings.Contains(d.String(), p.String()),
			"platform":   slices.Contains(p.Devices(), d) && infoOf[uintptr](t, d, cl.DevicePlatform) == p.Handle(),
			"extensions": !d.HasExtension("cl_khr") && !slices.ContainsFunc(extensions, func(name string) bool { return !d.HasExtension(name) }),
			"order":      slices.IsSorted(d.Extensions()) && slices.IsSorted(p.Extensions()),
			"byte order": (d.ByteOrder() == binary.LittleEndian) == infoOf[bool](t, d, cl.DeviceEndianLittle),
			"units":      limits.ComputeUnits == int(infoOf[uint32](t, d, cl.DeviceMaxComputeUnits)) && d.Throughput() > 0,
			"memory":     limits.MaxBuffer == int64(infoOf[uint64](t, d, cl.DeviceMaxMemAllocSize)) && limits.MaxBuffer <= limits.GlobalMemory,
			"alignment":  8*limits.Alignment == int(infoOf[uint32](t, d, cl.DeviceMemBaseAddrAlign)),
			"work-items": limits.MaxWorkItems[2] == int(infoOf[[]uintptr](t, d, cl.DeviceMaxWorkItemSizes)[2]),
			"images":     (limits.MaxImage2D[1] > 0) == infoOf[bool](t, d, cl.DeviceImageSupport),
			"raw name":   bytes.Contains(infoOf[[]byte](t, d, cl.DeviceName), []byte(d.Name())),
			"unified":    d.Type() != devices.CPU || d.UnifiedMemory(),
		} {
			if !ok {
				t.Errorf("%v: wrong %s; limits are %+v", d, what, limits)
			}
		}
		if name, err := devices.PlatformInfo[string](p, cl.PlatformName); name != p.Name() {
			t.Errorf("%v is named %q (%v)", p, name, err)
		}
		if same, err := devices.FromHandle(d.Handle()); same != d {
			t.Errorf("the handle of %v leads to %v (%v)", d, same, err)
		}
	}
	_, err = devices.FromHandle(0)
	fails(t, err, devices.ErrNoDevice)
}

func TestInfoOfTheWrongType(t *testing.T) {
	d := testenv.Device(t)
	_, err := devices.Info[uint32](d, 0xBAD)
	fails(t, err, nil, d.Name(), "0xbad")
	_, err = devices.Info[uint32](d, cl.DeviceGlobalMemSize)
	fails(t, err, nil, "uint32")
	_, err = devices.Info[uint64](d, cl.DeviceMaxComputeUnits)
	fails(t, err, nil, "4 bytes")
	_, err = devices.Info[[]uint64](d, cl.DeviceMaxComputeUnits)
	fails(t, err, nil, "4 bytes")
}

func TestDeviceVariable(t *testing.T) {
	d := testenv.Device(t)
	for _, pattern := range []string{"", d.Index(), string(d.Type()), strings.ToUpper(d.Name()[1:]), d.Platform().Name()} {
		t.Setenv("CLKIT_DEVICE", pattern)
		if list, err := devices.Select(); !slices.Contains(list, d) {
			t.Errorf("%q selects %v (%v)", pattern, list, err)
		}
	}
	t.Setenv("CLKIT_DEVICE", "abacus")
	_, err := devices.Best()
	fails(t, err, devices.ErrNoDevice, `CLKIT_DEVICE="abacus"`, d.Index(), d.Name())
	if got, err := devices.Best(devices.Matching(d.Index())); got != d {
		t.Errorf("Matching gave %v (%v)", got, err)
	}
	if all, err := devices.All(); !slices.Contains(all, d) {
		t.Errorf("All gave %v (%v)", all, err)
	}
	_, err = devices.Best(devices.Matching(""), devices.Where(func(*devices.Device) bool { return false }))
	fails(t, err, devices.ErrNoDevice, "filters", d.Name())
}

func TestListIsRememberedUntilRefresh(t *testing.T) {
	before, calls := testenv.Device(t), cl.Calls()
	if testenv.Device(t) != before || cl.Calls() != calls {
		t.Error("the second listing asked the driver")
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			devices.Refresh()
			if _, err := devices.All(); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if after := testenv.Device(t); cl.Calls() == calls || after.Handle() != before.Handle() || infoOf[string](t, before, cl.DeviceName) != after.Name() {
		t.Errorf("%v became %v after %d calls", before, after, cl.Calls()-calls)
	}
}
