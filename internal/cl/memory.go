package cl

import (
	"sync"
	"unsafe"
)

// Mem is a cl_mem: a buffer or an image.
type Mem uintptr

// Sampler is a cl_sampler.
type Sampler uintptr

// Flags of a memory object.
const (
	MemReadWrite    = 1 << 0
	MemWriteOnly    = 1 << 1
	MemReadOnly     = 1 << 2
	memUseHostPtr   = 1 << 3
	MemAllocHostPtr = 1 << 4
)

// Bits of DeviceSVMCapabilities.
const (
	SVMCoarseGrain = 1 << 0
)

// Parameters of Mem.Info, and the answers to MemType.
const (
	MemType    = 0x1100
	MemFlags   = 0x1101
	MemSize    = 0x1102
	MemContext = 0x1106
	MemParent  = 0x1107
	MemOffset  = 0x1108
	MemBuffer  = 0x10F0
	MemImage2D = 0x10F1
	MemImage3D = 0x10F2
)

// Settings of a sampler. Clamp, repeat and mirrored repeat follow AddressClampToEdge in that order.
const (
	AddressClampToEdge = 0x1131
	FilterNearest      = 0x1140
	FilterLinear       = 0x1141
)

const (
	memReferenceCount = 0x1105
	regionSubBuffer   = 0x1220
)

var (
	createBuffer    = declare("clCreateBuffer")
	createSubBuffer = declare("clCreateSubBuffer")
	createImage     = declare("clCreateImage")
	getImageFormats = declare("clGetSupportedImageFormats")
	retainMem       = declare("clRetainMemObject")
	releaseMem      = declare("clReleaseMemObject")
	getMemInfo      = declare("clGetMemObjectInfo")
	createSampler   = declare("clCreateSampler")
	releaseSampler  = declare("clReleaseSampler")
	svmAlloc        = declare("clSVMAlloc")
	svmFree         = declare("clSVMFree")
)

// NewBuffer makes an uninitialised buffer.
func (c Context) NewBuffer(flags uint64, size int) (Mem, error) {
	handle, err := createBuffer.create(uintptr(c), uintptr(flags), uintptr(size), 0)
	return Mem(handle), err
}

// BufferOver makes a buffer whose storage is the given shared virtual memory.
func (c Context) BufferOver(flags uint64, shared []byte) (Mem, error) {
	handle, err := createBuffer.create(uintptr(c), uintptr(flags|memUseHostPtr), uintptr(len(shared)), Address(shared))
	return Mem(handle), err
}

// SubBuffer makes a window on a buffer that is not itself one.
func (m Mem) SubBuffer(offset, size int) (Mem, error) {
	region := [2]uintptr{uintptr(offset), uintptr(size)}
	handle, err := createSubBuffer.create(uintptr(m), 0, regionSubBuffer, uintptr(unsafe.Pointer(&region)))
	return Mem(handle), err
}

// Retain adds a reference.
func (m Mem) Retain() error { return retainMem.count(uintptr(m), +1) }

// Release drops a reference.
func (m Mem) Release() error { return releaseMem.count(uintptr(m), -1) }

// Info asks clGetMemObjectInfo.
func (m Mem) Info(param uint32) Query { return query(getMemInfo, uintptr(m), uintptr(param)) }

// ImageFormat is a cl_image_format.
type ImageFormat struct{ Order, Type uint32 }

// imageDesc is a cl_image_desc.
type imageDesc struct {
	kind                            uint32
	width, height, depth            uintptr
	arraySize, rowPitch, slicePitch uintptr
	mipLevels, samples              uint32
	buffer                          uintptr
}

// NewImage makes an uninitialised image of kind MemImage2D or MemImage3D.
func (c Context) NewImage(flags uint64, kind uint32, format ImageFormat, size [3]int) (Mem, error) {
	desc := imageDesc{kind: kind, width: uintptr(size[0]), height: uintptr(size[1]), depth: uintptr(size[2])}
	handle, err := createImage.create(uintptr(c), uintptr(flags), uintptr(unsafe.Pointer(&format)), uintptr(unsafe.Pointer(&desc)), 0)
	return Mem(handle), err
}

// ImageFormats lists the formats that the context supports for a kind of image.
func (c Context) ImageFormats(flags uint64, kind uint32) ([]ImageFormat, error) {
	return counted[ImageFormat](query(getImageFormats, uintptr(c), uintptr(flags), uintptr(kind)))
}

// NewSampler makes a sampler.
func (c Context) NewSampler(normalized bool, addressing, filter uint32) (Sampler, error) {
	handle, err := createSampler.create(uintptr(c), boolean(normalized), uintptr(addressing), uintptr(filter))
	return Sampler(handle), err
}

// Release drops a reference.
func (s Sampler) Release() error { return releaseSampler.count(uintptr(s), -1) }

// sharing makes these calls take turns, since NVIDIA fails an allocation that meets another call.
var sharing sync.Mutex

// AllocShared allocates shared virtual memory, which FreeShared gives back.
func (c Context) AllocShared(flags uint64, size int) ([]byte, error) {
	sharing.Lock()
	defer sharing.Unlock()
	address, err := svmAlloc.invoke([]uintptr{uintptr(c), uintptr(flags), uintptr(size), 0})
	if err != nil {
		return nil, err
	}
	if address == 0 {
		return nil, svmAlloc.check(AllocationFailure)
	}
	objects.Add(1)
	return foreign(address, size), nil
}

// FreeShared frees shared virtual memory at once, even if commands still use it.
func (c Context) FreeShared(memory []byte) error {
	sharing.Lock()
	defer sharing.Unlock()
	objects.Add(-1)
	_, err := svmFree.invoke([]uintptr{uintptr(c), Address(memory)})
	return err
}
