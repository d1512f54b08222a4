package cl

// Platform is a cl_platform_id.
type Platform uintptr

// Device is a cl_device_id.
type Device uintptr

// Parameters of Platform.Info.
const (
	PlatformVersion    = 0x0901
	PlatformName       = 0x0902
	PlatformVendor     = 0x0903
	PlatformExtensions = 0x0904
)

// Parameters of Device.Info.
const (
	DeviceType              = 0x1000
	DeviceVendorID          = 0x1001
	DeviceMaxComputeUnits   = 0x1002
	DeviceMaxWorkGroupSize  = 0x1004
	DeviceMaxWorkItemSizes  = 0x1005
	DeviceMaxClockFrequency = 0x100C
	DeviceAddressBits       = 0x100D
	DeviceMaxMemAllocSize   = 0x1010
	DeviceImage2DMaxWidth   = 0x1011
	DeviceImage2DMaxHeight  = 0x1012
	DeviceImage3DMaxWidth   = 0x1013
	DeviceImage3DMaxHeight  = 0x1014
	DeviceImage3DMaxDepth   = 0x1015
	DeviceImageSupport      = 0x1016
	DeviceMaxParameterSize  = 0x1017
	DeviceMemBaseAddrAlign  = 0x1019
	DeviceGlobalMemSize     = 0x101F
	DeviceMaxConstantBuffer = 0x1020
	DeviceLocalMemSize      = 0x1023
	DeviceEndianLittle      = 0x1026
	DeviceAvailable         = 0x1027
	DeviceQueueProperties   = 0x102A
	DeviceName              = 0x102B
	DeviceVendor            = 0x102C
	DriverVersion           = 0x102D
	DeviceVersion           = 0x102F
	DeviceExtensions        = 0x1030
	DevicePlatform          = 0x1031
	DeviceHostUnifiedMemory = 0x1035
	DeviceNativeWidthFloat  = 0x103A
	DeviceOpenCLCVersion    = 0x103D
	DeviceSVMCapabilities   = 0x1053
	DeviceILVersion         = 0x105B
)

// Bits of DeviceType.
const (
	TypeCPU         = 1 << 1
	TypeGPU         = 1 << 2
	TypeAccelerator = 1 << 3
	typeAll         = 0xFFFFFFFF
)

var (
	getPlatformIDs       = declare("clGetPlatformIDs")
	getPlatformInfo      = declare("clGetPlatformInfo")
	getDeviceIDs         = declare("clGetDeviceIDs")
	getDeviceInfo        = declare("clGetDeviceInfo")
	getExtensionFunction = declare("clGetExtensionFunctionAddressForPlatform")
)

// Platforms lists the installed platforms. None is not an error.
func Platforms() ([]Platform, error) {
	platforms, err := list[Platform](query(getPlatformIDs), PlatformNotFound)
	for _, p := range platforms {
		p.settleSignals()
	}
	return platforms, err
}

// Devices lists the platform's devices. None is not an error.
func (p Platform) Devices() ([]Device, error) {
	return list[Device](query(getDeviceIDs, uintptr(p), typeAll), DeviceNotFound)
}

func list[T ~uintptr](q Query, noneFound int) ([]T, error) {
	defer keepSignals()()
	handles, err := counted[T](q)
	if HasCode(err, noneFound) {
		return nil, nil
	}
	return handles, err
}

// Info asks clGetPlatformInfo.
func (p Platform) Info(param uint32) Query { return query(getPlatformInfo, uintptr(p), uintptr(param)) }

// Info asks clGetDeviceInfo.
func (d Device) Info(param uint32) Query { return query(getDeviceInfo, uintptr(d), uintptr(param)) }

// ExtensionFunction returns the address of an extension's function, or 0.
func (p Platform) ExtensionFunction(name string) uintptr {
	address, _ := getExtensionFunction.word(uintptr(p), uintptr(first(cString(name))))
	return address
}
