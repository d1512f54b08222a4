package expr

import "math"

// floatCall types a call whose arguments become floats of one type. chosen, if set, is called with that type.
func (t *typer) floatCall(n *node, f family, args []value, chosen func(Type)) value {
	finish := func(to Type) value {
		v := t.finishFloatCall(n, f, args, to)
		if chosen != nil {
			chosen(v.typ)
		}
		if f == classifying {
			v = typed(n, Int)
			if n.op != "ilogb" {
				v = truth(n)
			}
		}
		return v
	}
	weak := some(args, value.weakFloat)
	switch {
	case f == single:
		return finish(Float)
	case some(args, isData):
		return finish(floatCallType(f, args))
	case f != classifying && (weak || !some(args, isFloat) && some(args, func(v value) bool { return v.scalar })):
		return t.deferred(n, finish)
	case !weak && !some(args, func(v value) bool { return v.typ != Float }):
		return finish(Float)
	}
	return finish(Double)
}

// floatCallType is the type that the arguments with fromData ask for. The others are converted to it.
func floatCallType(f family, args []value) Type {
	to := Unknown
	for _, v := range args {
		if v.fromData && v.typ.isFloat() {
			to = max(to, v.typ, floatTypeFor(v))
		}
	}
	// An integer that a float cannot hold needs a double to meet a weak float, or to be the result itself.
	wide := some(args, func(v value) bool { return v.fromData && v.typ.isInteger() && v.typ.bits() > 16 })
	if to == Unknown || wide && (f == choosing || some(args, value.weakFloat)) {
		return Double
	}
	return to
}

func (t *typer) finishFloatCall(n *node, f family, args []value, to Type) value {
	before := make([]value, len(args))
	fromData := some(args, isData)
	for k, v := range args {
		t.needSign(v)
		switch {
		case v.constant != nil && v.typ.isFloat() && (f == choosing || f == bounding) && n.op != "select":
			v = t.passFloat(v, to, v.constant.doubles && !fromData, converted) // past the floats, infinity is as good a bound
		case v.constant != nil && v.typ.isFloat() && (fromData || f == single):
			v = t.coerce(v, to)
		case v.weakFloat():
			v = t.assign(v, to)
		}
		before[k] = v
	}
	if !fromData && f != single && some(before, func(v value) bool { return v.scalar && v.typ == Double }) {
		to = Double
	}
	result := floatOfOperands(n, t.available(to), before...)
	largest := size{0, math.Inf(1)}
	for _, v := range before {
		t.coerce(v, to)
		largest = size{max(largest.bound, v.bound), min(largest.unit, v.unit)}
	}
	result.narrow = min(result.narrow, result.typ)
	switch result.size = largest; f {
	case single:
		return typed(n, Float)
	case choosing, bounding:
		return result
	case sensitive, classifying:
		t.needPrecision(result, false)
	}
	if result.size = sizeOf(Unknown); roundsToInteger[n.op] {
		result.size = size{largest.bound + 1, 1}
	}
	return result
}

var roundsToInteger = map[string]bool{"ceil": true, "floor": true, "rint": true, "round": true, "trunc": true}
