package expr

// mirrored gives each comparison's operator for its operands in the other order.
var mirrored = map[string]string{"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}

func isComparison(op string) bool { return mirrored[op] != "" }

// holdsFor reports whether a comparison is true of operands whose order is -1, 0 or 1.
func holdsFor(op string, order int) bool {
	switch op {
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	}
	return (order == 0) == (op == "==")
}

func (t *typer) compare(n *node, a, b value) value {
	if a.typ == Unknown || b.typ == Unknown {
		t.unknown(n, a, b)
		return typed(n, Unknown)
	}
	// Where there is a constant, it is c in "v op c".
	op, v, c := n.op, a, b
	if a.constant != nil {
		op, v, c = mirrored[op], b, a
	}
	switch {
	case c.constant != nil && v.typ.isInteger():
		t.compareWithThreshold(n, op, v, c)
	case c.constant != nil && c.constant.floatScalars && v.fromData:
		t.needPrecision(v, false)
		t.replace(c.node, t.declare(Param{Type: t.available(floatTypeFor(v)), constant: c.constant, role: threshold, op: op}))
	case a.typ.isFloat() || b.typ.isFloat():
		t.compareFloats(n, a, b)
	default:
		t.compareIntegers(n, a, b)
	}
	return truth(n)
}

// compareWithThreshold compares an integer with any constant exactly, and without floats.
func (t *typer) compareWithThreshold(n *node, op string, v, c value) {
	t.needSign(v)
	p := Param{Type: max(v.typ, Long), constant: c.constant, role: threshold, op: op, compared: max(v.typ, Long)}
	if t.replace(c.node, t.declare(p)); v.typ < Long {
		return // it never reaches an end of the range
	}
	p.Type, p.role = Int, override
	join := " & "
	if joinsByOr(op) {
		join = " | "
	}
	t.enclose(n, "", join+t.declare(p))
}

func (t *typer) compareFloats(n *node, a, b value) {
	to := Double
	if a.fromData {
		to = floatTypeFor(a)
	} else if b.fromData {
		to = floatTypeFor(b)
	}
	a, b = t.typeFloats(a, b, to)
	both := floatOfOperands(n, common(a.typ, b.typ), a, b)
	both.size = combineSizes("?", a, b)
	t.needPrecision(both, false)
}

// compareIntegers keeps a negative operand from turning unsigned, if a scalar takes part.
func (t *typer) compareIntegers(n *node, a, b value) {
	for _, pair := range [][2]value{{a, b}, {b, a}} {
		// C's rules are what is meant by x - k < 10u, or by (x | k) == -1.
		if v, literal := pair[0], pair[1]; literal.literalsOnly && (literal.typ.isUnsigned() || mirrored[n.op] == n.op) {
			if literal.typ == UInt && t.widenedForSign(v) {
				t.coerce(v, UInt)
			}
			return
		}
	}
	t.needSign(a)
	t.needSign(b)
	switch to := common(a.typ, b.typ); {
	case !a.scalar && !b.scalar || !to.isUnsigned() || !a.negative && !b.negative:
	case to == UInt:
		t.coerce(a, Long)
	default:
		side := "1"
		if a.negative {
			side = "-1"
		}
		t.edits[n.at].text = ","
		t.wrap(n, "clkit_order("+side+", ", ") "+n.op+" 0")
	}
}
