// Package codegen describes OpenCL C's types, for the packages that read or write OpenCL C.
package codegen

import (
	"reflect"
	"slices"
)

// Scalar is a scalar type of OpenCL C. The zero Scalar is no type.
type Scalar struct {
	Name   string       // in OpenCL C
	Size   int          // in bytes
	Kind   reflect.Kind // of the Go type with the same values; Invalid for half, which Go lacks
	Signed bool         // true of floating-point types too
	Float  bool
}

// Scalars lists the scalar types in the order of C's conversions, each unsigned
// type after its signed one, and then half. It must not be modified.
var Scalars = [...]Scalar{
	{"char", 1, reflect.Int8, true, false},
	{"uchar", 1, reflect.Uint8, false, false},
	{"short", 2, reflect.Int16, true, false},
	{"ushort", 2, reflect.Uint16, false, false},
	{"int", 4, reflect.Int32, true, false},
	{"uint", 4, reflect.Uint32, false, false},
	{"long", 8, reflect.Int64, true, false},
	{"ulong", 8, reflect.Uint64, false, false},
	{"float", 4, reflect.Float32, true, true},
	{"double", 8, reflect.Float64, true, true},
	{"half", 2, reflect.Invalid, true, true},
}

// ByName returns the type that OpenCL C calls name, if there is one.
func ByName(name string) (Scalar, bool) {
	s := find(func(s Scalar) bool { return s.Name == name })
	return s, s.Size != 0
}

// ByKind returns the type that matches a kind of Go number with a fixed size, or the zero Scalar.
func ByKind(kind reflect.Kind) Scalar {
	return find(func(s Scalar) bool { return s.Kind == kind && kind != reflect.Invalid })
}

// Unsigned returns the unsigned integer type of size bytes, or the zero Scalar.
func Unsigned(size int) Scalar {
	return find(func(s Scalar) bool { return s.Size == size && !s.Signed })
}

func find(match func(Scalar) bool) Scalar {
	if i := slices.IndexFunc(Scalars[:], match); i >= 0 {
		return Scalars[i]
	}
	return Scalar{}
}
