package graph

import (
	"math"
	"reflect"
	"slices"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// A Type is that of an array's elements.
type Type uint8

// The real types are in the order of codegen.Scalars.
const (
	Int8 Type = iota
	Uint8
	Int16
	Uint16
	Int32
	Uint32
	Int64
	Uint64
	Float32
	Float64
	Half
	Bool
	Complex64
	Complex128
)

// TypeOf takes a type that package array allows.
func TypeOf[T any]() Type {
	switch t := reflect.TypeFor[T](); t.Kind() {
	case reflect.Bool:
		return Bool
	case reflect.Complex64:
		return Complex64
	case reflect.Complex128:
		return Complex128
	default:
		return Type(slices.Index(codegen.Scalars[:], algo.TypeFor(t)))
	}
}

// Part returns the type of a complex number's parts, or else t.
func (t Type) Part() Type {
	if t.IsComplex() {
		return t - Complex64 + Float32
	}
	return t
}

// Computed returns float32 for a half, or else t.
func (t Type) Computed() Type {
	if t == Half {
		return Float32
	}
	return t
}

// Scalar returns how t or its parts lie in memory.
func (t Type) Scalar() codegen.Scalar {
	if t == Bool {
		t = Uint8
	}
	return codegen.Scalars[t.Part()]
}

// Size is in bytes.
func (t Type) Size() int {
	if t.IsComplex() {
		return 2 * t.Scalar().Size
	}
	return t.Scalar().Size
}

// IsInteger is false of Bool and Half.
func (t Type) IsInteger() bool { return t <= Uint64 }

// IsFloat is true of Half, and false of complex types.
func (t Type) IsFloat() bool { return t >= Float32 && t <= Half }

// IsComplex reports whether t has two parts.
func (t Type) IsComplex() bool { return t >= Complex64 }

// String returns the name in Go.
func (t Type) String() string {
	if t >= Bool {
		return [...]string{"bool", "complex64", "complex128"}[t-Bool]
	}
	return algo.GoName(t.Scalar())
}

// bitsOf returns a number as a Const of type t holds it.
func (t Type) bitsOf(x float64) uint64 {
	switch t.Part().Computed() {
	case Float32:
		return uint64(math.Float32bits(float32(x)))
	case Float64:
		return math.Float64bits(x)
	}
	return uint64(int64(x))
}
