package driver

import "testing"

func TestStableName(t *testing.T) {
	for name, want := range map[string]string{
		"AMD Radeon Graphics (radeonsi, renoir, ACO, DRM 3.57, 6.8.0-117-generic)": "AMD Radeon Graphics (radeonsi, renoir, ACO)",
		"Radeon RX 580 (POLARIS10, DRM 3.35.0, 5.4.0-42-generic, LLVM 10.0.0)":     "Radeon RX 580 (POLARIS10, LLVM 10.0.0)",
		"AMD CEDAR (DRM 2.50.0 / 5.15.0+, LLVM 13.0.1)":                            "AMD CEDAR (LLVM 13.0.1)",
		"llvmpipe (LLVM 19.1.7, 256 bits)":                                         "llvmpipe (LLVM 19.1.7, 256 bits)",
	} {
		if got := For("rusticl").StableName(name); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
