package kernels

// Integer lists the integer element types.
type Integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// Float lists the floating-point element types.
type Float interface{ float32 | float64 }

// Number lists all element types.
type Number interface{ Integer | Float }

// Index lists the types of positions and counts held in a buffer.
type Index interface {
	int32 | int64 | uint32 | uint64
}
