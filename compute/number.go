package compute

import (
	"encoding/binary"
	"math"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/signature"
)

// convertNumber writes the int, uint or float64 in arg to out as the scalar t.
func convertNumber(out []byte, kind argumentKind, arg any, t *signature.Type) error {
	var value float64
	var magnitude uint64
	switch kind {
	case wholeNumber:
		n := *cl.PointerIn[int](arg)
		value, magnitude = float64(n), uint64(max(n, -n))
	case naturalNumber:
		n := *cl.PointerIn[uint](arg)
		value, magnitude = float64(n), uint64(n)
	default:
		value = *cl.PointerIn[float64](arg)
		if t.Kind != signature.Float && (value != math.Trunc(value) || math.Abs(value) >= 1<<64) {
			return errs.Invalid("%v is not a whole number that fits", value)
		}
		magnitude = uint64(math.Abs(value))
	}
	if t.Kind == signature.Float {
		return putFloat(out, value, t.Size)
	}
	return putInteger(out, value < 0, magnitude, t)
}

func putFloat(out []byte, value float64, size int) error {
	stored := value
	switch size {
	case 2:
		half := NewHalf(float32(value))
		stored = float64(half.Float32())
		putBits(out, uint64(half), size)
	case 4:
		stored = float64(float32(value))
		putBits(out, uint64(math.Float32bits(float32(value))), size)
	default:
		putBits(out, math.Float64bits(value), size)
	}
	if math.IsInf(stored, 0) && !math.IsInf(value, 0) {
		return errs.Invalid("%v is out of range", value)
	}
	return nil
}

func putInteger(out []byte, negative bool, magnitude uint64, t *signature.Type) error {
	highest, lowest := uint64(math.MaxUint64)>>(64-8*t.Size), uint64(0)
	if t.Kind == signature.Int {
		highest /= 2
		lowest = highest + 1
	}
	switch {
	case negative && magnitude > lowest:
		return errs.Invalid("-%d is out of range", magnitude)
	case negative:
		magnitude = -magnitude
	case magnitude > highest:
		return errs.Invalid("%d is out of range", magnitude)
	}
	putBits(out, magnitude, t.Size)
	return nil
}

func putBits(out []byte, bits uint64, size int) {
	switch size {
	case 1:
		out[0] = byte(bits)
	case 2:
		binary.NativeEndian.PutUint16(out, uint16(bits))
	case 4:
		binary.NativeEndian.PutUint32(out, uint32(bits))
	default:
		binary.NativeEndian.PutUint64(out, bits)
	}
}
