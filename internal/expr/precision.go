package expr

import (
	"errors"
	"math"
)

// A size bounds a number, which shows whether float arithmetic can stand in for double.
type size struct {
	// Its magnitude is at most bound. It is a multiple of unit, a power of two, unless that is 0.
	bound, unit float64
}

const (
	// floatIntegers is how far a float holds every integer.
	floatIntegers = 1 << 24
	// maxPrecise is the magnitude up to which a float's rounding error is below a hundredth.
	// Up to there, a float changes an integer part or a comparison only in a close case.
	maxPrecise = 1 << 17
)

func sizeOf(t Type) size {
	switch {
	case t.isUnsigned():
		return size{math.Ldexp(1, t.bits()) - 1, 1}
	case t.isInteger():
		return size{math.Ldexp(1, t.bits()-1), 1}
	}
	return size{math.Inf(1), 0}
}

func (c class) size() size {
	unit := math.Ldexp(1, int(c.low))
	return size{math.Ldexp(1, int(c.high)) - unit, unit}
}

// within returns the size after wrapping to an integer type.
func (s size) within(t Type) size {
	if s.bound <= sizeOf(t).bound {
		return size{s.bound, 1}
	}
	return sizeOf(t)
}

func (s size) exact() bool { return s.bound <= s.unit*floatIntegers }

// dropsDigits reports whether a float is known to be too short for the integer part.
func (s size) dropsDigits() bool {
	return s.bound > floatIntegers && !s.exact() && !math.IsInf(s.bound, 0)
}

func combineSizes(op string, a, b value) size {
	switch {
	case op == "+" || op == "-":
		return size{a.bound + b.bound, min(a.unit, b.unit)}
	case op == "*" && a.bound > 0 && b.bound > 0:
		return size{a.bound * b.bound, a.unit * b.unit}
	case op == "*":
		return size{0, 1}
	case op == "?":
		return size{max(a.bound, b.bound), min(a.unit, b.unit)}
	case op == "/" && b.node.folding.compute != nil && b.bound == b.unit:
		return size{a.bound / b.unit, a.unit / b.unit}
	case op == "/" && b.node.folding.compute != nil && (b.node.form == leaf || b.node.constant != nil):
		return size{2 * a.bound / b.bound, 0} // a constant is at least half its bound
	case op == "/" && b.typ.isInteger():
		return size{a.bound, 0}
	case op == "%":
		return size{min(a.bound, b.bound), 1}
	case op == "&" && (!a.negative || !b.negative):
		return size{min(a.maskBound(), b.maskBound()), 1}
	case op == "&" || op == "|" || op == "^":
		return size{2 * max(a.bound, b.bound), 1}
	}
	return sizeOf(Unknown)
}

func (v value) maskBound() float64 {
	if v.negative {
		return math.Inf(1)
	}
	return v.bound
}

// needPrecision fails if v is a float in the place of a double, and too imprecise for a
// comparison, an integer part or the like. A value of unknown size passes unless strict is set.
func (t *typer) needPrecision(v value, strict bool) {
	unbounded := math.IsInf(v.bound, 0)
	if v.lossy || v.demoted && !v.exact() && v.bound > maxPrecise && (strict || !unbounded) {
		t.needDouble(v)
	}
}

func (t *typer) needDouble(v value) {
	t.fail("%s needs float64 (cl_khr_fp64), which the device lacks; pass an int scalar if it is whole, "+
		"or a float32 if that is precise enough: %w", t.quote(v.node), errors.ErrUnsupported)
}
