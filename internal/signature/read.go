package signature

import (
	"errors"
	"fmt"
	"slices"

	"github.com/clkit/clkit/internal/cl"
)

const (
	invalidExecutable = -45 // CL_INVALID_PROGRAM_EXECUTABLE
	buildSuccess      = 0   // CL_BUILD_SUCCESS
)

// Read asks the driver for the signatures of p's kernels. code and flags are
// what [driver.Compile] built p from for d. With no code, as for a binary or
// SPIR-V, types that are not built in stay Unknown, and there are no warnings.
func Read(c cl.Context, d cl.Device, p cl.Program, code, flags string) (*Set, error) {
	names, err := kernelNames(d, p)
	if err != nil {
		return nil, fmt.Errorf("listing the program's kernels: %w", err)
	}
	var kernels []*Kernel
	var pending []unresolved
	for _, name := range names {
		k, questions, err := readKernel(d, p, name)
		if err != nil {
			return nil, fmt.Errorf("reading the signature of kernel %s: %w", name, err)
		}
		kernels, pending = append(kernels, k), append(pending, questions...)
	}
	var warnings []string
	if code != "" {
		if len(pending) > 0 {
			compiler{c, d, flags}.resolve(code, pending)
		}
		warnings = listWarnings(kernels, func(t *Type) Reason { return t.Reason })
	}
	return Decode(appendWarnings(encodeSet(kernels), warnings))
}

func kernelNames(d cl.Device, p cl.Program) ([]string, error) {
	names, err := p.KernelNames()
	if cl.HasCode(err, invalidExecutable) {
		// Intel says this of a program that was built but has no kernels.
		if status, statusErr := cl.Value[int32](p.BuildInfo(d, cl.ProgramBuildStatus)); statusErr == nil && status == buildSuccess {
			return nil, nil
		}
	}
	return names, err
}

func readKernel(d cl.Device, p cl.Program, name string) (*Kernel, []unresolved, error) {
	handle, err := p.NewKernel(name)
	if cl.HasCode(err, cl.OutOfHostMemory, invalidExecutable) { // which say nothing of this kernel
		return nil, nil, err
	}
	if err != nil {
		// Oclgrind lists kernels that it cannot simulate, and Apple's driver ones
		// that Metal cannot run. The others still work.
		return &Kernel{Name: name}, nil, nil
	}
	k, pending, err := describeKernel(d, handle, name)
	return k, pending, errors.Join(err, handle.Release())
}

// Completed returns k or, if the driver refused the kernel when k was read, the
// signature of the handle that it has now made. Types that are not built in then stay Unknown.
func (k *Kernel) Completed(d cl.Device, handle cl.Kernel) (*Kernel, error) {
	if k.Known || len(k.Params) > 0 {
		return k, nil
	}
	whole, _, err := describeKernel(d, handle, k.Name)
	return whole, err
}

func describeKernel(d cl.Device, handle cl.Kernel, name string) (*Kernel, []unresolved, error) {
	count, err := cl.Value[uint32](handle.Info(cl.KernelNumArgs))
	if err != nil {
		return nil, nil, err
	}
	group, err := cl.Value[[3]uintptr](handle.WorkGroupInfo(d, cl.KernelCompileGroupSize))
	if err != nil {
		return nil, nil, err
	}
	k := &Kernel{
		Name: name, Params: make([]Param, count), Known: true,
		RequiredGroup: [3]int{int(group[0]), int(group[1]), int(group[2])},
	}
	var pending []unresolved
	for i := range k.Params {
		info, ok := readArgument(handle, i)
		if !ok {
			k.Known, k.Params = false, slices.Repeat([]Param{{Type: &Type{}}}, len(k.Params))
			return k, nil, nil
		}
		param, usage := info.param()
		k.Params[i] = param
		switch t := param.Type; {
		case isUnnamed(t.Name) && t.Kind == Unknown:
			t.Reason = fallBack("it has no name; declare it by a typedef")
		case t.Kind == Unknown:
			pending = append(pending, unresolved{&k.Params[i], usage})
		}
	}
	return k, pending, nil
}
