package cuda

import "unsafe"

const Linger = linger

// HasContext reports whether this process holds the device's primary context.
func HasContext(uuid [16]byte) (bool, error) {
	lib, err := open()
	if err != nil {
		return false, err
	}
	device, err := lib.find(uuid)
	if err != nil {
		return false, err
	}
	var flags, active int32
	err = lib.call("cuDevicePrimaryCtxGetState", device, uintptr(unsafe.Pointer(&flags)), uintptr(unsafe.Pointer(&active)))
	return active != 0, err
}
