package driver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Route is how a driver reaches its device. The lower, the more direct.
type Route int

// The routes.
const (
	Native     Route = iota // the vendor's own driver, or an unknown one
	Mesa                    // one of Mesa's hardware drivers
	Translated              // a layer over Direct3D, Vulkan, CUDA or Level Zero
	Emulated                // a software renderer or a simulator
)

// RouteOf tells a device's route from its name and its platform's. The type
// does not show it: older OpenCLOn12 calls Windows' software renderer a GPU.
func RouteOf(platform, device string, gpu bool) Route {
	switch {
	case containsAny(device, "llvmpipe", "softpipe", "SwiftShader", "Microsoft Basic Render", "FPGA Emulation", "Oclgrind"):
		return Emulated
	case containsAny(platform, "OpenCLOn12", "clvk"), containsAny(device, "zink", "D3D12"),
		gpu && strings.Contains(platform, poclPlatform):
		return Translated
	case containsAny(platform, "rusticl", "Clover"):
		return Mesa
	}
	return Native
}

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// TooOld says what is wrong with a device older than OpenCL 1.2, as the rest of a
// sentence about it, and what to do. For any other CL_DEVICE_VERSION both are empty.
func TooOld(platform, version string) (flaw, fix string) {
	var major, minor int
	if _, err := fmt.Sscanf(version, "OpenCL %d.%d", &major, &minor); err != nil || major > 1 || major == 1 && minor >= 2 {
		return "", ""
	}
	return fmt.Sprintf("has only OpenCL %d.%d, where 1.2 is needed", major, minor), cmp.Or(For(platform).upgrade, "install a newer driver")
}
