package cuda

import (
	"fmt"
	"time"
	"unsafe"
)

// linger is how long a context outlives its last use. The driver makes and ends
// contexts one at a time for the whole machine, so links should share one, but
// it holds device memory, so it must not stay for good.
const linger = 5 * time.Second

// Prepare makes the context that [Link] will need, which reports any failure.
func Prepare(uuid [16]byte) {
	if lib, err := open(); err == nil {
		_ = lib.withContext(uuid, func(uintptr) error { return nil })
	}
}

// withContext calls use with the primary context of the device with the given UUID.
func (l library) withContext(uuid [16]byte, use func(context uintptr) error) error {
	device, err := l.find(uuid)
	if err != nil {
		return err
	}
	var context uintptr
	if err := l.call("cuDevicePrimaryCtxRetain", uintptr(unsafe.Pointer(&context)), device); err != nil {
		return err
	}
	err = use(context)
	time.AfterFunc(linger, func() { _ = l.call("cuDevicePrimaryCtxRelease_v2", device) })
	return err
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
