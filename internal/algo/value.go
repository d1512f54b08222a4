package algo

import (
	"math"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/codegen"
)

// A Value is the bytes of one number, whose type is known from elsewhere. A kernel takes it as that type.
type Value []byte

// ValueOf returns a number in the type in which it is computed, so a Half becomes a float.
func ValueOf[T any](x T) Value {
	if h, ok := any(x).(compute.Half); ok {
		return ValueOf(h.Float32())
	}
	return cl.Bytes([]T{x})
}

// As returns the number whose stored bytes are v, or 0 if v is empty.
func As[T any](v Value) T {
	var x [1]T
	copy(cl.Bytes(x[:]), v)
	return x[0]
}

// Limit returns the greatest or the least value of a type, as it is computed. For a float that is an infinity.
func Limit(t codegen.Scalar, greatest bool) Value {
	t, sign, bits := t.Computed(), -1, uint64(0)
	if greatest {
		sign, bits = 1, math.MaxUint64
	}
	if t.Signed {
		bits ^= 1 << (8*t.Size - 1)
	}
	switch {
	case t.Float && t.Size == 4:
		return ValueOf(float32(math.Inf(sign)))
	case t.Float:
		return ValueOf(math.Inf(sign))
	}
	return cl.Bytes([]uint64{bits})[:t.Size] // the host is little-endian
}

// Holds reports whether an integer type has the value.
func Holds(t codegen.Scalar, v int) bool {
	if t.Signed {
		return int64(v)>>(8*t.Size-1) == int64(v)>>63
	}
	return v >= 0 && int64(v)>>(8*t.Size) == 0
}

// WrappingType returns t's name in OpenCL C, with integers unsigned so that they wrap.
func WrappingType(t codegen.Scalar) string {
	if t.Float {
		return t.Name
	}
	return codegen.Unsigned(t.Size).Name
}

// Flag is a bool for a kernel, which takes it as an int.
func Flag(set bool) int32 {
	if set {
		return 1
	}
	return 0
}

// Number returns the number of type t that v starts with, as an int64, a uint64, a float32 or a float64.
func (v Value) Number(t codegen.Scalar) any {
	bits, unused := As[uint64](v[:t.Size]), 64-8*t.Size
	switch {
	case t == codegen.Half:
		return As[compute.Half](v).Float32()
	case t.Float && t.Size == 4:
		return As[float32](v)
	case t.Float:
		return As[float64](v)
	case t.Signed:
		return int64(bits) << unused >> unused
	}
	return bits
}
