package driver

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/cpu"

	"github.com/clkit/clkit/internal/cl"
)

// FirstTraits adds to a fingerprint's traits what tells d from other hardware of
// the same name, as the first release did. Changing it would orphan users' entries.
// It goes by extensions, which other vendors' drivers offer too.
func FirstTraits(traits map[string]string, d cl.Device, isCPU bool, hasExtension func(string) bool) {
	if hasExtension("cl_nv_device_attribute_query") {
		major, minor, _ := computeCapability(d)
		traits["compute capability"] = fmt.Sprintf("%d.%d", major, minor)
	}
	if isCPU {
		traits["cpu features"] = processorFeatures()
	}
}

// LaterTraits adds those that the first release lacked. A new trait goes here.
func LaterTraits(traits map[string]string, d cl.Device, isGPU bool, hasExtension func(string) bool) {
	if isGPU && hasExtension("cl_intel_device_attribute_query") {
		if version, err := cl.Value[uint32](d.Info(deviceIPVersionIntel)); err == nil {
			traits["ip version"] = fmt.Sprintf("%#x", version)
		}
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
