package signature

// Space is an address space. The values are stored on disk.
type Space uint8

// The address spaces.
const (
	Private Space = iota // passed by value
	Global
	Constant
	Local
)

// String returns the space's keyword.
func (s Space) String() string {
	switch s {
	case Global:
		return "global"
	case Constant:
		return "constant"
	case Local:
		return "local"
	}
	return "private"
}

// Access is what a kernel may do with an image. The values are stored on disk.
type Access uint8

// The access qualifiers.
const (
	ReadWrite Access = iota
	ReadOnly
	WriteOnly
)

// String returns the qualifier's keyword.
func (a Access) String() string {
	switch a {
	case ReadOnly:
		return "read_only"
	case WriteOnly:
		return "write_only"
	}
	return "read_write"
}

// Param is a kernel's parameter.
type Param struct {
	Name    string
	Space   Space // Global for an image
	Pointer bool
	Const   bool // the pointee is const, or in constant space
	Access  Access
	Type    *Type // the pointee for a pointer; never nil
}

// String returns the parameter's type: "global const float*", "read_only image2d_t".
func (p Param) String() string {
	switch {
	case p.Pointer && p.Const && p.Space != Constant:
		return p.Space.String() + " const " + p.Type.String() + "*"
	case p.Pointer:
		return p.Space.String() + " " + p.Type.String() + "*"
	case p.Access != ReadWrite || p.Type.Kind == Image2D || p.Type.Kind == Image3D:
		return p.Access.String() + " " + p.Type.String()
	}
	return p.Type.String()
}

// Kernel is a kernel's signature. It is shared and must not be modified.
type Kernel struct {
	Name   string // the driver's, which on PoCL may differ from that in Set.Names
	Params []Param
	// Known is false where the driver gave no argument information. Params then
	// has the right length, and types of Kind Unknown, or is empty for a kernel
	// that the driver lists but cannot create.
	Known         bool
	RequiredGroup [3]int // from reqd_work_group_size, or zeros
}
