package expr

// integerFacts is what is known of an integer's sign, and of where its type came from.
type integerFacts struct {
	// negative is set if it may be below zero.
	negative bool
	// soft is set if weak scalars chose its type, so that it may change again to stay right.
	soft bool
	// minus is set if a negative constant takes part.
	minus bool
	// signless is set for a ulong that may stand for a negative number. Only its bits are right.
	signless bool
	// hash is set for a product with so large a scalar that it is meant to wrap. >> and % take its bits as unsigned.
	hash bool
	// excess is a scalar that neither the result's type nor what it met can hold, and whose size the value has.
	excess *constant
}

// fitsIn reports whether every value that v may have is one of type t.
func (v value) fitsIn(t Type) bool {
	return !v.signless && (!v.negative || !t.isUnsigned()) && v.bound <= sizeOf(t).bound && (t.isUnsigned() || v.bound < sizeOf(t).bound)
}

// typeWeakInteger gives a constant the default type if it fits, and else the nearest that holds it.
func (t *typer) typeWeakInteger(v *value, c class) {
	v.soft, v.negative, v.minus = true, c.negative, c.negative
	switch {
	case c.fits(t.integer):
		v.typ = t.integer
	case c.least == Unknown:
		v.typ, v.signless = ULong, true
	case c.least == ULong || t.integer.isUnsigned() && !c.negative:
		v.typ = ULong
	default:
		v.typ = Long
	}
	if v.narrow = v.typ; c.least == Int || c.least == UInt {
		v.narrow = t.integer // the same bits
		if c.negative {
			v.narrow = t.integer.signed()
		} else if c.least == UInt && t.integer == Int {
			v.narrow = UInt
		}
	}
	if v.constant.bare && c.least != Int && !c.fits(t.integer) {
		v.excess = v.constant
	}
}

// needSign refuses a value whose sign was lost, where it matters.
func (t *typer) needSign(v value) {
	if v.signless && v.constant == nil {
		t.refuse("no integer type holds all values of %s; cast to long, ulong or a float to choose one", t.quote(v.node))
	}
}

// owns reports whether an operand has type t of its own accord.
func owns(t Type, operands ...value) bool {
	return some(operands, func(v value) bool { return !v.soft && common(v.typ) == t })
}

// resigned reports whether v is a long only because it is signed and the result is a uint.
func (t *typer) resigned(v value) bool {
	return v.soft && v.data && !v.minus && v.typ == Long && v.narrow == UInt && t.integer == UInt
}

func (t *typer) integerPrefix(n *node, v value) value {
	if v.soft && v.typ.isUnsigned() && n.op != "+" && !v.signless {
		v = t.force(v, Long)
		v.hash = v.hash || n.op == "~"
	}
	v.node, v.typ, v.narrow = n, common(v.typ), common(v.narrow)
	if n.op == "+" {
		return v
	}
	if v.negative = !v.typ.isUnsigned(); !v.negative {
		v.size = sizeOf(v.typ)
	} else if n.op == "~" {
		v.size = size{v.bound + 1, 1}
	}
	return v
}

// asBits undoes the widening of a hash.
func (t *typer) asBits(v value) value {
	if v.hash {
		v = t.force(v, v.narrow.unsigned())
		v.integerFacts, v.size = integerFacts{soft: v.soft}, sizeOf(v.typ)
	}
	return v
}

func (t *typer) integerArithmetic(n *node, a, b value) value {
	op := n.op
	bitwise := op == "&" || op == "|" || op == "^"
	divides := op == "/" || op == "%"
	if op == "%" {
		a = t.asBits(a)
	}
	a, b = t.asUInt(a, b, bitwise), t.asUInt(b, a, bitwise)
	v := t.meetIntegers(n, op, a, b)
	switch {
	case divides:
		t.needExact(v, a, b)
	case op == "*":
		v.hash = a.hash || b.hash || t.isMultiplier(a, v) || t.isMultiplier(b, v)
	default:
		v.hash = a.hash || b.hash
	}
	if !divides && !bitwise && !owns(Long, a, b) && !owns(ULong, a, b) {
		if v.excess = a.excess; v.excess == nil {
			v.excess = b.excess
		}
	}
	if bitwise && v.data && v.soft {
		v.narrow = t.maskWidth(a, b)
	}
	if a, b = t.give(a, v.typ), t.give(b, v.typ); common(a.typ, b.typ) != v.typ {
		t.force(a, v.typ)
		t.force(b, v.typ)
	}
	return v
}

// needExact refuses an operation that takes operands by value, if the type of its result v cannot hold them.
func (t *typer) needExact(v value, operands ...value) {
	for _, o := range operands {
		v.signless = v.signless || o.signless
	}
	t.needSign(v)
}

// meetIntegers returns the value of a op b, in C's type unless a weak scalar would make that lose a sign.
func (t *typer) meetIntegers(n *node, op string, a, b value) value {
	v := derived(n, common(a.typ, b.typ), a, b)
	v.minus, v.signless = a.minus || b.minus, a.signless || b.signless
	if v.negative = a.negative || b.negative || op == "-"; op == "&" {
		v.negative = a.negative && b.negative
	}
	exact := op == "/" || op == "%" || op == "?"
	weakMinus := func(v value) bool { return v.minus && !v.data && v.negative }
	switch operands := []value{a, b}; {
	case !exact && owns(UInt, a, b) && (t.resigned(a) || t.resigned(b)):
		v.typ = UInt // as for any int beside a uint
	case !v.typ.isUnsigned() || !v.negative || v.signless:
	case (op == "|" || op == "^") && v.typ == UInt && some(operands, t.isHighMask):
	case !owns(v.typ, a, b):
		v.typ = Long
	case v.typ == UInt && some(operands, weakMinus):
		v.typ = Long
	case v.typ == ULong && some(operands, weakMinus):
		v.signless = exact || op == "*" || op == "-" && weakMinus(a)
	}
	if (op == "+" || op == "&") && some([]value{a, b}, func(o value) bool { return !o.soft && o.typ == ULong && !o.signless }) {
		v.signless = false // it is what is left of that operand
	}
	v.soft = (a.soft || b.soft) && !owns(v.typ, a, b)
	if v.size = combineSizes(op, a, b).within(v.typ); v.negative && v.typ.isUnsigned() {
		v.negative, v.size = false, sizeOf(v.typ)
	}
	return v
}

// asUInt makes a constant a uint, where nothing has more than 32 bits and it either meets
// a uint that holds it, or is a mask such as -256 for a uint or 0xffffffff for an int.
func (t *typer) asUInt(v, other value, mask bool) value {
	if v.constant == nil || t.integer.bits() > 32 || other.typ.bits() > 32 {
		return v
	}
	c, meetsUInt := t.classes[v.constant.index], owns(UInt, other)
	if c.least == UInt && (mask || meetsUInt) || c.least == Int && c.negative && mask && meetsUInt {
		v.typ, v.narrow, v.integerFacts, v.size = UInt, UInt, integerFacts{soft: true}, sizeOf(UInt)
	}
	return v
}

// isHighMask reports whether v is a constant that sets the top bit of a uint, after which the bits are meant as one.
func (t *typer) isHighMask(v value) bool {
	return v.constant != nil && t.classes[v.constant.index].least == UInt
}

// maskWidth is the narrow type of a bitwise operation, which has no need of a wider one than its operands fit in.
func (t *typer) maskWidth(operands ...value) (narrow Type) {
	for _, v := range operands {
		if v.constant != nil && t.integer.bits() == 64 {
			if least := t.classes[v.constant.index].least; least != Unknown {
				v.narrow = least
			}
		}
		narrow = max(narrow, common(v.narrow))
	}
	return narrow
}

// isMultiplier reports whether v is a constant that fills the width at which a product can wrap as unsigned.
func (t *typer) isMultiplier(v, product value) bool {
	if v.constant == nil {
		return false
	}
	c := t.classes[v.constant.index]
	if product.signless {
		return c.least != Int
	}
	return t.integer.isUnsigned() && c.fits(t.integer) && c.least != Int && c.least.bits() == product.narrow.bits()
}

// shift types a << b or a >> b, which has the type of a alone.
func (t *typer) shift(n *node, a, b value) value {
	count := t.give(b, Int)
	switch {
	case a.constant != nil:
		// The scalar takes the width of the count, which is what it meets.
		to := a.typ
		if count.typ.bits() == 64 && to.bits() < 64 {
			to += Long - Int
		}
		a = t.pass(a, to, converted)
	case n.op == ">>":
		a = t.asBits(a)
	case t.resigned(a) && !a.hash:
		a = t.force(a, Int) // bits that are shifted out stay out
	}
	v := derived(n, common(a.typ), a, count)
	v.narrow, v.integerFacts = common(a.narrow), a.integerFacts
	if v.excess = nil; n.op == ">>" {
		t.needSign(a)
		v.size = size{a.bound, 1}
		if !a.data && a.scalar && v.typ.bits() < 64 {
			// A table of bits reads the same whether or not its value needs 64.
			t.force(a, Long)
			t.cast(n, v.typ)
		}
	}
	return v
}
