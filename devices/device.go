package devices

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
)

// Type is the kind of a device.
type Type string

// The kinds of device.
const (
	GPU         Type = "gpu"
	CPU         Type = "cpu"
	Accelerator Type = "accelerator"
	Other       Type = "other" // custom devices, and simulators that claim to be every kind
)

// Limits are a device's sizes. Memory is in bytes.
type Limits struct {
	ComputeUnits   int    `json:"compute_units"`
	ClockMHz       int    `json:"clock_mhz"`
	AddressBits    int    `json:"address_bits"`
	GlobalMemory   int64  `json:"global_memory"`
	LocalMemory    int64  `json:"local_memory"`    // for one work-group
	ConstantMemory int64  `json:"constant_memory"` // for one argument
	MaxBuffer      int64  `json:"max_buffer"`
	Alignment      int    `json:"alignment"` // of the start of a sub-buffer
	MaxWorkGroup   int    `json:"max_work_group"`
	MaxWorkItems   [3]int `json:"max_work_items"` // in each dimension of a work-group
	MaxImage2D     [2]int `json:"max_image_2d"`   // zero without image support
	MaxImage3D     [3]int `json:"max_image_3d"`
}

// Device is one OpenCL device. It needs no closing.
type Device struct {
	handle                                  cl.Device
	platform                                *Platform
	index, name, vendor                     string
	version, driverVersion, languageVersion string
	kind                                    Type
	extensions                              []string
	limits                                  Limits
	littleEndian, unifiedMemory, available  bool
	lanes                                   int
}

func describeDevice(p *Platform, handle cl.Device, index string) (*Device, error) {
	var err error
	count := func(param uint32) int { return int(cl.Gather[uint32](handle.Info(param), &err)) }
	size := func(param uint32) int { return int(cl.Gather[uintptr](handle.Info(param), &err)) }
	long := func(param uint32) int64 { return cl.Gather[int64](handle.Info(param), &err) }
	// Deprecated since OpenCL 2.0, so a driver may refuse it.
	unified, _ := cl.Value[uint32](handle.Info(cl.DeviceHostUnifiedMemory))
	d := &Device{
		handle: handle, platform: p, index: index,
		name: text(handle.Info(cl.DeviceName)), vendor: text(handle.Info(cl.DeviceVendor)),
		version: text(handle.Info(cl.DeviceVersion)), driverVersion: text(handle.Info(cl.DriverVersion)),
		languageVersion: text(handle.Info(cl.DeviceOpenCLCVersion)),
		kind:            typeOf(long(cl.DeviceType)),
		extensions:      sortedWords(text(handle.Info(cl.DeviceExtensions))),
		littleEndian:    count(cl.DeviceEndianLittle) != 0,
		available:       count(cl.DeviceAvailable) != 0,
		lanes:           max(count(cl.DeviceNativeWidthFloat), 1),
		limits: Limits{
			ComputeUnits:   count(cl.DeviceMaxComputeUnits),
			ClockMHz:       count(cl.DeviceMaxClockFrequency),
			AddressBits:    count(cl.DeviceAddressBits),
			GlobalMemory:   long(cl.DeviceGlobalMemSize),
			LocalMemory:    long(cl.DeviceLocalMemSize),
			ConstantMemory: long(cl.DeviceMaxConstantBuffer),
			MaxBuffer:      long(cl.DeviceMaxMemAllocSize),
			Alignment:      max(count(cl.DeviceMemBaseAddrAlign)/8, 1),
			MaxWorkGroup:   size(cl.DeviceMaxWorkGroupSize),
		},
	}
	d.unifiedMemory = unified != 0 || d.kind == CPU
	if d.kind == GPU {
		d.lanes = driver.GPULanes(d.vendor)
	}
	if count(cl.DeviceImageSupport) != 0 {
		d.limits.MaxImage2D = [2]int{size(cl.DeviceImage2DMaxWidth), size(cl.DeviceImage2DMaxHeight)}
		d.limits.MaxImage3D = [3]int{size(cl.DeviceImage3DMaxWidth), size(cl.DeviceImage3DMaxHeight), size(cl.DeviceImage3DMaxDepth)}
	}
	if err != nil {
		return nil, fmt.Errorf("describing device %s: %w", index, err)
	}
	items, err := cl.Values[uintptr](handle.Info(cl.DeviceMaxWorkItemSizes))
	for i := range min(len(items), 3) {
		d.limits.MaxWorkItems[i] = int(items[i])
	}
	return d, err
}

func typeOf(bits int64) Type {
	types := map[int64]Type{cl.TypeGPU: GPU, cl.TypeCPU: CPU, cl.TypeAccelerator: Accelerator}
	return cmp.Or(types[bits&(cl.TypeCPU|cl.TypeGPU|cl.TypeAccelerator)], Other)
}

// FromHandle describes the device behind a cl_device_id that other code owns.
// A sub-device must outlive the result.
func FromHandle(handle uintptr) (*Device, error) {
	platforms, err := Platforms()
	if err != nil {
		return nil, err
	}
	if handle == 0 {
		return nil, fmt.Errorf("%w: the handle is null", ErrNoDevice)
	}
	owner, err := cl.Value[cl.Platform](cl.Device(handle).Info(cl.DevicePlatform))
	if err != nil {
		return nil, err
	}
	for _, p := range platforms {
		if p.handle != owner {
			continue
		}
		if i := slices.IndexFunc(p.devices, func(d *Device) bool { return d.Handle() == handle }); i >= 0 {
			return p.devices[i], nil
		}
		return describeDevice(p, cl.Device(handle), "")
	}
	return nil, fmt.Errorf("%w: the handle's platform is unknown to %s", ErrNoDevice, Library())
}

// Platform returns the device's platform.
func (d *Device) Platform() *Platform { return d.platform }

// Index returns "PLATFORM:DEVICE", as CLKIT_DEVICE takes it. A sub-device has none.
func (d *Device) Index() string { return d.index }

// Name returns the device's name, without padding.
func (d *Device) Name() string { return d.name }

// Vendor returns who made the device.
func (d *Device) Vendor() string { return d.vendor }

// Type returns the kind of device.
func (d *Device) Type() Type { return d.kind }

// Version returns "OpenCL", the version that the device supports and the vendor's own text.
func (d *Device) Version() string { return d.version }

// DriverVersion returns the driver's own version.
func (d *Device) DriverVersion() string { return d.driverVersion }

// LanguageVersion returns "OpenCL C" and the version that the compiler fully supports.
func (d *Device) LanguageVersion() string { return d.languageVersion }

// Extensions lists the device's extensions, sorted.
func (d *Device) Extensions() []string { return slices.Clone(d.extensions) }

// HasExtension reports whether the device has an extension, such as "cl_khr_fp64".
func (d *Device) HasExtension(name string) bool {
	_, found := slices.BinarySearch(d.extensions, name)
	return found
}

// Limits returns the device's sizes.
func (d *Device) Limits() Limits { return d.limits }

// ByteOrder returns the device's byte order.
func (d *Device) ByteOrder() binary.ByteOrder {
	if d.littleEndian {
		return binary.LittleEndian
	}
	return binary.BigEndian
}

// UnifiedMemory reports whether the device works in the host's memory, as CPUs and integrated GPUs do.
func (d *Device) UnifiedMemory() bool { return d.unifiedMemory }

// Throughput estimates the peak rate in float32 GFLOP/s from compute units,
// lanes and clock. It is good for ranking only.
func (d *Device) Throughput() float64 {
	const flopsPerMultiplyAdd = 2
	const assumedMHz = 1000 // Intel's CPU runtime reports 0 for some processors
	return flopsPerMultiplyAdd * float64(d.limits.ComputeUnits*d.lanes) * float64(cmp.Or(d.limits.ClockMHz, assumedMHz)) / 1000
}

// Handle returns the cl_device_id, which needs no release.
func (d *Device) Handle() uintptr { return uintptr(d.handle) }

// String returns the names of the device and its platform.
func (d *Device) String() string { return fmt.Sprintf("%s (%s)", d.name, d.platform.name) }
