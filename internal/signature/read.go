package signature

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/cl"
)

// The bit of cl.KernelArgTypeQualifier that marks a pipe.
const qualifierPipe = 1 << 3

// Read asks the driver for the signatures of p's kernels. code and flags are
// what p was built from for d, and flags include -cl-kernel-arg-info. With no
// code, as for a binary or SPIR-V, or if the probe fails, types that are not
// built in stay Unknown.
func Read(c cl.Context, d cl.Device, p cl.Program, code, flags string) (*Set, error) {
	list, err := p.Info(cl.ProgramKernelNames).Text()
	if err != nil {
		return nil, fmt.Errorf("listing the program's kernels: %w", err)
	}
	names := strings.FieldsFunc(list, func(r rune) bool { return r == ';' || r == ' ' })
	slices.Sort(names)
	var kernels []*Kernel
	for _, name := range slices.Compact(names) {
		k, err := readKernel(d, p, name)
		if err != nil {
			return nil, fmt.Errorf("reading the signature of kernel %s: %w", name, err)
		}
		kernels = append(kernels, k)
	}
	return newSet(kernels)
}

func readKernel(d cl.Device, p cl.Program, name string) (_ *Kernel, err error) {
	handle, err := p.NewKernel(name)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, handle.Release()) }()
	count, err := cl.Value[uint32](handle.Info(cl.KernelNumArgs))
	if err != nil {
		return nil, err
	}
	group, err := cl.Value[[3]uintptr](handle.WorkGroupInfo(d, cl.KernelCompileGroupSize))
	if err != nil {
		return nil, err
	}
	k := &Kernel{
		Name: name, Params: make([]Param, count), Known: true,
		RequiredGroup: [3]int{int(group[0]), int(group[1]), int(group[2])},
	}
	for i := 0; i < len(k.Params) && k.Known; i++ {
		k.Params[i], k.Known = readParam(handle, i)
	}
	if !k.Known {
		for i := range k.Params {
			k.Params[i] = Param{Type: &Type{}}
		}
	}
	return k, nil
}

// readParam reports false if the driver has no argument information.
func readParam(k cl.Kernel, index int) (Param, bool) {
	name, nameErr := k.ArgInfo(index, cl.KernelArgName).Text()
	spelling, typeErr := k.ArgInfo(index, cl.KernelArgTypeName).Text()
	address, addressErr := cl.Value[uint32](k.ArgInfo(index, cl.KernelArgAddress))
	access, accessErr := cl.Value[uint32](k.ArgInfo(index, cl.KernelArgAccess))
	qualifiers, qualifierErr := cl.Value[uint64](k.ArgInfo(index, cl.KernelArgTypeQualifier))
	if errors.Join(nameErr, typeErr, addressErr, accessErr, qualifierErr) != nil || spelling == "" {
		return Param{}, false
	}
	return newParam(name, spelling, address, access, qualifiers), true
}

// newParam interprets a driver's answers. A type that is not built in is left
// Unknown, under its name.
func newParam(name, spelling string, address, access uint32, qualifiers uint64) Param {
	p := Param{Name: name}
	switch address {
	case cl.AddressGlobal:
		p.Space = Global
	case cl.AddressConstant:
		p.Space = Constant
	case cl.AddressLocal:
		p.Space = Local
	}
	spelling, p.Pointer = cutPointer(spelling)
	typeName := normalName(spelling)
	p.Type = builtin(typeName)
	switch {
	case qualifiers&qualifierPipe != 0:
		p.Type, p.Pointer = &Type{Name: "pipe " + typeName, Kind: Other}, false
	case p.Type == nil:
		p.Type = &Type{Name: typeName}
	}
	switch {
	case p.Pointer:
		p.Const = p.Space == Constant || qualifiers&cl.QualifierConst != 0
	case p.Type.Kind == Sampler:
		p.Space = Private
	case access == cl.AccessReadOnly:
		p.Space, p.Access = Global, ReadOnly
	case access == cl.AccessWriteOnly:
		p.Space, p.Access = Global, WriteOnly
	}
	return p
}

// cutPointer removes the outermost pointer from "T*" or "T (*)[4]".
func cutPointer(spelling string) (pointee string, ok bool) {
	if elem, lengths, ok := strings.Cut(spelling, "(*)"); ok {
		return strings.TrimSpace(elem) + lengths, true
	}
	star := strings.LastIndexByte(spelling, '*')
	if star < 0 {
		return spelling, false
	}
	return spelling[:star], true
}
