package compute

import "github.com/x448/float16"

// Half is OpenCL's half: the bits of an IEEE 754 binary16 number.
type Half uint16

// NewHalf rounds f to the nearest Half.
func NewHalf(f float32) Half { return Half(float16.Fromfloat32(f)) }

// Float32 returns the exact value of h.
func (h Half) Float32() float32 { return float16.Float16(h).Float32() }

// String returns the value in decimal.
func (h Half) String() string { return float16.Float16(h).String() }

// Scalar lists the Go types of OpenCL's scalars, [Half] among them.
type Scalar interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// OpenCL's vectors: Vec4[float32] is float4. They have OpenCL's sizes, but Go
// aligns them as their scalars, so a struct may need padding in fields named _.
// A launch checks that, and says how much.
type (
	// Vec2 has 2 lanes.
	Vec2[T Scalar] [2]T
	// Vec3 has 3 lanes and, as in OpenCL, the room of 4. The last element is padding.
	Vec3[T Scalar] [4]T
	// Vec4 has 4 lanes.
	Vec4[T Scalar] [4]T
	// Vec8 has 8 lanes.
	Vec8[T Scalar] [8]T
	// Vec16 has 16 lanes.
	Vec16[T Scalar] [16]T
)
