package cl

import (
	"unsafe"

	"github.com/clkit/clkit/internal/dl"
)

var getExtensionFunction = declare("clGetExtensionFunctionAddressForPlatform")

// PoCL is the library behind a platform of PoCL's, or 0. A process may have several versions.
func (p Platform) PoCL() dl.Library {
	name := cString("clSetContentSizeBufferPoCL")
	function, _ := getExtensionFunction.word(uintptr(p), uintptr(first(name)))
	if function == 0 {
		return 0
	}
	return dl.Containing(function)
}

// PoCLBitcode returns the file in which PoCL keeps a built program's LLVM
// bitcode, or "". Asking for the binary instead would compile every kernel.
func (p Program) PoCLBitcode(pocl dl.Library) string {
	const room = 16 << 10 // PoCL 7 writes up to 4 KiB
	path := make([]byte, room)
	f := function{"pocl_cache_program_bc_path", pocl.Symbol("pocl_cache_program_bc_path")}
	_, _ = f.word(uintptr(unsafe.Pointer(&path[0])), uintptr(p), 0) // a failure leaves the path empty
	return Clean(path)
}
