package driver

import (
	"slices"
	"testing"
)

func TestForTellsPlatformsApart(t *testing.T) {
	for platform, want := range map[string]Traits{
		"Portable Computing Language": pocl, "NVIDIA CUDA": nvidia, "AMD Accelerated Parallel Processing": amd,
		"Intel(R) OpenCL": intel, "Intel(R) OpenCL Graphics": intelGPU, "Intel(R) OpenCL HD Graphics": intelGPU,
		"Oclgrind": oclgrind, "rusticl": rusticl, "Clover": clover, "Apple": apple, "Some Graphics": {}, "": {},
	} {
		got := For(platform)
		if !slices.Equal(got.platform, want.platform) || got.Exporter == nil {
			t.Fatalf("%q has the traits of %q, and the exporter %v", platform, got.platform, got.Exporter)
		}
		// The builder finds an Assembler by its methods, so a changed one would go unnoticed.
		if _, assembles := got.Exporter.(Assembler); assembles != (platform == "NVIDIA CUDA") {
			t.Errorf("%q assembles: %v", platform, assembles)
		}
	}
}
