//go:build !windows

package cl

import (
	"cmp"
	"sync"

	"github.com/ebitengine/purego"

	"github.com/clkit/clkit/internal/dl"
)

// stdout is C's fflush, and its arguments for the standard output.
var stdout = sync.OnceValues(func() (fflush uintptr, args []uintptr) {
	libc := dl.Library(purego.RTLD_DEFAULT)
	variable := cmp.Or(libc.Symbol("stdout"), libc.Symbol("__stdoutp"))
	if variable == 0 {
		return 0, nil
	}
	return libc.Symbol("fflush"), Elements[uintptr](foreign(variable, SizeOf[uintptr]()))
})

// FlushOutput writes out what kernels have printed. Drivers print through C's
// stdout, which holds text back unless it leads to a terminal, and which a Go
// program does not flush as it exits.
func FlushOutput() {
	if fflush, args := stdout(); fflush != 0 {
		purego.SyscallN(fflush, args...)
	}
}
