package driver

import (
	"math"

	"github.com/clkit/clkit/internal/cl"
)

// stackReserve is for the frames of the driver and the built-in functions.
const stackReserve = 64 << 10

// Kernel is a kernel of a program that is built for Device.
type Kernel struct {
	Device  cl.Device
	Program cl.Program
	Handle  cl.Kernel
	Name    string
	Local   int64 // the bytes of local memory that the driver reports before any argument is set
}

// Bounds are the limits of a kernel's launches past which its driver crashes or
// skips the work, where it should refuse. Limits that the driver checks are left to it.
type Bounds struct {
	Groups int // work-groups in a launch
	// Items is the work-items of a group whose private memory fits. It may be 0.
	Items int
	// DefaultItems is the most for a launch that leaves the size of a group open.
	DefaultItems int
	Private      int64 // bytes for each work-item, if Items is limited

	Local, LocalRoom int64 // the bytes of local memory that the kernel declares, and may

	// Err says why private memory is not known, and so goes unchecked.
	Err error
}

// Bounds works out a kernel's bounds, which on PoCL takes a millisecond or so.
func (t Traits) Bounds(k Kernel) Bounds {
	b := Bounds{Groups: math.MaxInt, Items: math.MaxInt, DefaultItems: math.MaxInt}
	if t.bounds != nil && number(k.Device.Info(cl.DeviceType))&cl.TypeCPU != 0 {
		b.Local, b.LocalRoom = k.Local, number(k.Device.Info(cl.DeviceLocalMemSize))
		t.bounds(&b, k)
	}
	return b
}

// number returns a 64-bit answer that every driver has.
func number(q cl.Query) int64 {
	value, _ := cl.Value[int64](q)
	return value
}
