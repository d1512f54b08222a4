package cl

import "unsafe"

// Kernel is a cl_kernel. Setting its arguments is not thread-safe.
type Kernel uintptr

// Parameters of Kernel.Info, Kernel.ArgInfo and Kernel.WorkGroupInfo.
const (
	KernelNumArgs          = 0x1191
	KernelArgAddress       = 0x1196
	KernelArgAccess        = 0x1197
	KernelArgTypeName      = 0x1198
	KernelArgTypeQualifier = 0x1199
	KernelArgName          = 0x119A
	KernelWorkGroupSize    = 0x11B0
	KernelCompileGroupSize = 0x11B1
	KernelLocalMemSize     = 0x11B2
	KernelGroupMultiple    = 0x11B3
	KernelPrivateMemSize   = 0x11B4
)

// Answers to KernelArgAddress, KernelArgAccess and KernelArgTypeQualifier.
const (
	AddressGlobal   = 0x119B
	AddressLocal    = 0x119C
	AddressConstant = 0x119D
	AccessReadOnly  = 0x11A0
	AccessWriteOnly = 0x11A1
	AccessReadWrite = 0x11A2
	QualifierConst  = 1 << 0
)

var (
	createKernel           = declare("clCreateKernel")
	releaseKernel          = declare("clReleaseKernel")
	getKernelInfo          = declare("clGetKernelInfo")
	getKernelArgInfo       = declare("clGetKernelArgInfo")
	getKernelWorkGroupInfo = declare("clGetKernelWorkGroupInfo")
	setKernelArg           = declare("clSetKernelArg")
)

// NewKernel makes a kernel object.
func (p Program) NewKernel(name string) (Kernel, error) {
	handle, err := createKernel.create(uintptr(p), uintptr(first(cString(name))))
	return Kernel(handle), err
}

// Release drops a reference.
func (k Kernel) Release() error { return releaseKernel.count(uintptr(k), -1) }

// Info asks clGetKernelInfo.
func (k Kernel) Info(param uint32) Query { return query(getKernelInfo, uintptr(k), uintptr(param)) }

// ArgInfo asks clGetKernelArgInfo.
func (k Kernel) ArgInfo(index int, param uint32) Query {
	return query(getKernelArgInfo, uintptr(k), uintptr(index), uintptr(param))
}

// WorkGroupInfo asks clGetKernelWorkGroupInfo.
func (k Kernel) WorkGroupInfo(d Device, param uint32) Query {
	return query(getKernelWorkGroupInfo, uintptr(k), uintptr(d), uintptr(param))
}

// SetValue sets an argument to a copy of value.
func (c *Command) SetValue(k Kernel, index int, value []byte) error {
	c.value = append(c.value[:0], value...)
	return setKernelArg.status(c.list(uintptr(k), uintptr(index), uintptr(len(value)), uintptr(first(c.value))))
}

// SetHandle sets an argument to a memory object or a sampler.
func (c *Command) SetHandle(k Kernel, index int, handle uintptr) error {
	c.sizes[0][0] = handle
	return setKernelArg.status(c.list(uintptr(k), uintptr(index), unsafe.Sizeof(handle), c.vector(0)))
}

// SetLocal gives an argument size bytes of local memory.
func (c *Command) SetLocal(k Kernel, index, size int) error {
	return setKernelArg.status(c.list(uintptr(k), uintptr(index), uintptr(size), 0))
}
