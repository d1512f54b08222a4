// Package ir is the form that a kernel has between Go and OpenCL C.
//
// It has few kinds of type: a slice, a complex number, several results and a closure are all structs.
// An [Expr] changes nothing and cannot panic, so it may be evaluated in any order. All that has an
// effect, and each check, is a [Stmt].
package ir

// A Kind is a family of types.
type Kind uint8

// The kinds.
const (
	Bool Kind = iota
	Int
	Float
	Array
	Struct
	Pointer
)

// A Type has the layout that Go gives it on a 64-bit machine.
type Type struct {
	Kind        Kind
	Size, Align int
	Signed      bool
	Elem        *Type // of an array or a pointer
	Len         int
	Fields      []Field
	Region      *Region // where a pointer points
	Name        string  // of a struct in Go, if it has one
	IsSlice     bool
	// Refers is set if a value holds a pointer. Each use of such a type has its own regions.
	Refers bool
}

// A Field is part of a struct.
type Field struct {
	Name   string
	Type   *Type
	Offset int
}

// Types that many places use.
var (
	BoolType   = &Type{Kind: Bool, Size: 1, Align: 1}
	IntType    = IntOf(8, true)
	Uint64Type = IntOf(8, false)
	// Empty has no values to store, so code leaves out its variables.
	Empty = StructOf("")
)

// IntOf returns an integer type of so many bytes.
func IntOf(size int, signed bool) *Type {
	return &Type{Kind: Int, Size: size, Align: size, Signed: signed}
}

// FloatOf returns a floating-point type of so many bytes.
func FloatOf(size int) *Type { return &Type{Kind: Float, Size: size, Align: size, Signed: true} }

// ArrayOf returns [n]elem.
func ArrayOf(elem *Type, n int) *Type {
	return &Type{Kind: Array, Size: n * elem.Size, Align: elem.Align, Elem: elem, Len: n, Refers: elem.Refers}
}

// PointerTo returns a pointer into a region.
func PointerTo(elem *Type, r *Region) *Type {
	return &Type{Kind: Pointer, Size: 8, Align: 8, Elem: elem, Region: r, Refers: true}
}

// StructOf lays out the fields.
func StructOf(name string, fields ...Field) *Type {
	t := &Type{Kind: Struct, Align: 1, Name: name, Fields: fields}
	for i, f := range fields {
		fields[i].Offset = roundUp(t.Size, f.Type.Align)
		t.Size, t.Align, t.Refers = fields[i].Offset+f.Type.Size, max(t.Align, f.Type.Align), t.Refers || f.Type.Refers
	}
	if t.Size > 0 && fields[len(fields)-1].Type.Size == 0 {
		t.Size++ // as in Go, so that the last field's address is inside
	}
	t.Size = roundUp(t.Size, t.Align)
	return t
}

func roundUp(n, to int) int { return (n + to - 1) / to * to }

// The fields of a slice.
const (
	SliceData = iota
	SliceLen
	SliceCap
)

// SliceOf returns a slice whose data is of the given pointer type.
func SliceOf(pointer *Type) *Type {
	t := StructOf("", Field{Name: "at", Type: pointer}, Field{Name: "len", Type: IntType}, Field{Name: "cap", Type: IntType})
	t.IsSlice = true
	return t
}

// EachRegion visits the regions of the pointers in a value, but not those of what they point to.
func (t *Type) EachRegion(visit func(*Region)) {
	switch {
	case !t.Refers:
	case t.Kind == Pointer:
		visit(t.Region)
	case t.Kind == Array:
		t.Elem.EachRegion(visit)
	default:
		for _, f := range t.Fields {
			f.Type.EachRegion(visit)
		}
	}
}
