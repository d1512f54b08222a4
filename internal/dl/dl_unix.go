//go:build !windows

package dl

import "github.com/ebitengine/purego"

// Open loads the library with the given name or path.
func Open(name string) (Library, error) {
	handle, err := purego.Dlopen(name, purego.RTLD_LAZY|purego.RTLD_LOCAL)
	return Library(handle), err
}

// Symbol returns the address of a function, or 0 if the library lacks it.
func (l Library) Symbol(name string) uintptr {
	address, _ := purego.Dlsym(uintptr(l), name)
	return address
}
