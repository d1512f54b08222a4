package cl

import "unsafe"

// Bytes views a slice of pointer-free elements as bytes.
func Bytes[T any](s []T) []byte {
	return unsafe.Slice((*byte)(first(s)), len(s)*SizeOf[T]())
}

// Elements views suitably aligned bytes as pointer-free elements.
func Elements[T any](b []byte) []T {
	return unsafe.Slice((*T)(first(b)), len(b)/SizeOf[T]())
}

// SizeOf returns the size of T in bytes.
func SizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

// Address returns where b starts.
func Address(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }

// foreign views memory that the driver owns.
func foreign(address uintptr, size int) []byte {
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), size)
}

// word returns the data word of an interface. Going through reflect or a method
// would move every value that a caller passes to the heap.
func word(v any) unsafe.Pointer { return (*[2]unsafe.Pointer)(unsafe.Pointer(&v))[1] }

// BytesIn views the pointer-free value of the given size that v holds.
func BytesIn(v any, size int) []byte { return unsafe.Slice((*byte)(word(v)), size) }

// PointerIn returns the pointer that v holds, which must lead to a T or to a struct that starts with one.
func PointerIn[T any](v any) *T { return (*T)(word(v)) }
