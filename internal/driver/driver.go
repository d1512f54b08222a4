// Package driver is the one place that knows how OpenCL drivers differ.
package driver

import (
	"strings"
	"time"
)

// Traits describes one driver. The zero value suits an unknown one.
type Traits struct {
	// ExportCost is the time per kernel of asking for a binary, where that
	// compiles every kernel. Such a binary also holds the work-group variants
	// that have run, and a program object keeps its first one.
	ExportCost time.Duration
	// ExportsPTX is set where the binary is compiled again on every load,
	// unless Assemble has made machine code of it.
	ExportsPTX bool
	// BlockingIsComplete is set where a blocking write is known to have reached
	// the device on return. Intel's has only taken a copy, as OpenCL 1.2 allows.
	BlockingIsComplete bool
	// FailuresStick is set where a failed command fails all later ones on its
	// queue, so that one success vouches for those before it.
	FailuresStick bool
	// SingleThreaded is set where concurrent calls crash the driver.
	SingleThreaded bool
	// RacySubBuffers is set where enqueues race with each other and with the
	// end of a sub-buffer, which crashes PoCL 7.
	RacySubBuffers bool
	// BinaryNote says why a hit saves little, where the binary is far from machine code.
	BinaryNote string
	// Nickname is what people call the platform, where its name does not say so.
	Nickname string
	// NoDeviceHint says what to try when the platform shows no device.
	NoDeviceHint string

	// bounds narrows the bounds of a kernel on a CPU, where the driver fails to check them.
	bounds func(*Bounds, Kernel)
	// compilerLibrary, with the driver's version after it, is opened by the first program, even a binary.
	compilerLibrary string
	// defaultsToOpenCL3 is set where a build without -cl-std is not OpenCL C 1.2.
	defaultsToOpenCL3 bool
	// functionsGuard is the guard of a header that declares only the built-in functions.
	functionsGuard string
	// namesLinuxVersion is set where a device's name may hold the version of the system's kernel.
	namesLinuxVersion bool
	// settings are the prefixes of the variables that change the generated code.
	settings []string
}

// For returns the traits of the driver with the given platform name.
func For(platform string) Traits {
	switch {
	case strings.Contains(platform, "Portable Computing Language"):
		return Traits{
			// Kernels take 120 to 750 ms each. Programs small enough for the
			// estimate to matter have kernels near the low end.
			ExportCost:     200 * time.Millisecond,
			RacySubBuffers: true,
			bounds:         poclBounds,
			functionsGuard: "_OPENCL_H_", defaultsToOpenCL3: true,
			Nickname:     "PoCL",
			NoDeviceHint: "PoCL shows no device when it cannot write its own cache: set POCL_CACHE_DIR to a writable directory",
			settings: []string{
				"POCL_EXTRA_BUILD_FLAGS", "POCL_WORK_GROUP_", "POCL_KERNELLIB_NAME", "POCL_LLVM_", "POCL_VECTORIZER_",
				"POCL_FULL_REPLICATION_THRESHOLD", "POCL_WILOOPS_", "POCL_FORCE_PARALLEL_OUTER_LOOP", "POCL_IGNORE_CL_STD",
				"POCL_BINARY_SPECIALIZE_WG", "POCL_MAX_WORK_GROUP_SIZE", "POCL_OFFLINE_COMPILE", "POCL_CUDA_GPU_ARCH",
			},
		}
	case strings.Contains(platform, "NVIDIA"):
		return Traits{ExportsPTX: true, BlockingIsComplete: true, FailuresStick: true, compilerLibrary: "libnvidia-nvvm.so."}
	case strings.Contains(platform, "Intel"):
		t := Traits{bounds: intelBounds, settings: []string{
			"CL_CONFIG_", "VOLCANO_", "IGC_", "NEOReadDebugKeys", "OverrideDefaultFP64Settings",
			"InjectApiBuildOptions", "InjectInternalBuildOptions",
		}}
		if strings.Contains(platform, "Graphics") { // its GPU driver reads every setting under this prefix too
			t.settings = append(t.settings, "NEO_", "ONEAPI_PVC_SEND_WAR_WA")
		}
		return t
	case strings.Contains(platform, "AMD"):
		return Traits{settings: []string{
			"AMD_OCL_BUILD_OPTIONS", "AMD_OCL_LINK_OPTIONS", "HSA_OVERRIDE_GFX_VERSION", "HSA_XNACK", "GPU_ENABLE_W",
			"AMD_COMGR_DRIVER_OPTIONS_APPEND", "AMD_COMGR_HOTSWAP_",
		}}
	case strings.Contains(platform, "Oclgrind"):
		return Traits{SingleThreaded: true, bounds: oclgrindBounds, settings: []string{"OCLGRIND_BUILD_OPTIONS", "OCLGRIND_INTERACTIVE"}}
	case strings.Contains(platform, "rusticl"), strings.Contains(platform, "Clover"):
		t := Traits{namesLinuxVersion: true, settings: []string{"RUSTICL_FEATURES", "RUSTICL_CL_VERSION", "CLOVER_"}}
		t.NoDeviceHint = "Clover is too old for clkit: use Mesa's Rusticl, which RUSTICL_ENABLE turns on"
		if strings.Contains(platform, "rusticl") {
			t.NoDeviceHint = "Rusticl shows a device only if RUSTICL_ENABLE names its driver: " +
				"set it to radeonsi for AMD, iris for Intel, nouveau for NVIDIA or llvmpipe for the CPU"
			t.BinaryNote = "Rusticl's binary is only SPIR-V, which it compiles again on loading, so a hit saves only part of a build"
		}
		return t
	case platform == apple:
		return Traits{BinaryNote: "on Apple silicon the driver's binary is only the source, so a hit saves little"}
	}
	return Traits{}
}

// GPULanes estimates how many floats one compute unit of a vendor's GPU works
// on per cycle. OpenCL has no query for it.
func GPULanes(vendor string) int {
	switch vendor = strings.ToLower(vendor); {
	case strings.Contains(vendor, "nvidia"), strings.Contains(vendor, "apple"):
		return 128
	case strings.Contains(vendor, "amd"), strings.Contains(vendor, "advanced micro"):
		return 64
	case strings.Contains(vendor, "intel"):
		return 8
	}
	return 16
}
