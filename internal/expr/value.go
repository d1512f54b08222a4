package expr

import "slices"

// A value is what is known of a node's result.
type value struct {
	node *node
	// typ is the type in C of the node's text as edited so far.
	typ Type
	// lane is the type of a vector's elements.
	lane Type
	// narrow is the type to use where the width matters, as in clz or beside a
	// vector. It differs from typ if that was widened to keep the value right.
	narrow Type

	// fromData is set if its type comes from an element, the index, a sized scalar, a cast or a suffix.
	// Values without, such as literals and truth values, leave the choice of a float type to others.
	fromData bool
	// scalar is set if a scalar takes part, and literalsOnly if only literals do.
	scalar, literalsOnly bool

	// A weak value that has no type yet has one of these two, until assign gives it a type.
	constant *constant
	withType func(Type) value // for a float

	integerInfo
	floatInfo
	size
}

func (v value) pending() bool   { return v.constant != nil || v.withType != nil }
func (v value) weakFloat() bool { return v.pending() && v.typ.isFloat() }

// typed is a value that may be any of type t, or of a type that is Unknown.
func typed(n *node, t Type) value {
	v := value{node: n, typ: t, narrow: t, fromData: true, size: sizeOf(t)}
	v.negative, v.double = !t.isUnsigned(), t == Double
	return v
}

// truth is the 0 or 1 of a test. Tests of vectors give vectors.
func truth(n *node, operands ...value) value {
	if some(operands, isUnknown) {
		return typed(n, Unknown)
	}
	return value{node: n, typ: Int, narrow: Int, size: size{1, 1}}
}

// derived starts the value of type t that n computes from the operands.
func derived(n *node, t Type, operands ...value) value {
	v := value{node: n, typ: t, literalsOnly: true, size: sizeOf(t)}
	for _, o := range operands {
		v.narrow = max(v.narrow, common(o.narrow))
		v.fromData, v.scalar, v.literalsOnly = v.fromData || o.fromData, v.scalar || o.scalar, v.literalsOnly && o.literalsOnly
	}
	return v
}

func some(values []value, test func(value) bool) bool { return slices.ContainsFunc(values, test) }

func isUnknown(v value) bool  { return v.typ == Unknown }
func isFloat(v value) bool    { return v.typ.isFloat() }
func isNegative(v value) bool { return v.negative }
func isData(v value) bool     { return v.fromData }

// commonType is the type in which C computes with the values.
func commonType(values []value) Type {
	t := Int
	for _, v := range values {
		t = common(t, v.typ)
	}
	return t
}
