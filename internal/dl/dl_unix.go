//go:build !windows

package dl

import (
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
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

// Containing returns the library that holds a function or a variable, or 0.
func Containing(address uintptr) Library {
	var info struct { // a Dl_info
		path *byte
		_    [3]uintptr
	}
	dladdr := Library(purego.RTLD_DEFAULT).Symbol("dladdr")
	if dladdr == 0 {
		return 0
	}
	if found, _, _ := purego.SyscallN(dladdr, address, uintptr(unsafe.Pointer(&info))); int32(found) == 0 {
		return 0
	}
	library, _ := Open(unix.BytePtrToString(info.path))
	return library
}
