package driver

import (
	"strings"
	"time"

	"github.com/clkit/clkit/internal/cl"
)

// Program is a program that is built for Device.
type Program struct {
	Context   cl.Context
	Device    cl.Device
	Handle    cl.Program
	Flags     string
	FromSPIRV bool
}

// An Exporter gets the binaries of one driver's programs, and knows what they hold.
type Exporter interface {
	// Export returns p's binary, which is never empty.
	Export(p Program) ([]byte, error)
	// ExportCost is about how long Export takes for each kernel, or 0 if it is prompt.
	ExportCost() time.Duration
	// HoldsVariants reports whether a binary also holds the code that launches have
	// compiled for their work-group sizes. A program then repeats its first binary,
	// so a newer one takes another compile.
	HoldsVariants() bool
	// Variables returns a function that reports whether p may have variables at
	// program scope, which keep their values from one launch to the next. That
	// function makes no driver call. If p's binary is at hand, exported unpacks
	// it, and otherwise exported is nil.
	Variables(p Program, exported func() ([]byte, error)) func() bool
}

// An Assembler is an Exporter whose binary is not yet machine code, so that
// every load compiles it again.
type Assembler interface {
	Exporter
	// HasAssembler reports whether this machine has what Assemble needs.
	HasAssembler() bool
	// Assemble turns p's binary into machine code that the driver loads. Where
	// HasAssembler is false, its error wraps [ErrNoAssembler].
	Assemble(p Program, binary []byte) ([]byte, error)
}

// A VariantLister is an Exporter that can tell what launches have compiled.
type VariantLister interface {
	// Variants names the code that the driver has for p's kernels, each with the size of its work-group.
	Variants(p Program) []string
}

// plainExporter is for a driver whose binary is complete and costs nothing.
type plainExporter struct {
	defaultsToOpenCL3 bool // a build without -cl-std is not OpenCL C 1.2
}

func (plainExporter) Export(p Program) ([]byte, error) { return p.Handle.Binary(p.Device) }
func (plainExporter) ExportCost() time.Duration        { return 0 }
func (plainExporter) HoldsVariants() bool              { return false }

func (e plainExporter) Variables(p Program, _ func() ([]byte, error)) func() bool {
	var size uintptr
	// Such variables came with OpenCL C 2.0. Intel also counts constant tables, so older code is not asked about.
	if p.FromSPIRV || e.defaultsToOpenCL3 || strings.Contains(p.Flags, "-cl-std=") && !strings.Contains(p.Flags, "-cl-std=CL1.") {
		size, _ = cl.Value[uintptr](p.Handle.BuildInfo(p.Device, cl.ProgramVariableSize))
	}
	return func() bool { return size > 0 }
}
