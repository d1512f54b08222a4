package kernels

// Integer lists the plain integer types of a fixed size.
type Integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// Float lists Go's floating-point types.
type Float interface{ float32 | float64 }

// Number lists the types that have the same arithmetic in Go and on a device.
type Number interface{ Integer | Float }

// Index lists the types of positions and counts held in a buffer.
type Index interface {
	int32 | int64 | uint32 | uint64
}

// The constraints of this package's functions. They add Go's int, named types such as
// `type ID uint32`, and [compute.Half] to those above.
//
// Half is stored in 16 bits and computed as a float32. Go cannot keep it out of
// IntegerElement, so a function that needs integers refuses it when it is called.
type (
	// Element lists the types of real numbers that a buffer may hold.
	Element interface{ IntegerElement | FloatElement }
	// IntegerElement lists the integers of 8 to 64 bits.
	IntegerElement interface {
		IndexElement | ~int8 | ~int16 | ~uint8 | ~uint16
	}
	// FloatElement lists float32 and float64.
	FloatElement interface{ ~float32 | ~float64 }
	// ComplexElement lists the types of a Fourier transform.
	ComplexElement interface{ ~complex64 | ~complex128 }
	// IndexElement lists the types of positions and counts: integers of 32 and 64 bits.
	IndexElement interface {
		~int | ~int32 | ~int64 | ~uint32 | ~uint64
	}
)
