package algo

import (
	"reflect"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/alloc"
	"github.com/clkit/clkit/internal/bridge"
	"github.com/clkit/clkit/internal/codegen"
)

// A Buffer is any slice of device memory. A kernel takes it as INPUT(name) or
// OUTPUT(name), which are its whole allocation and an offset, so it may start anywhere.
// With only its Type set, it is one that a launch does not use, or describes a program that is not run yet.
type Buffer struct {
	Type codegen.Scalar
	Len  int

	whole  *compute.Buffer[byte]
	memory *alloc.Memory
	offset int // in bytes
}

// BufferOf takes an open buffer. Its Type is zero unless the elements are numbers.
func BufferOf(b compute.AnyBuffer) Buffer {
	s := bridge.SpanOf(b)
	return Buffer{Type: TypeFor(s.Element), Len: b.Len(), whole: s.Whole.(*compute.Buffer[byte]), memory: s.Memory, offset: s.Offset}
}

// TypeFor returns the type that a Go type has in OpenCL C, or the zero Scalar.
func TypeFor(t reflect.Type) codegen.Scalar {
	switch {
	case t == reflect.TypeFor[compute.Half]():
		return codegen.Half
	case t.Kind() == reflect.Int && t.Size() == 8:
		return Long
	case t.Kind() == reflect.Int:
		return Int
	}
	return typeOfKind[t.Kind()]
}

var typeOfKind = func() (types [reflect.UnsafePointer + 1]codegen.Scalar) {
	for kind := range types {
		types[kind] = codegen.ByKind(reflect.Kind(kind))
	}
	return types
}()

// TypeOf is TypeFor of T.
func TypeOf[T any]() codegen.Scalar { return TypeFor(reflect.TypeFor[T]()) }

// The types of most scratch memory.
var (
	Byte  = codegen.Unsigned(1)
	UInt  = codegen.Unsigned(4)
	ULong = codegen.Unsigned(8)
	Int   = codegen.ByKind(reflect.Int32)
	Long  = codegen.ByKind(reflect.Int64)
)

// Size is the buffer's length in bytes.
func (b Buffer) Size() int { return b.Len * b.Type.Size }

// Slice returns the elements from lo up to hi. It checks nothing.
func (b Buffer) Slice(lo, hi int) Buffer {
	b.offset, b.Len = b.offset+lo*b.Type.Size, hi-lo
	return b
}

// As views the bytes as another type, for which they must be aligned.
func (b Buffer) As(t codegen.Scalar) Buffer {
	b.Type, b.Len = t, b.Size()/t.Size
	return b
}

// Aligned reports whether the buffer starts at a multiple of so many bytes, up to 64.
func (b Buffer) Aligned(bytes int) bool { return b.offset%bytes == 0 }

// Access is what kernels may do with the buffer.
func (b Buffer) Access() compute.Access { return b.whole.Access() }

// Thawed lets a kernel that only reads an array's buffer take it as an OUTPUT.
func (b Buffer) Thawed() Buffer {
	b.whole = bridge.Thaw(b.whole).(*compute.Buffer[byte])
	return b
}

func (b Buffer) start() int { return b.memory.RootOffset + b.offset }

// Overlaps reports whether the two share any memory.
func (b Buffer) Overlaps(other Buffer) bool {
	return b.Len > 0 && other.Len > 0 && b.memory.Root == other.memory.Root &&
		b.start() < other.start()+other.Size() && other.start() < b.start()+b.Size()
}

// CheckApart refuses an input that shares memory with the destination b.
func (b Buffer) CheckApart(name string, input Buffer) error {
	if b.Overlaps(input) {
		return Invalid("the destination overlaps %s", name)
	}
	return nil
}

// CheckInPlace refuses an input of b's length that shares memory with it, unless element for element.
func (b Buffer) CheckInPlace(name string, input Buffer) error {
	if b.Overlaps(input) && (b.start() != input.start() || b.Type.Size != input.Type.Size) {
		return Invalid("the destination overlaps %s without being the same elements", name)
	}
	return nil
}

// bytes returns the buffer as compute's transfers take it.
func (b Buffer) bytes() (*compute.Buffer[byte], error) {
	return b.whole.Slice(b.offset, b.offset+b.Size())
}
