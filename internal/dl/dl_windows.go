package dl

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// Open loads the library with the given name or path. A bare name is never
// looked up in the working directory. A path also finds the DLLs beside it.
func Open(name string) (Library, error) {
	path, search := name, uintptr(windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	if full, err := filepath.Abs(name); err == nil && filepath.Base(name) != name {
		// Windows takes this flag only with a full path in backslashes.
		path, search = full, search|windows.LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR
	}
	handle, err := windows.LoadLibraryEx(path, 0, search)
	if err == nil {
		return Library(handle), nil
	}
	if _, missing := os.Stat(path); missing == nil && filepath.IsAbs(path) && errors.Is(err, windows.ERROR_MOD_NOT_FOUND) {
		return 0, fmt.Errorf("%s: a DLL that it needs is not beside it, beside the program or in System32: %w", name, err)
	}
	return 0, fmt.Errorf("%s: %w", name, err)
}

// Symbol returns the address of a function, or 0 if the library lacks it.
func (l Library) Symbol(name string) uintptr {
	address, _ := windows.GetProcAddress(windows.Handle(l), name)
	return address
}

// Containing returns 0, as for a function in no library: nothing looks into a driver on Windows.
func Containing(uintptr) Library { return 0 }
