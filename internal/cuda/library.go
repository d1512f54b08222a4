// Package cuda links PTX to machine code with the library that comes with
// NVIDIA's display driver. It needs no toolkit.
package cuda

import (
	"fmt"
	"runtime"
	"sync"

	"github.com/ebitengine/purego"

	"github.com/clkit/clkit/internal/dl"
)

type library struct{ dl.Library }

var open = sync.OnceValues(func() (library, error) {
	name := "libcuda.so.1"
	if runtime.GOOS == "windows" {
		name = "nvcuda.dll"
	}
	opened, err := dl.Open(name)
	if err != nil {
		return library{}, err
	}
	lib := library{opened}
	return lib, lib.call("cuInit", 0)
})

//go:uintptrescapes
func (l library) call(name string, args ...uintptr) error {
	address := l.Symbol(name)
	if address == 0 {
		return fmt.Errorf("the CUDA library lacks %s", name)
	}
	if result, _, _ := purego.SyscallN(address, args...); int32(result) != 0 {
		return fmt.Errorf("%s: CUDA error %d", name, int32(result))
	}
	return nil
}
