// Package cl is the only code that calls the OpenCL library. It is a thin
// binding: handles are plain values that the caller releases, and nothing is
// checked beyond what the driver checks.
package cl

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"

	"github.com/clkit/clkit/internal/dl"
)

// ErrNoLibrary reports that no OpenCL library could be loaded.
var ErrNoLibrary = errors.New("no OpenCL library")

var library struct {
	sync.Mutex
	name string // empty until one is loaded
}

// Load loads the OpenCL library once for the process. With an empty name it
// takes CLKIT_LIBRARY or else the system's loader, or keeps the one in use.
func Load(name string) error {
	library.Lock()
	defer library.Unlock()
	if library.name != "" {
		if name != "" && name != library.name {
			return fmt.Errorf("cannot load %q: %q is already in use; name the library before any other call", name, library.name)
		}
		return nil
	}
	if SizeOf[uintptr]() < 8 { // a cl_bitfield is passed as one word
		return fmt.Errorf("clkit needs a 64-bit process: %w", errors.ErrUnsupported)
	}
	candidates, prefix := systemLibraries(), ""
	if name != "" {
		candidates = []string{name}
	} else if name = os.Getenv("CLKIT_LIBRARY"); name != "" {
		candidates, prefix = []string{name}, "CLKIT_LIBRARY: "
	}
	var first error
	for _, candidate := range candidates {
		err := bind(candidate)
		if err == nil {
			library.name = candidate
			return nil
		}
		first = cmp.Or(first, err)
	}
	return fmt.Errorf("%w (%s%w)", ErrNoLibrary, prefix, first)
}

// LibraryName returns the name of the library in use, or "".
func LibraryName() string {
	library.Lock()
	defer library.Unlock()
	return library.name
}

func systemLibraries() []string {
	switch runtime.GOOS {
	case "darwin":
		return []string{"/System/Library/Frameworks/OpenCL.framework/OpenCL"}
	case "windows":
		return []string{"OpenCL.dll"}
	default:
		return []string{"libOpenCL.so.1", "libOpenCL.so"}
	}
}

func bind(name string) error {
	defer keepSignals()()
	lib, err := dl.Open(name)
	if err != nil {
		return err
	}
	if lib.Symbol(getPlatformIDs.name) == 0 {
		return fmt.Errorf("%s does not export %s", name, getPlatformIDs.name)
	}
	for _, f := range functions {
		f.address = lib.Symbol(f.name)
	}
	return nil
}
