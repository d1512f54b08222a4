package expr

// floatInfo is what is known of a float's precision.
type floatInfo struct {
	// double is set if it needs a double's precision, and is not a double just because C's literals are.
	double bool
	// demoted is set for a float that would be a double, had the device any.
	demoted bool
	// lossy is set if it has also dropped digits before the point.
	lossy bool
}

// available returns the type that stands for t on the device.
func (t *typer) available(to Type) Type {
	if to == Double && !t.scope.Float64 {
		return Float
	}
	return to
}

// deferred is a weak float that the device computes, in a type yet to be chosen.
func (t *typer) deferred(n *node, withType func(Type) value) value {
	return value{node: n, typ: t.float, narrow: t.float, scalar: true, withType: withType}
}

// passFloat passes a constant that meets a value of type to. With keepDouble it stays a double all the same.
func (t *typer) passFloat(v value, to Type, keepDouble bool, r role) value {
	v.double, v.demoted = to == Double, to != t.available(to)
	if keepDouble {
		to, v.narrow = Double, t.available(Double)
	}
	if !v.constant.bare {
		r = converted // it overflows as the device's arithmetic would
	}
	return t.pass(v, to, r)
}

// floatTypeFor returns the type for a weak float that meets v.
func floatTypeFor(v value) Type {
	if v.typ.isFloat() && !v.double {
		return Float
	}
	return Double
}

// typeFloats gives types to the weak ones among two operands, of which at least one is a float.
// Weak floats take the type to.
func (t *typer) typeFloats(a, b value, to Type) (value, value) {
	if a.weakFloat() {
		a = t.assign(a, to)
	}
	if b.weakFloat() {
		b = t.assign(b, to)
	}
	t.needSign(a)
	t.needSign(b)
	to = common(a.typ, b.typ)
	return t.assign(a, to), t.assign(b, to)
}

func (t *typer) floatArithmetic(n *node, a, b value) value {
	finish := func(to Type) value {
		a, b := t.typeFloats(a, b, to)
		v := floatOfOperands(n, common(a.typ, b.typ), a, b)
		if v.size = combineSizes(n.op, a, b); n.op == "+" || n.op == "-" {
			if v.lossy {
				t.needDouble(v)
			}
			v.lossy = v.demoted && v.dropsDigits()
		}
		return v
	}
	switch {
	case !a.fromData && !b.fromData && (a.weakFloat() || b.weakFloat()):
		return t.deferred(n, finish)
	case a.fromData:
		return finish(max(t.float, floatTypeFor(a)))
	}
	return finish(max(t.float, floatTypeFor(b)))
}

// floatOfOperands starts the float of type to that n computes from the operands.
func floatOfOperands(n *node, to Type, operands ...value) value {
	v := derived(n, to, operands...)
	v.narrow = max(v.narrow, Float)
	integers := some(operands, func(o value) bool { return o.fromData && o.typ.isInteger() })
	floats := some(operands, func(o value) bool { return o.fromData && o.typ.isFloat() })
	for _, o := range operands {
		v.double, v.demoted, v.lossy = v.double || o.double, v.demoted || o.demoted, v.lossy || o.lossy
	}
	v.double = v.double || to == Double && integers && !floats
	v.lossy = v.lossy || v.demoted && some(operands, func(o value) bool { return o.fromData && o.typ.isInteger() && o.dropsDigits() })
	if some(operands, func(o value) bool { return o.fromData && o.typ.isFloat() && !o.double }) {
		v.demoted = false // it can be no more precise than its data
	}
	return v
}
