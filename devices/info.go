package devices

import (
	"fmt"

	"github.com/clkit/clkit/internal/cl"
)

// InfoValue lists the Go types for OpenCL's answers: bool for cl_bool, uint32
// for cl_uint and enumerations, uint64 for cl_ulong and bit fields, uintptr for
// size_t and handles, string for char[], slices for arrays, []byte for anything.
type InfoValue interface {
	bool | int32 | uint32 | uint64 | uintptr | string | []byte | []uint32 | []uint64 | []uintptr
}

// Info asks clGetDeviceInfo for any parameter. An answer of another size than T is an error.
//
//	cacheLine, err := devices.Info[uint32](d, 0x101D) // CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE
func Info[T InfoValue](d *Device, param uint32) (T, error) {
	return ask[T](d.handle.Info(param), d, param)
}

// PlatformInfo is [Info] for clGetPlatformInfo.
func PlatformInfo[T InfoValue](p *Platform, param uint32) (T, error) {
	return ask[T](p.handle.Info(param), p, param)
}

func ask[T InfoValue](q cl.Query, subject fmt.Stringer, param uint32) (value T, err error) {
	switch target := any(&value).(type) {
	case *bool:
		*target = cl.Gather[uint32](q, &err) != 0
	case *string:
		*target, err = q.Text()
	case *[]byte:
		*target, err = q.Bytes()
	case *[]uint32:
		*target, err = cl.Values[uint32](q)
	case *[]uint64:
		*target, err = cl.Values[uint64](q)
	case *[]uintptr:
		*target, err = cl.Values[uintptr](q)
	default:
		value, err = cl.Value[T](q)
	}
	if err != nil {
		var zero T
		return zero, fmt.Errorf("asking %v for parameter %#x as %T: %w", subject, param, zero, err)
	}
	return value, nil
}
