package driver

import (
	"math"
	"os"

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
	if t.bounds != nil && k.deviceInfo(cl.DeviceType)&cl.TypeCPU != 0 {
		b.Local, b.LocalRoom = k.Local, k.deviceInfo(cl.DeviceLocalMemSize)
		t.bounds(&b, k)
	}
	return b
}

// info and deviceInfo ask for a 64-bit answer that every driver has.
func (k Kernel) info(param uint32) int64 {
	value, _ := cl.Value[int64](k.Handle.WorkGroupInfo(k.Device, param))
	return value
}

func (k Kernel) deviceInfo(param uint32) int64 {
	value, _ := cl.Value[int64](k.Device.Info(param))
	return value
}

// intelBounds is for Intel's CPU runtime.
func intelBounds(b *Bounds, k Kernel) {
	// Up to this much it takes for granted on any stack, though a thread that waits also runs work-groups.
	const assumedStack = 7<<20 + 512<<10
	// It reports the sum for a scalar version and one of up to 16 lanes, and may run either.
	const copies = 17
	b.Private = k.info(cl.KernelPrivateMemSize)
	// It lowers the kernel's limit, without enforcing it, for memory that is kept
	// across a barrier, which is on the heap, and to 1 for a very large stack.
	limit, stack := k.info(cl.KernelWorkGroupSize), cl.ThreadStack()
	lowered := limit < k.deviceInfo(cl.DeviceMaxWorkGroupSize)
	switch {
	case (!lowered || limit == 1) && stack > 0 && stack < assumedStack && b.Private > stack-stackReserve && b.Private <= copies*assumedStack:
		b.Items = 0
	case lowered && b.Private > 0: // if it cannot allocate the memory, it reports success and runs nothing
		b.Items = int(k.deviceInfo(cl.DeviceGlobalMemSize) / b.Private)
	}
}

// oclgrindBounds keeps the simulator's list of all of a launch's groups, at 24 bytes each, under 2 GiB.
func oclgrindBounds(b *Bounds, _ Kernel) {
	if os.Getenv("OCLGRIND_QUICK") != "1" { // which runs only the first and the last
		b.Groups = 1 << 26
	}
}
