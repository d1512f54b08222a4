package dl

import "github.com/ebitengine/purego"

const noLoad = 4 // RTLD_NOLOAD

// Loaded reports whether the process has a library of the given name already.
func Loaded(name string) bool {
	handle, _ := purego.Dlopen(name, purego.RTLD_LAZY|noLoad)
	return handle != 0
}
