package expr

// floatFacts is what is known of a float's precision.
type floatFacts struct {
	// double is set if its precision is a double's by right, and not just because C's literals are doubles.
	double bool
	// rough is set for a float that would be a double, had the device any.
	rough bool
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

// later is a weak float that the device computes, in a type yet to be chosen.
func (t *typer) later(n *node, settle func(Type) value) value {
	return value{node: n, typ: t.float, narrow: t.float, scalar: true, settle: settle}
}

// passFloat passes a constant that meets a value of type to. With keepDouble it stays a double all the same.
func (t *typer) passFloat(v value, to Type, keepDouble bool, r role) value {
	v.double, v.rough = to == Double, to != t.available(to)
	if keepDouble {
		to, v.narrow = Double, t.available(Double)
	}
	if !v.constant.bare {
		r = converted // it overflows as the device's arithmetic would
	}
	return t.pass(v, to, r)
}

// suits returns the type for a weak float that meets v.
func suits(v value) Type {
	if v.typ.isFloat() && !v.double {
		return Float
	}
	return Double
}

// meetFloats gives types to the weak ones among two operands, of which at least one is a float.
// Weak floats take the type to.
func (t *typer) meetFloats(a, b value, to Type) (value, value) {
	if a.weakFloat() {
		a = t.give(a, to)
	}
	if b.weakFloat() {
		b = t.give(b, to)
	}
	t.needSign(a)
	t.needSign(b)
	to = common(a.typ, b.typ)
	return t.give(a, to), t.give(b, to)
}

func (t *typer) floatArithmetic(n *node, a, b value) value {
	finish := func(to Type) value {
		a, b := t.meetFloats(a, b, to)
		v := floatOfOperands(n, common(a.typ, b.typ), a, b)
		if v.size = combineSizes(n.op, a, b); n.op == "+" || n.op == "-" {
			if v.lossy {
				t.needDouble(v)
			}
			v.lossy = v.rough && v.dropsDigits()
		}
		return v
	}
	switch {
	case !a.data && !b.data && (a.weakFloat() || b.weakFloat()):
		return t.later(n, finish)
	case a.data:
		return finish(max(t.float, suits(a)))
	}
	return finish(max(t.float, suits(b)))
}

// floatOfOperands starts the float of type to that n computes from the operands.
func floatOfOperands(n *node, to Type, operands ...value) value {
	v := derived(n, to, operands...)
	v.narrow = max(v.narrow, Float)
	integers := some(operands, func(o value) bool { return o.data && o.typ.isInteger() })
	floats := some(operands, func(o value) bool { return o.data && o.typ.isFloat() })
	for _, o := range operands {
		v.double, v.rough, v.lossy = v.double || o.double, v.rough || o.rough, v.lossy || o.lossy
	}
	v.double = v.double || to == Double && integers && !floats
	v.lossy = v.lossy || v.rough && some(operands, func(o value) bool { return o.data && o.typ.isInteger() && o.dropsDigits() })
	if some(operands, func(o value) bool { return o.data && o.typ.isFloat() && !o.double }) {
		v.rough = false // it can be no more precise than its data
	}
	return v
}
