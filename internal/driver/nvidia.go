package driver

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/cuda"
)

// linkable lists the options that have done all their work once the PTX
// exists. Any other might act on the later step, which Link does without it.
var linkable = []string{
	"-w", "-Werror", "-cl-kernel-arg-info",
	"-cl-std=CL1.1", "-cl-std=CL1.2", "-cl-std=CL2.0", "-cl-std=CL3.0",
	"-cl-mad-enable", "-cl-no-signed-zeros", "-cl-finite-math-only", "-cl-unsafe-math-optimizations",
	"-cl-fast-relaxed-math", "-cl-denorms-are-zero", "-cl-single-precision-constant",
	"-cl-fp32-correctly-rounded-divide-sqrt",
}

// LinkableOptions returns the options that Link accepts, so that tests cover each.
func LinkableOptions() []string { return slices.Clone(linkable) }

// linkTarget returns the UUID of the device to link for, or why not to.
func linkTarget(d cl.Device, flags string) (uuid [16]byte, err error) {
	for option := range strings.FieldsSeq(flags) {
		if !slices.Contains(linkable, option) {
			return uuid, fmt.Errorf("option %s is not known to be safe to link", option)
		}
	}
	if uuid, err = cl.Value[[16]byte](d.Info(cl.DeviceUUID)); err != nil {
		return uuid, fmt.Errorf("reading the device's UUID: %w", err)
	}
	return uuid, nil
}

// PrepareLink starts the part of a [Link] that needs no PTX, to run beside the compile.
func PrepareLink(d cl.Device, flags string) {
	if uuid, err := linkTarget(d, flags); err == nil {
		go cuda.Prepare(uuid)
	}
}

// Link turns the PTX of a built program into machine code. NVIDIA does not
// document that its OpenCL loads such code, so the result is loaded once and
// compared with the original.
func Link(c cl.Context, d cl.Device, original cl.Program, ptx []byte, flags string) ([]byte, error) {
	uuid, err := linkTarget(d, flags)
	if err != nil {
		return nil, err
	}
	code, err := cuda.Link(uuid, ptx)
	if err != nil {
		return nil, err
	}
	linked, err := c.LoadProgram(d, code, flags)
	if err != nil {
		return nil, fmt.Errorf("loading the linked code: %w", err)
	}
	return code, errors.Join(sameKernels(d, original, linked), linked.Release())
}

// localMemorySlack is what a source build may count beyond the kernel's own
// local memory: one byte, rounded up to the widest alignment.
const localMemorySlack = 128

func sameKernels(d cl.Device, original, linked cl.Program) error {
	names, err := original.KernelNames()
	if err != nil {
		return err
	}
	for _, name := range names {
		want, wantErr := shapeOf(d, original, name)
		got, gotErr := shapeOf(d, linked, name)
		if err := errors.Join(wantErr, gotErr); err != nil {
			return fmt.Errorf("kernel %s: %w", name, err)
		}
		if want.localMemory-got.localMemory <= localMemorySlack {
			got.localMemory = want.localMemory
		}
		if got != want {
			return fmt.Errorf("kernel %s is %+v when linked, not %+v", name, got, want)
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
