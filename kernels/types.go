package kernels

import "reflect"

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

// element is a Number type, for code that is not generic.
type element struct {
	name          string // in OpenCL C
	size          int
	signed, float bool
}

var elements = map[reflect.Kind]element{
	reflect.Int8: {"char", 1, true, false}, reflect.Uint8: {"uchar", 1, false, false},
	reflect.Int16: {"short", 2, true, false}, reflect.Uint16: {"ushort", 2, false, false},
	reflect.Int32: {"int", 4, true, false}, reflect.Uint32: {"uint", 4, false, false},
	reflect.Int64: {"long", 8, true, false}, reflect.Uint64: {"ulong", 8, false, false},
	reflect.Float32: {"float", 4, true, true}, reflect.Float64: {"double", 8, true, true},
}

var elementsByName = func() map[string]element {
	byName := map[string]element{}
	for _, e := range elements {
		byName[e.name] = e
	}
	return byName
}()

func elementOf[T Number]() element { return elements[reflect.TypeFor[T]().Kind()] }
