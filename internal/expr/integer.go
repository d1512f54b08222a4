package expr

// integerInfo is what is known of an integer's sign, and of where its type came from.
type integerInfo struct {
	// negative is set if it may be below zero.
	negative bool
	// weakTyped is set if weak scalars chose its type, so that it may change again to stay right.
	weakTyped bool
	// negativeConstant is set if a negative constant takes part.
	negativeConstant bool
	// signLost is set for a ulong that may stand for a negative number. Only its bits are right.
	signLost bool
	// hash is set for a product with so large a scalar that it is meant to wrap. >> and % take its bits as unsigned.
	hash bool
	// tooLarge is a scalar that makes the value too large for the result's type, if there is one.
	tooLarge *constant
}

// fitsIn reports whether every value that v may have is one of type t.
func (v value) fitsIn(t Type) bool {
	return !v.signLost && (!v.negative || !t.isUnsigned()) && v.bound <= sizeOf(t).bound && (t.isUnsigned() || v.bound < sizeOf(t).bound)
}

// typeWeakInteger gives a constant the default type if it fits, and else the nearest that holds it.
func (t *typer) typeWeakInteger(v *value, c class) {
	v.weakTyped, v.negative, v.negativeConstant = true, c.negative, c.negative
	switch {
	case c.fits(t.integer):
		v.typ = t.integer
	case c.least == Unknown:
		v.typ, v.signLost = ULong, true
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
		v.tooLarge = v.constant
	}
}

// needSign refuses a value whose sign was lost, where it matters.
func (t *typer) needSign(v value) {
	if v.signLost && v.constant == nil {
		t.fail("no integer type holds all values of %s; cast to long, ulong or a float to choose one", t.quote(v.node))
	}
}

// hasOwnType reports whether an operand has type t, and not because a weak scalar chose it.
func hasOwnType(t Type, operands ...value) bool {
	return some(operands, func(v value) bool { return !v.weakTyped && common(v.typ) == t })
}

// widenedForSign reports whether v is a long only because it is signed and the result is a uint.
func (t *typer) widenedForSign(v value) bool {
	return v.weakTyped && v.fromData && !v.negativeConstant && v.typ == Long && v.narrow == UInt && t.integer == UInt
}

func (t *typer) integerPrefix(n *node, v value) value {
	if v.weakTyped && v.typ.isUnsigned() && n.op != "+" && !v.signLost {
		v = t.coerce(v, Long)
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
		v = t.coerce(v, v.narrow.unsigned())
		v.integerInfo, v.size = integerInfo{weakTyped: v.weakTyped}, sizeOf(v.typ)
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
	v := t.integerResult(n, op, a, b)
	switch {
	case divides:
		t.needExact(v, a, b)
	case op == "*":
		v.hash = a.hash || b.hash || t.isMultiplier(a, v) || t.isMultiplier(b, v)
	default:
		v.hash = a.hash || b.hash
	}
	if !divides && !bitwise && !hasOwnType(Long, a, b) && !hasOwnType(ULong, a, b) {
		if v.tooLarge = a.tooLarge; v.tooLarge == nil {
			v.tooLarge = b.tooLarge
		}
	}
	if bitwise && v.fromData && v.weakTyped {
		v.narrow = t.maskWidth(a, b)
	}
	if a, b = t.assign(a, v.typ), t.assign(b, v.typ); common(a.typ, b.typ) != v.typ {
		t.coerce(a, v.typ)
		t.coerce(b, v.typ)
	}
	return v
}

// needExact refuses an operation that takes operands by value, if the type of its result v cannot hold them.
func (t *typer) needExact(v value, operands ...value) {
	for _, o := range operands {
		v.signLost = v.signLost || o.signLost
	}
	t.needSign(v)
}

// integerResult returns the value of a op b, in C's type unless a weak scalar would make that lose a sign.
func (t *typer) integerResult(n *node, op string, a, b value) value {
	v := derived(n, common(a.typ, b.typ), a, b)
	v.negativeConstant, v.signLost = a.negativeConstant || b.negativeConstant, a.signLost || b.signLost
	if v.negative = a.negative || b.negative || op == "-"; op == "&" {
		v.negative = a.negative && b.negative
	}
	exact := op == "/" || op == "%" || op == "?"
	weakMinus := func(v value) bool { return v.negativeConstant && !v.fromData && v.negative }
	switch operands := []value{a, b}; {
	case !exact && hasOwnType(UInt, a, b) && (t.widenedForSign(a) || t.widenedForSign(b)):
		v.typ = UInt // as for any int beside a uint
	case !v.typ.isUnsigned() || !v.negative || v.signLost:
	case (op == "|" || op == "^") && v.typ == UInt && some(operands, t.isHighMask):
	case !hasOwnType(v.typ, a, b):
		v.typ = Long
	case v.typ == UInt && some(operands, weakMinus):
		v.typ = Long
	case v.typ == ULong && some(operands, weakMinus):
		v.signLost = exact || op == "*" || op == "-" && weakMinus(a)
	}
	if (op == "+" || op == "&") && some([]value{a, b}, func(o value) bool { return !o.weakTyped && o.typ == ULong && !o.signLost }) {
		v.signLost = false // an offset or a mask leaves that operand a true ulong
	}
	v.weakTyped = (a.weakTyped || b.weakTyped) && !hasOwnType(v.typ, a, b)
	if v.size = combineSizes(op, a, b).within(v.typ); v.negative && v.typ.isUnsigned() {
		v.negative, v.size = false, sizeOf(v.typ)
	}
	return v
}

// asUInt makes the constant v a uint, if no type involved has more than 32 bits and either
//   - the other operand is a uint, and v fits one, or
//   - v is a mask, such as -256 for a uint or 0xffffffff for an int.
func (t *typer) asUInt(v, other value, mask bool) value {
	if v.constant == nil || t.integer.bits() > 32 || other.typ.bits() > 32 {
		return v
	}
	c, meetsUInt := t.classes[v.constant.index], hasOwnType(UInt, other)
	if c.least == UInt && (mask || meetsUInt) || c.least == Int && c.negative && mask && meetsUInt {
		v.typ, v.narrow, v.integerInfo, v.size = UInt, UInt, integerInfo{weakTyped: true}, sizeOf(UInt)
	}
	return v
}

// isHighMask reports whether v is a constant that sets the top bit of a uint, so that the result is meant as a uint.
func (t *typer) isHighMask(v value) bool {
	return v.constant != nil && t.classes[v.constant.index].least == UInt
}

// maskWidth is the narrow type of a bitwise operation: the least that its operands fit in.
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

// isMultiplier reports whether v is a constant so large that the product is meant to wrap, as in a hash.
func (t *typer) isMultiplier(v, product value) bool {
	if v.constant == nil {
		return false
	}
	c := t.classes[v.constant.index]
	if product.signLost {
		return c.least != Int
	}
	return t.integer.isUnsigned() && c.fits(t.integer) && c.least != Int && c.least.bits() == product.narrow.bits()
}

// shift types a << b or a >> b, which has the type of a alone.
func (t *typer) shift(n *node, a, b value) value {
	count := t.assign(b, Int)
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
	case t.widenedForSign(a) && !a.hash:
		a = t.coerce(a, Int) // bits that are shifted out stay out
	}
	v := derived(n, common(a.typ), a, count)
	v.narrow, v.integerInfo = common(a.narrow), a.integerInfo
	if v.tooLarge = nil; n.op == ">>" {
		t.needSign(a)
		v.size = size{a.bound, 1}
		if !a.fromData && a.scalar && v.typ.bits() < 64 {
			// A table of bits reads the same whether or not its value needs 64.
			t.coerce(a, Long)
			t.cast(n, v.typ)
		}
	}
	return v
}
