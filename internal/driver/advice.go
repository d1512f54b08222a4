package driver

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const (
	systemVendors = "/etc/OpenCL/vendors"
	nvidiaLibrary = "libnvidia-opencl.so.1"
)

// vendorsPath is the directory of .icd files, or the one file, that Linux's loaders read.
func vendorsPath() string {
	return cmp.Or(os.Getenv("OCL_ICD_VENDORS"), os.Getenv("OPENCL_VENDOR_PATH"), systemVendors)
}

// Registrations lists how Linux's loaders find drivers: the .icd files, each of
// which names a library, and the libraries that the environment names.
func Registrations() (files, libraries []string) {
	vendors := vendorsPath()
	libraries = filepath.SplitList(os.Getenv("OCL_ICD_FILENAMES"))
	if strings.HasSuffix(vendors, ".icd") {
		if filepath.Base(vendors) == vendors {
			vendors = filepath.Join(systemVendors, vendors)
		}
		return []string{vendors}, libraries
	}
	entries, _ := os.ReadDir(vendors) // without the directory there is no platform, which the caller reports
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".icd") {
			files = append(files, filepath.Join(vendors, entry.Name()))
		}
	}
	return files, libraries
}

// Hidden looks for a driver that is installed on Linux but has no platform among
// those named. It takes the registered libraries and a test of whether a library
// loads, and returns what is wrong and the fix, or nothing.
func Hidden(platforms, registered []string, loads func(library string) bool) (flaw, fix string) {
	mention := func(list []string, word string) bool {
		return slices.ContainsFunc(list, func(s string) bool { return strings.Contains(s, word) })
	}
	vendors := vendorsPath()
	switch {
	case mention(platforms, "NVIDIA") || !loads(nvidiaLibrary):
		return "", ""
	case mention(registered, "libnvidia-opencl"):
		return "NVIDIA's driver is registered but shows no platform",
			"check that nvidia-smi lists a GPU and that CUDA_VISIBLE_DEVICES does not hide it; with CUDA's own loader, export OCL_ICD_FILENAMES=" + nvidiaLibrary
	case strings.HasSuffix(vendors, ".icd"):
		return "NVIDIA's driver is installed, but OCL_ICD_VENDORS names another", "unset OCL_ICD_VENDORS"
	}
	flaw = fmt.Sprintf("NVIDIA's driver (%s) is installed, but no .icd file in %s names it, so its GPUs are hidden", nvidiaLibrary, vendors)
	if vendors != systemVendors { // quote it for a shell
		vendors = "'" + strings.ReplaceAll(vendors, "'", `'\''`) + "'"
	}
	return flaw, fmt.Sprintf("sudo mkdir -p %[1]s && echo %[2]s | sudo tee %[1]s/nvidia.icd\n"+
		"without root, put that file in a directory of your own and set OCL_ICD_VENDORS to it; CUDA's own loader needs OCL_ICD_FILENAMES=%[2]s instead",
		vendors, nvidiaLibrary)
}

// WhatToInstall is the advice for a machine that has no driver.
func WhatToInstall() string {
	switch runtime.GOOS {
	case "darwin":
		return "macOS includes OpenCL, so check CLKIT_LIBRARY, or run `brew install pocl opencl-icd-loader` and point it at that loader"
	case "windows":
		return "install your GPU's driver, or Intel's CPU Runtime for OpenCL"
	}
	return "install your GPU's driver, or PoCL for the CPU (apt install pocl-opencl-icd, dnf install pocl ocl-icd, pacman -S pocl ocl-icd)"
}
