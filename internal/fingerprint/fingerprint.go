// Package fingerprint describes a device for cache keys, as it is described today
// and as earlier releases did.
package fingerprint

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/cpu"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
)

// Of returns the device's part of a cache key.
func Of(d *devices.Device) cache.Fingerprint {
	f := first(d)
	f.Device = driver.For(f.Platform).StableName(f.Device)
	// Intel gives GPUs of different generations one name.
	if d.Type() == devices.GPU && d.HasExtension("cl_intel_device_attribute_query") {
		if version, err := devices.Info[uint32](d, deviceIPVersionIntel); err == nil {
			f.Traits["ip version"] = fmt.Sprintf("%#x", version)
		}
	}
	return f
}

const deviceIPVersionIntel = 0x4250

// Former returns the fingerprint that earlier releases gave the device, if that
// is another. Their entries are still right: Intel's driver itself refuses or
// rebuilds a binary of another generation.
//
// It has today's settings. An entry that was stored without one of them in its
// key may have been built without it.
func Former(d *devices.Device) (cache.Fingerprint, bool) {
	f := first(d)
	return f, f.Digest() != Of(d).Digest()
}

// first is the fingerprint of the first release. Changing it would orphan users' entries.
func first(d *devices.Device) cache.Fingerprint {
	traits := map[string]string{
		"address bits": strconv.Itoa(d.Limits().AddressBits),
		"byte order":   d.ByteOrder().String(),
		"extensions":   strings.Join(d.Extensions(), " "),
		"os":           runtime.GOOS,
		"arch":         runtime.GOARCH,
	}
	if d.HasExtension("cl_nv_device_attribute_query") {
		major, _ := devices.Info[uint32](d, cl.DeviceComputeMajorNV)
		minor, _ := devices.Info[uint32](d, cl.DeviceComputeMinorNV)
		traits["compute capability"] = fmt.Sprintf("%d.%d", major, minor)
	}
	if d.Type() == devices.CPU {
		traits["cpu features"] = processorFeatures()
	}
	p := d.Platform()
	return cache.Fingerprint{
		Platform: p.Name(), PlatformVersion: p.Version(),
		Device: d.Name(), DeviceVersion: d.Version(), Driver: d.DriverVersion(),
		Traits: traits, Settings: driver.For(p.Name()).Settings(),
	}
}

// processorFeatures tells apart processors that a driver gives one name. The
// list is fixed: adding to it would change the keys of existing entries.
func processorFeatures() string {
	x, a := &cpu.X86, &cpu.ARM64
	var present []string
	for name, has := range map[string]bool{
		"sse3": x.HasSSE3, "ssse3": x.HasSSSE3, "sse4.1": x.HasSSE41, "sse4.2": x.HasSSE42, "popcnt": x.HasPOPCNT,
		"avx": x.HasAVX, "avx2": x.HasAVX2, "fma": x.HasFMA, "bmi1": x.HasBMI1, "bmi2": x.HasBMI2, "adx": x.HasADX,
		"avxvnni": x.HasAVXVNNI, "avxifma": x.HasAVXIFMA, "avxvnniint8": x.HasAVXVNNIInt8,
		"avx512f": x.HasAVX512F, "avx512cd": x.HasAVX512CD, "avx512vl": x.HasAVX512VL, "avx512bw": x.HasAVX512BW,
		"avx512dq": x.HasAVX512DQ, "avx512ifma": x.HasAVX512IFMA, "avx512vbmi": x.HasAVX512VBMI,
		"avx512vbmi2": x.HasAVX512VBMI2, "avx512vnni": x.HasAVX512VNNI, "avx512bitalg": x.HasAVX512BITALG,
		"avx512vpopcntdq": x.HasAVX512VPOPCNTDQ, "avx512gfni": x.HasAVX512GFNI, "avx512bf16": x.HasAVX512BF16,
		"amx":   x.HasAMXTile,
		"asimd": a.HasASIMD, "asimdhp": a.HasASIMDHP, "asimddp": a.HasASIMDDP, "atomics": a.HasATOMICS,
		"sve": a.HasSVE, "sve2": a.HasSVE2, "i8mm": a.HasI8MM,
	} {
		if has {
			present = append(present, name)
		}
	}
	slices.Sort(present)
	return strings.Join(present, " ")
}
