package doctor

import (
	"cmp"
	"context"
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

// registrations checks the .icd files through which Linux's loaders find drivers.
func (e *examination) registrations(ctx context.Context, found answer) {
	if runtime.GOOS != "linux" {
		return
	}
	vendors := cmp.Or(os.Getenv("OCL_ICD_VENDORS"), os.Getenv("OPENCL_VENDOR_PATH"), systemVendors)
	libraries := filepath.SplitList(os.Getenv("OCL_ICD_FILENAMES"))
	for _, file := range icdFiles(vendors) {
		libraries = append(libraries, e.registration(ctx, file))
	}
	if slices.ContainsFunc(found.Platforms, func(p platform) bool { return strings.Contains(p.Name, "NVIDIA") }) {
		return
	}
	if a, _ := e.probe(ctx, question{Library: nvidiaLibrary}); a.Error != "" {
		return
	}
	if slices.ContainsFunc(libraries, func(name string) bool { return strings.Contains(name, "libnvidia-opencl") }) {
		e.note("driver", Warning, "NVIDIA's driver is registered but shows no platform",
			"check that nvidia-smi lists a GPU and that CUDA_VISIBLE_DEVICES does not hide it; with CUDA's own loader, export OCL_ICD_FILENAMES="+nvidiaLibrary)
		return
	}
	if strings.HasSuffix(vendors, ".icd") {
		e.note("driver", Warning, "NVIDIA's driver is installed, but OCL_ICD_VENDORS names another", "unset OCL_ICD_VENDORS")
		return
	}
	e.note("driver", Warning, fmt.Sprintf("NVIDIA's driver (%s) is installed, but no .icd file in %s names it, so its GPUs are hidden", nvidiaLibrary, vendors),
		fmt.Sprintf("sudo mkdir -p %[1]s && echo %[2]s | sudo tee %[1]s/nvidia.icd\n"+
			"without root, put that file in a directory of your own and set OCL_ICD_VENDORS to it; CUDA's own loader needs OCL_ICD_FILENAMES=%[2]s instead",
			shellWord(vendors), nvidiaLibrary))
}

func icdFiles(vendors string) (files []string) {
	if strings.HasSuffix(vendors, ".icd") {
		if filepath.Base(vendors) == vendors {
			vendors = filepath.Join(systemVendors, vendors)
		}
		return []string{vendors}
	}
	entries, _ := os.ReadDir(vendors) // without the directory there is no platform, which is reported
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".icd") {
			files = append(files, filepath.Join(vendors, entry.Name()))
		}
	}
	return files
}

// registration checks one file, and returns the library that it names.
func (e *examination) registration(ctx context.Context, file string) string {
	text, err := os.ReadFile(file)
	if err != nil {
		e.note("driver", Warning, err.Error(), "make the file readable, or remove it")
		return ""
	}
	library := strings.TrimSuffix(string(text), "\n") // loaders trim no more than this
	if library == "" || library != strings.Trim(library, " \t\r\n\ufeff") {
		e.note("driver", Warning, fmt.Sprintf("%s holds %q", file, library), "leave only the library's name in it, with no spaces, carriage return or byte-order mark")
	} else if a, _ := e.probe(ctx, question{Library: library}); a.Error != "" {
		e.note("driver", Warning, fmt.Sprintf("%s names a library that does not load: %s", file, a.Error),
			fmt.Sprintf("reinstall the driver that provides %s, add its directory to LD_LIBRARY_PATH, or remove %s", library, file))
	}
	return library
}

func shellWord(s string) string {
	if s == systemVendors {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
