package dl

import (
	"fmt"

	"golang.org/x/sys/windows"
)

// Open loads the library with the given name or path. A bare name is never
// looked up in the working directory.
func Open(name string) (Library, error) {
	handle, err := windows.LoadLibraryEx(name, 0, windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	return Library(handle), nil
}

// Symbol returns the address of a function, or 0 if the library lacks it.
func (l Library) Symbol(name string) uintptr {
	address, _ := windows.GetProcAddress(windows.Handle(l), name)
	return address
}

// Containing returns 0, as for a function in no library: nothing looks into a driver on Windows.
func Containing(uintptr) Library { return 0 }
