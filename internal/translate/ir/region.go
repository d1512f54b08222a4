package ir

import "cmp"

// A Space is one of OpenCL's kinds of memory. In OpenCL C 1.2 it is part of a pointer's type.
type Space uint8

// The spaces. A pointer whose space stays unknown is always nil.
const (
	Unknown Space = iota
	Private
	Local
	Global
	Constant
)

func (s Space) String() string {
	return [...]string{"nothing", "a variable", "local memory", "a buffer", "a package's table"}[s]
}

// A Region is the memory that some pointers may point into. Go's types do not tell the
// space, so the regions of two pointers are merged wherever one is assigned to the other.
type Region struct {
	merged   *Region
	space    Space
	mayBeNil bool
}

// In returns a new region.
func In(space Space) *Region { return &Region{space: space} }

// Root is equal for regions that have been merged.
func (r *Region) Root() *Region {
	for r.merged != nil {
		r.merged = cmp.Or(r.merged.merged, r.merged)
		r = r.merged
	}
	return r
}

// Space returns what is known so far.
func (r *Region) Space() Space { return r.Root().space }

// MayBeNil reports whether nil can reach one of the pointers.
func (r *Region) MayBeNil() bool { return r.Root().mayBeNil }

// AllowNil notes that it can.
func (r *Region) AllowNil() { r.Root().mayBeNil = true }

// Unify merges the regions of two types that Go can assign to each other. It returns the first two spaces that conflict, if any do.
func Unify(a, b *Type) (conflict [2]Space, ok bool) {
	if a == b || !a.Refers || a.Kind != b.Kind || len(a.Fields) != len(b.Fields) {
		return conflict, true
	}
	if a.Kind == Pointer {
		x, y := a.Region.Root(), b.Region.Root()
		if x.space != Unknown && y.space != Unknown && x.space != y.space {
			return [2]Space{x.space, y.space}, false
		} else if x != y {
			y.merged, x.space, x.mayBeNil = x, max(x.space, y.space), x.mayBeNil || y.mayBeNil
		}
	}
	if a.Elem != nil {
		return Unify(a.Elem, b.Elem)
	}
	for i, f := range a.Fields {
		if conflict, ok = Unify(f.Type, b.Fields[i].Type); !ok {
			return conflict, false
		}
	}
	return conflict, true
}
