//go:build !windows

package dl

import (
	"runtime"

	"github.com/ebitengine/purego"
)

// The system keeps the reason for a failure per thread, and purego fetches it
// with a second call, so these functions stay on one thread.

// Open loads the library with the given name or path.
func Open(name string) (Library, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	handle, err := purego.Dlopen(name, purego.RTLD_LAZY|purego.RTLD_LOCAL)
	return Library(handle), err
}

// Symbol returns the address of a function, or 0 if the library lacks it.
func (l Library) Symbol(name string) uintptr {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	address, _ := purego.Dlsym(uintptr(l), name)
	return address
}
