package driver

import (
	"regexp"
	"strings"

	"github.com/clkit/clkit/internal/cl"
)

var rusticl = Traits{
	platform: []string{"rusticl"}, namesLinuxVersion: true, settings: mesaSettings, features: mesaFeatures,
	BinaryNote: "Rusticl's binary is only SPIR-V, which it compiles again on loading, so a hit saves only part of a build",
	NoDeviceHint: "Rusticl shows a device only if RUSTICL_ENABLE names its driver: " +
		"set it to radeonsi for AMD, iris for Intel, nouveau for NVIDIA or llvmpipe for the CPU",
}

var clover = Traits{
	platform: []string{"Clover"}, namesLinuxVersion: true, settings: mesaSettings,
	upgrade:      "use Mesa's Rusticl, with RUSTICL_ENABLE=radeonsi, or AMD's ROCm",
	NoDeviceHint: "Clover is too old for clkit: use Mesa's Rusticl, which RUSTICL_ENABLE turns on",
}

var mesaSettings = []string{"RUSTICL_FEATURES", "RUSTICL_CL_VERSION", "CLOVER_"}

func mesaFeatures(d cl.Device) Features {
	name, _ := d.Info(cl.DeviceName).Text()
	return Features{ShortLoops: strings.Contains(name, "llvmpipe")}
}

// linuxVersion is what Mesa's Radeon drivers put in a device's name, as in
// "AMD Radeon RX 6600 (radeonsi, navi23, ACO, DRM 3.57, 6.8.0-117-generic)".
var linuxVersion = regexp.MustCompile(`, DRM [\d.]+(, | / )[^,)]+|DRM [\d.]+(, | / )[^,)]+(, )?`)

// StableName returns a device's name without what changes when the code does not.
func (t Traits) StableName(name string) string {
	if !t.namesLinuxVersion {
		return name
	}
	return linuxVersion.ReplaceAllString(name, "")
}
