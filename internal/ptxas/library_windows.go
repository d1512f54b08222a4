package ptxas

import (
	"path/filepath"

	"golang.org/x/sys/windows"
)

// The driver keeps its assembler in the driver store, which Windows does not
// search. The OpenCL driver that is in use comes from the same directory.
func libraryName() string { return beside("nvopencl64.dll", "nvptxJitCompiler64.dll") }

// beside returns the path of name in the directory of a loaded module, or name alone if that is not loaded.
func beside(module, name string) string {
	var handle windows.Handle
	if windows.GetModuleHandleEx(windows.GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT, windows.StringToUTF16Ptr(module), &handle) != nil {
		return name
	}
	path := make([]uint16, windows.MAX_LONG_PATH)
	n, err := windows.GetModuleFileName(handle, &path[0], uint32(len(path)))
	if err != nil {
		return name
	}
	return filepath.Join(filepath.Dir(windows.UTF16ToString(path[:n])), name)
}
