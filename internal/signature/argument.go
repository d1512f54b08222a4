package signature

import (
	"errors"
	"strings"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
)

// The bit of cl.KernelArgTypeQualifier that marks a pipe.
const qualifierPipe = 1 << 3

// argument is what a driver says about a parameter.
type argument struct {
	name, typeName  string
	address, access uint32
	qualifiers      uint64
}

// readArgument reports false if the driver has no argument information.
func readArgument(k cl.Kernel, index int) (argument, bool) {
	name, nameErr := k.ArgInfo(index, cl.KernelArgName).Text()
	typeName, typeErr := k.ArgInfo(index, cl.KernelArgTypeName).Text()
	address, addressErr := cl.Value[uint32](k.ArgInfo(index, cl.KernelArgAddress))
	access, accessErr := cl.Value[uint32](k.ArgInfo(index, cl.KernelArgAccess))
	qualifiers, qualifierErr := cl.Value[uint64](k.ArgInfo(index, cl.KernelArgTypeQualifier))
	ok := typeName != "" && errors.Join(nameErr, typeErr, addressErr, accessErr, qualifierErr) == nil
	return argument{driver.AsWritten(name), driver.AsWritten(typeName), address, access, qualifiers}, ok
}

// param interprets the driver's answers. A type that is not built in is left
// Unknown, under its name, and the usage says how to ask about it.
func (a argument) param() (Param, usage) {
	spelling, isPointer := cutPointer(a.typeName)
	name := normalName(spelling)
	p := Param{Name: a.name, Space: a.space(), Type: builtin(name)}
	if p.Type == nil {
		p.Type = &Type{Name: name}
	}
	access, hasAccess := a.imageAccess()
	switch kind := p.Type.Kind; {
	case a.qualifiers&qualifierPipe != 0:
		p.Type, p.Access = &Type{Name: "pipe " + name, Kind: Other}, access
		return p, byValue
	case kind == Sampler:
		p.Space = Private
		return p, byValue
	case kind == Image2D || kind == Image3D || hasAccess && !isPointer && (kind == Unknown || kind == Other):
		p.Space, p.Access = Global, access
		return p, image
	case p.Space == Private || kind == Other:
		return p, byValue
	}
	p.Pointer, p.Const = true, p.Space == Constant || a.qualifiers&cl.QualifierConst != 0
	if !isPointer {
		return p, pointerTypedef
	}
	return p, inMemory
}

func (a argument) space() Space {
	switch a.address {
	case cl.AddressGlobal:
		return Global
	case cl.AddressConstant:
		return Constant
	case cl.AddressLocal:
		return Local
	}
	return Private
}

func (a argument) imageAccess() (Access, bool) {
	switch a.access {
	case cl.AccessReadOnly:
		return ReadOnly, true
	case cl.AccessWriteOnly:
		return WriteOnly, true
	}
	return ReadWrite, a.access == cl.AccessReadWrite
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
