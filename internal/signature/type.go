package signature

import (
	"slices"
	"strconv"
	"strings"

	"github.com/clkit/clkit/internal/codegen"
)

// Kind is what a type is once its typedefs are resolved. The values are stored
// on disk, so new ones go at the end.
type Kind uint8

// The kinds of type.
const (
	Unknown Kind = iota // the driver gave no information, so nothing is checked
	Void
	Int
	Uint
	Float // of Size 2, 4 or 8: half, float or double
	Vector
	Array
	Struct
	Opaque // only the size is known: a union, a bool and so on
	Image2D
	Image3D
	Sampler
	Other // other images, pipes, device queues
	kindCount
)

// Type is an OpenCL C type as a device lays it out. Types are shared and must
// not be modified.
type Type struct {
	Name   string // as declared: "real_t", "struct particle"
	Kind   Kind
	Size   int     // in bytes
	Enum   bool    // an Int or Uint that is an enumeration
	Elem   *Type   // of a Vector or Array
	Len    int     // an Array's length or a Vector's lanes: 3 for float3, whose Size is 16
	Fields []Field // of a Struct, in order
	Reason Reason  // of an Opaque or Unknown

	align int // of the matching Go struct, once it is worked out
}

// Field is a member of a struct.
type Field struct {
	Name   string
	Offset int
	Type   *Type
}

// String returns the declared name, and after a typedef's what it stands for:
// "float", "real_t (float)".
func (t *Type) String() string {
	resolved := t.resolvedName()
	switch {
	case t.Name == "" && resolved == "":
		return "unknown type"
	case t.Name == "":
		return resolved
	case resolved == "" || resolved == t.Name:
		return t.Name
	}
	return t.Name + " (" + resolved + ")"
}

// resolvedName spells t without typedefs, or is "" if it has no such spelling.
func (t *Type) resolvedName() string {
	switch t.Kind {
	case Void:
		return "void"
	case Int, Uint, Float:
		for _, s := range codegen.Scalars {
			if kindOf(s) == t.Kind && s.Size == t.Size {
				return s.Name
			}
		}
	case Vector:
		return t.Elem.resolvedName() + strconv.Itoa(t.Len)
	case Array:
		if elem := t.Elem.resolvedName(); elem != "" {
			return arrayName(elem, t.Len)
		}
	case Image2D:
		return "image2d_t"
	case Image3D:
		return "image3d_t"
	case Sampler:
		return "sampler_t"
	}
	return ""
}

// arrayName puts the new length first, as C does: two of "int[3]" are "int[2][3]".
func arrayName(elem string, length int) string {
	end := strings.IndexByte(elem+"[", '[')
	return elem[:end] + "[" + strconv.Itoa(length) + "]" + elem[end:]
}

// dropEmptyFields removes those of size 0, as Go would pad a struct that ends in one.
func (t *Type) dropEmptyFields() {
	t.Fields = slices.DeleteFunc(t.Fields, func(f Field) bool { return f.Type.Size == 0 })
}
