//go:build !windows

package cl

import (
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/clkit/clkit/internal/dl"
)

// threadAttributes is room for any platform's pthread_attr_t.
type threadAttributes [16]uintptr

// apply calls a pthread function on the attributes, and reports whether it exists and succeeded.
//
//go:uintptrescapes
func (a *threadAttributes) apply(name string, arg uintptr) bool {
	function := dl.Library(purego.RTLD_DEFAULT).Symbol(name)
	if function == 0 {
		return false
	}
	failure, _, _ := purego.SyscallN(function, uintptr(unsafe.Pointer(a)), arg)
	return int32(failure) == 0
}

// ThreadStack returns the bytes of stack that a new thread gets, Go's own too, or 0 if that is not known.
func ThreadStack() (size int64) {
	var a threadAttributes
	if a.apply("pthread_attr_init", 0) {
		a.apply("pthread_attr_getstacksize", uintptr(unsafe.Pointer(&size)))
		a.apply("pthread_attr_destroy", 0)
	}
	return size
}

// SetThreadStack sets that size for the whole process, and reports whether it could. Only glibc can set it back.
func SetThreadStack(size int64) bool {
	var a threadAttributes
	if dl.Library(purego.RTLD_DEFAULT).Symbol("gnu_get_libc_version") == 0 || !a.apply("pthread_getattr_default_np", 0) {
		return false
	}
	defer a.apply("pthread_attr_destroy", 0)
	return a.apply("pthread_attr_setstacksize", uintptr(size)) && a.apply("pthread_setattr_default_np", 0)
}
