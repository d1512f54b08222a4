// Package cuda links PTX to machine code with the library that comes with
// NVIDIA's display driver. It needs no toolkit.
package cuda

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/clkit/clkit/internal/dl"
)

const inputPTX = 1 // CU_JIT_INPUT_PTX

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

// Link compiles ptx for the device with the given UUID.
func Link(uuid [16]byte, ptx []byte) (code []byte, err error) {
	lib, err := open()
	if err != nil {
		return nil, err
	}
	device, err := lib.find(uuid)
	if err != nil {
		return nil, err
	}
	// The current context belongs to the thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var context, state uintptr
	if err := lib.call("cuDevicePrimaryCtxRetain", uintptr(unsafe.Pointer(&context)), device); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, lib.call("cuDevicePrimaryCtxRelease_v2", device)) }()
	if err := lib.call("cuCtxPushCurrent_v2", context); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, lib.call("cuCtxPopCurrent_v2", uintptr(unsafe.Pointer(&context)))) }()
	if err := lib.call("cuLinkCreate_v2", 0, 0, 0, uintptr(unsafe.Pointer(&state))); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, lib.call("cuLinkDestroy", state)) }()

	text := append(bytes.Clone(bytes.TrimRight(ptx, "\x00")), 0)
	if err := lib.call("cuLinkAddData_v2", state, inputPTX, uintptr(unsafe.Pointer(&text[0])), uintptr(len(text)), 0, 0, 0, 0); err != nil {
		return nil, err
	}
	var start *byte
	var size uintptr
	if err := lib.call("cuLinkComplete", state, uintptr(unsafe.Pointer(&start)), uintptr(unsafe.Pointer(&size))); err != nil {
		return nil, err
	}
	return bytes.Clone(unsafe.Slice(start, size)), nil
}

// find goes by UUID because CUDA and OpenCL may number the devices differently.
func (l library) find(uuid [16]byte) (uintptr, error) {
	var count, device int32
	if err := l.call("cuDeviceGetCount", uintptr(unsafe.Pointer(&count))); err != nil {
		return 0, err
	}
	for ordinal := range uintptr(count) {
		var candidate [16]byte
		if err := l.call("cuDeviceGet", uintptr(unsafe.Pointer(&device)), ordinal); err != nil {
			return 0, err
		}
		if err := l.call("cuDeviceGetUuid_v2", uintptr(unsafe.Pointer(&candidate)), uintptr(device)); err != nil {
			return 0, err
		}
		if candidate == uuid {
			return uintptr(device), nil
		}
	}
	return 0, fmt.Errorf("no CUDA device has the UUID %x", uuid)
}
