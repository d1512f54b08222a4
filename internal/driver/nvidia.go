package driver

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/ptxas"
)

var nvidia = Traits{
	platform: []string{"NVIDIA"}, Exporter: nvidiaExporter{}, BlockingIsComplete: true, FailuresStick: true, StacksSubBuffers: true,
	features: nvidiaFeatures, mend: mendPTX, compilerLibrary: "libnvidia-nvvm.so.",
}

// computeCapability returns the generation of an NVIDIA GPU, such as 9 and 0 for the H100.
func computeCapability(d cl.Device) (major, minor uint32, err error) {
	const majorNV, minorNV = 0x4000, 0x4001 // of cl_nv_device_attribute_query
	major, minor = cl.Gather[uint32](d.Info(majorNV), &err), cl.Gather[uint32](d.Info(minorNV), &err)
	return major, minor, err
}

func nvidiaFeatures(d cl.Device) Features {
	const volta, ampere = 7, 8
	major, minor, _ := computeCapability(d) // 0 selects the portable code
	return Features{
		TensorCores: tensorCoresOf(major, minor),
		WarpPTX:     major >= volta, ForwardProgress: major >= volta, AsyncCopy: major >= ampere, NaNExtremes: major >= ampere,
		// It is not documented, and a wrong guess would end the context, so it is used only where it was measured.
		HostAddresses: major >= volta && runtime.GOOS == "linux" && runtime.GOARCH == "amd64",
	}
}

func tensorCoresOf(major, minor uint32) TensorCores {
	switch capability := 10*major + minor; {
	case capability == 90:
		return Hopper
	case capability >= 80:
		return Ampere
	case capability >= 75:
		return Turing
	}
	return 0
}

// mendPTX builds a program whose PTX the assembler refused, though the source is valid. NVIDIA describes a kernel
// without parameters by empty lists, and compiles for sm_90 where wgmma needs sm_90a. Unmended, such PTX never loads.
func mendPTX(c cl.Context, d cl.Device, p cl.Program, flags, log string, failure error) (cl.Program, string, error) {
	emptyLists, wgmma := strings.Contains(log, "Parsing error near '}'"), strings.Contains(log, "wgmma")
	if !emptyLists && !wgmma {
		return p, log, failure
	}
	if ptx, err := p.Binary(d); err == nil {
		if emptyLists {
			ptx = withoutEmptyLists(ptx)
		}
		if mended, err := c.LoadProgram(d, withTargetForWGMMA(ptx), flags); err == nil {
			warnings, _, _ := strings.Cut(log, "ptxas")
			return mended, strings.TrimSpace(warnings), p.Release()
		}
	}
	if !emptyLists {
		return p, log, failure
	}
	// Arguments that are not checked are better than a valid program that does not build.
	log, err := p.Build(d, flags)
	return p, log, err
}

// ErrNoAssembler reports a machine without an assembler. Entries hold its text.
var ErrNoAssembler = ptxas.ErrNoAssembler

// nvidiaExporter is an [Assembler]: NVIDIA's binary is PTX.
type nvidiaExporter struct{ plainExporter }

func (nvidiaExporter) HasAssembler() bool { return ptxas.Available() }

// Variables reads the PTX, since NVIDIA builds such variables but reports none.
// It does so only when asked, so that a program's first caller does not wait for it.
func (e nvidiaExporter) Variables(p Program, exported func() ([]byte, error)) func() bool {
	if exported == nil {
		ptx, err := e.Export(p)
		exported = func() ([]byte, error) { return ptx, err }
	}
	return sync.OnceValue(func() bool {
		ptx, err := exported()
		return err != nil || ptxHasVariables(ptx)
	})
}

// OptionsThatEndAtPTX lists the options that have done all their work once the PTX
// exists. Any other might act on the later step, which Assemble does without it.
var OptionsThatEndAtPTX = []string{
	"-w", "-Werror", "-cl-kernel-arg-info",
	"-cl-std=CL1.1", "-cl-std=CL1.2", "-cl-std=CL2.0", "-cl-std=CL3.0",
	"-cl-mad-enable", "-cl-no-signed-zeros", "-cl-finite-math-only", "-cl-unsafe-math-optimizations",
	"-cl-fast-relaxed-math", "-cl-denorms-are-zero", "-cl-single-precision-constant",
	"-cl-fp32-correctly-rounded-divide-sqrt",
}

// Assemble turns the PTX of a built program into machine code. NVIDIA does not
// document that its OpenCL loads such code, so the result is loaded once and
// compared with the original.
func (nvidiaExporter) Assemble(p Program, ptx []byte) (code []byte, err error) {
	for option := range strings.FieldsSeq(p.Flags) {
		if !slices.Contains(OptionsThatEndAtPTX, option) {
			return nil, fmt.Errorf("option %s may act after the PTX", option)
		}
	}
	major, minor, err := computeCapability(p.Device)
	if err != nil {
		return nil, fmt.Errorf("reading the device's compute capability: %w", err)
	}
	if code, err = ptxas.Assemble(ptx, gpuName(ptx, major, minor)); err != nil {
		return nil, err
	}
	assembled, err := p.Context.LoadProgram(p.Device, code, p.Flags)
	if err != nil {
		return nil, fmt.Errorf("loading the machine code: %w", err)
	}
	return code, errors.Join(sameKernels(p.Device, p.Handle, assembled), assembled.Release())
}

func sameKernels(d cl.Device, original, assembled cl.Program) error {
	names, err := original.KernelNames()
	if err != nil {
		return err
	}
	for _, name := range names {
		want, wantErr := shapeOf(d, original, name)
		got, gotErr := shapeOf(d, assembled, name)
		if err := errors.Join(wantErr, gotErr); err != nil {
			return fmt.Errorf("kernel %s: %w", name, err)
		}
		if got != want {
			return fmt.Errorf("kernel %s is %+v as machine code, not %+v", name, got, want)
		}
	}
	return nil
}

// shape is what a launch of a kernel depends on.
type shape struct {
	arguments     uint32
	maxGroup      uintptr
	requiredGroup [3]uintptr
	localMemory   uint64
}

func shapeOf(d cl.Device, p cl.Program, name string) (shape, error) {
	k, err := p.NewKernel(name)
	if err != nil {
		return shape{}, err
	}
	s := shape{
		arguments:     cl.Gather[uint32](k.Info(cl.KernelNumArgs), &err),
		maxGroup:      cl.Gather[uintptr](k.WorkGroupInfo(d, cl.KernelWorkGroupSize), &err),
		requiredGroup: cl.Gather[[3]uintptr](k.WorkGroupInfo(d, cl.KernelCompileGroupSize), &err),
		localMemory:   cl.Gather[uint64](k.WorkGroupInfo(d, cl.KernelLocalMemSize), &err),
	}
	return s, errors.Join(err, k.Release())
}
