package expr

import (
	"math"
	"math/big"
	"math/bits"
)

// A number is an integer of any size or, if whole is nil, a float64.
type number struct {
	whole *big.Int // never changed
	real  float64
}

func truthOf(b bool) number {
	if b {
		return number{whole: one}
	}
	return number{whole: zero}
}

func (n number) isTrue() bool { return n.real != 0 || n.whole != nil && n.whole.Sign() != 0 }

func (n number) float64() float64 {
	if n.whole == nil {
		return n.real
	}
	f, _ := n.whole.Float64()
	return f
}

// exactly returns n, which is not NaN.
func (n number) exactly() *big.Float {
	if n.whole == nil {
		return big.NewFloat(n.real)
	}
	return new(big.Float).SetInt(n.whole)
}

// as returns the kernel argument of type t. An integer type takes an integer's low bits.
func (n number) as(t Type) any {
	switch {
	case t == Double:
		return n.float64()
	case t == Float && n.whole != nil && n.whole.IsInt64():
		return float32(n.whole.Int64()) // rounds once
	case t == Float:
		return float32(n.float64())
	}
	low := uint64(n.whole.Int64())
	if !n.whole.IsInt64() {
		low = new(big.Int).And(n.whole, ranges[ULong].greatest).Uint64()
	}
	switch t {
	case Char:
		return int8(low)
	case UChar:
		return uint8(low)
	case Short:
		return int16(low)
	case UShort:
		return uint16(low)
	case Int:
		return int32(low)
	case UInt:
		return uint32(low)
	case Long:
		return int64(low)
	}
	return low
}

// A class is all that the types in an expression may depend on of a number.
type class struct {
	// least is the first of Int, UInt, Long and ULong to hold an integer, if any does.
	least    Type
	negative bool
	// The number is below 2^high and a multiple of 2^low. They matter only without float64.
	high, low int16
}

func (n number) class(withDigits bool) (c class) {
	if n.whole != nil {
		c.negative = n.whole.Sign() < 0
		for t := Int; t <= ULong && c.least == Unknown; t++ {
			if t.holds(n.whole) {
				c.least = t
			}
		}
	}
	if !withDigits {
		return c
	}
	if f := math.Abs(n.float64()); f > 0 && f <= math.MaxFloat64 {
		fraction, exponent := math.Frexp(f)
		c.high, c.low = int16(exponent), int16(exponent-53+bits.TrailingZeros64(uint64(fraction*(1<<53))))
	}
	return c
}

func (c class) fits(t Type) bool {
	return c.least != Unknown && c.least <= t && (!c.negative || !t.isUnsigned())
}
