package cl

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"unsafe"
)

// Program is a cl_program.
type Program uintptr

// Parameters of Program.Info and Program.BuildInfo.
const (
	ProgramContext      = 0x1161
	ProgramDevices      = 0x1163
	programBinarySizes  = 0x1165
	programBinaries     = 0x1166
	programNumKernels   = 0x1167
	programKernelNames  = 0x1168
	ProgramBuildStatus  = 0x1181
	ProgramBuildLog     = 0x1183
	ProgramVariableSize = 0x1185
)

var (
	createProgramWithSource = declare("clCreateProgramWithSource")
	createProgramWithBinary = declare("clCreateProgramWithBinary")
	createProgramWithIL     = declare("clCreateProgramWithIL")
	buildProgram            = declare("clBuildProgram")
	retainProgram           = declare("clRetainProgram")
	releaseProgram          = declare("clReleaseProgram")
	getProgramInfo          = declare("clGetProgramInfo")
	getProgramBuildInfo     = declare("clGetProgramBuildInfo")
)

// ProgramFromSource makes an unbuilt program from OpenCL C.
func (c Context) ProgramFromSource(code string) (Program, error) {
	text := &cString(code)[0]
	handle, err := createProgramWithSource.create(uintptr(c), 1, uintptr(unsafe.Pointer(&text)), 0)
	return Program(handle), err
}

// ProgramFromBinary makes an unbuilt program for one device. Some drivers crash on a damaged binary.
func (c Context) ProgramFromBinary(d Device, binary []byte) (Program, error) {
	defer keepAllSignals()()
	size, start := uintptr(len(binary)), first(binary)
	handle, err := createProgramWithBinary.create(uintptr(c), 1, uintptr(unsafe.Pointer(&d)),
		uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&start)), 0)
	return Program(handle), err
}

// ProgramFromIL makes an unbuilt program from SPIR-V.
func (c Context) ProgramFromIL(module []byte) (Program, error) {
	defer keepAllSignals()()
	handle, err := createProgramWithIL.create(uintptr(c), uintptr(first(module)), uintptr(len(module)))
	return Program(handle), err
}

// Build builds the program for one device, waits for that and returns the log.
func (p Program) Build(d Device, options string) (log string, err error) {
	err = p.build(d, options)
	log, _ = p.BuildInfo(d, ProgramBuildLog).Text()
	return log, err
}

func (p Program) build(d Device, options string) error {
	defer keepAllSignals()()
	return buildProgram.call(uintptr(p), 1, uintptr(unsafe.Pointer(&d)), uintptr(first(cString(options))), 0, 0)
}

// LoadProgram makes a built program from a binary.
func (c Context) LoadProgram(d Device, binary []byte, options string) (Program, error) {
	p, err := c.ProgramFromBinary(d, binary)
	if err != nil {
		return 0, err
	}
	if err := p.build(d, options); err != nil {
		return 0, errors.Join(err, p.Release())
	}
	return p, nil
}

// Retain adds a reference.
func (p Program) Retain() error { return retainProgram.count(uintptr(p), +1) }

// Release drops a reference.
func (p Program) Release() error { return releaseProgram.count(uintptr(p), -1) }

// Info asks clGetProgramInfo.
func (p Program) Info(param uint32) Query { return query(getProgramInfo, uintptr(p), uintptr(param)) }

// BuildInfo asks clGetProgramBuildInfo.
func (p Program) BuildInfo(d Device, param uint32) Query {
	return query(getProgramBuildInfo, uintptr(p), uintptr(d), uintptr(param))
}

// KernelNames lists a built program's kernels, sorted.
func (p Program) KernelNames() ([]string, error) {
	// NVIDIA crashes when asked for the names of none.
	if count, err := Value[uintptr](p.Info(programNumKernels)); err != nil || count == 0 {
		return nil, err
	}
	list, err := p.Info(programKernelNames).Text()
	names := strings.FieldsFunc(list, func(r rune) bool { return r == ';' || r == ' ' })
	slices.Sort(names)
	return slices.Compact(names), err
}

// Binary exports the program as built for d. It is never empty.
func (p Program) Binary(d Device) ([]byte, error) {
	defer keepAllSignals()()
	devices, err := Values[Device](p.Info(ProgramDevices))
	if err != nil {
		return nil, err
	}
	sizes, err := Values[uintptr](p.Info(programBinarySizes))
	if err != nil {
		return nil, err
	}
	index := slices.Index(devices, d)
	if len(sizes) == 1 {
		index = 0 // PoCL answers only for the devices that were built for
	}
	if index < 0 || index >= len(sizes) || sizes[index] == 0 {
		return nil, errors.New("the driver returned an empty binary")
	}
	// Every device gets room, because not all drivers skip a null pointer.
	binaries := make([][]byte, len(sizes))
	starts := make([]unsafe.Pointer, len(sizes))
	for i, size := range sizes {
		binaries[i] = make([]byte, max(size, 1))
		starts[i] = first(binaries[i])
	}
	err = p.Info(programBinaries).ask(uintptr(len(Bytes(starts))), uintptr(first(starts)), 0)
	runtime.KeepAlive(binaries)
	return binaries[index], err
}
