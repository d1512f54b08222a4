package expr

// sharedType returns the one type of the arguments that are not weak scalars or literals, or Unknown.
func sharedType(args []value) (shared Type, agree bool) {
	for _, v := range args {
		if v.fromData && !v.weakTyped {
			if shared != Unknown && shared != v.typ {
				return Unknown, false
			}
			shared = v.typ
		}
	}
	return shared, true
}

// integerChoice types min, max, clamp, abs and abs_diff, in a type that holds every argument.
func (t *typer) integerChoice(n *node, f family, args []value) value {
	to, negative := commonType(args), some(args, isNegative)
	shared, _ := sharedType(args)
	saturate := false
	switch {
	case shared != Unknown && !some(args, func(v value) bool { return v.weakTyped || v.typ != shared && !v.fitsIn(shared) }):
		to = shared
	case !to.isUnsigned() || !negative:
	case to == UInt || !hasOwnType(ULong, args...):
		to = Long
	case f == absolute:
		return t.unknown(n, args...)
	default:
		// No type holds both a ulong and a negative number, but one does hold the result.
		if saturate = true; n.op == "min" || n.op == "clamp" && len(args) == 3 && (args[2].negative || args[0].negative && args[1].negative) {
			to = Long
		}
	}
	v := derived(n, to, args...)
	v.narrow, v.bound = min(v.narrow, to), 0
	for k, arg := range args {
		if saturate && (arg.negative && to == ULong || arg.typ == ULong && to == Long) {
			t.assign(arg, arg.typ)
			t.wrap(arg.node, "convert_"+to.String()+"_sat(", ")")
		} else {
			t.coerce(arg, to)
		}
		t.needExact(v, arg)
		v.weakTyped, v.negativeConstant, v.bound = v.weakTyped || arg.weakTyped, v.negativeConstant || arg.negativeConstant, v.bound+arg.bound
		// Such a scalar is the result if it is a lower bound that is too high, or an upper one that is too low.
		if lower := n.op == "max" || n.op == "clamp" && k == 1; arg.constant != nil && arg.tooLarge != nil && arg.negative != lower && shared.bits() < 64 {
			v.tooLarge = arg.tooLarge
		}
	}
	v.weakTyped, v.negative, v.size = v.weakTyped && !hasOwnType(to, args...), negative && !to.isUnsigned(), v.within(to)
	if f == absolute {
		v.typ, v.narrow, v.negative = to.unsigned(), v.narrow.unsigned(), false
	}
	return v
}

// fixedWidthCall types a call whose result depends on the width of its arguments, so that none is widened.
func (t *typer) fixedWidthCall(n *node, f family, args []value) value {
	to, agree := sharedType(args)
	weakTyped := to == Unknown
	switch {
	case f == int24:
		if to = Int; hasOwnType(UInt, args...) || t.integer == UInt && !some(args, isNegative) && !hasOwnType(Int, args...) {
			to = UInt
		}
	case !agree:
		return t.unknown(n, args...)
	case weakTyped:
		to = weakWidth(f, args)
	}
	for _, v := range args {
		narrows := v.weakTyped && v.constant == nil && v.fromData && min(v.narrow.bits(), v.typ.bits()) > to.bits()
		if f != int24 && narrows || f == sized && !v.fromData && v.constant == nil && !v.weakTyped && !v.fitsIn(to) {
			return t.unknown(n, args...)
		}
	}
	for _, v := range args {
		if v.constant != nil && f != bitwise {
			t.pass(v, to, checked)
		} else {
			t.coerce(v, to)
		}
	}
	v := typed(n, to)
	v.scalar = derived(n, to, args...).scalar
	if v.weakTyped = weakTyped && v.scalar; n.op == "clz" || n.op == "ctz" || n.op == "popcount" {
		v.negative, v.bound = false, 64
	}
	return v
}

// weakWidth is the type for arguments of which none has a type of its own. If any has fromData, only those count.
func weakWidth(f family, args []value) (to Type) {
	for _, v := range args {
		if v.fromData || !some(args, isData) {
			to = max(to, v.narrow)
		}
	}
	if f == sized && some(args, isNegative) {
		return to.signed()
	}
	return to
}
