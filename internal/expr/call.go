package expr

import (
	"regexp"
	"strings"
)

// A family is a set of built-in functions whose types follow one rule.
type family uint8

const (
	unlisted    family = iota
	floating           // floats of one type to that type
	sensitive          // the same, where a small error in a large argument makes a large one in the result
	bounding           // the same, where the result is one of the arguments
	classifying        // floats of one type to an int
	scaling            // a float and an int to that float type
	single             // floats, and never doubles
	choosing           // numbers of one type, of which the result is one
	absolute           // integers of one type to its unsigned type
	bitwise            // integers of one type, as patterns of bits
	sized              // integers of one type, whose range the result depends on
	int24              // ints or uints
	workItem           // to a size_t
)

var families = func() map[string]family {
	all := map[string]family{}
	for f, names := range map[family]string{
		floating: "acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt copysign cosh erfc erf exp exp2 " +
			"exp10 expm1 hypot lgamma log log2 log10 log1p logb nextafter pow powr rsqrt sinh sqrt tanh tgamma " +
			"degrees radians sign dot length normalize",
		sensitive: "ceil floor rint round trunc fmod remainder fdim fma mad mix step smoothstep distance sin sinpi cos cospi tan tanpi",
		bounding:  "fabs fmax fmin maxmag minmag",
		classifying: "isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater " +
			"isfinite isinf isnan isnormal isordered isunordered signbit ilogb",
		scaling:  "ldexp pown rootn",
		choosing: "min max clamp",
		absolute: "abs abs_diff",
		bitwise:  "clz ctz popcount rotate bitselect",
		sized:    "add_sat sub_sat mad_sat hadd rhadd mul_hi mad_hi",
		int24:    "mul24 mad24",
		workItem: "get_global_id get_global_size get_global_offset get_local_id get_local_size get_group_id get_num_groups",
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = f
		}
	}
	return all
}()

var (
	singleFunction = regexp.MustCompile(`^(native|half|fast)_`)
	conversion     = regexp.MustCompile(`^(as|convert)_([a-z]+\d*)(_sat)?(_rt[ezpn])?$`)
)

// call gives all arguments of a built-in function the type of one of its overloads.
func (t *typer) call(n *node, args []value) value {
	if v := t.scope.Variables[n.op]; v.Kind == Function {
		return t.goCall(n, v, args)
	}
	f := families[n.op]
	if singleFunction.MatchString(n.op) {
		f = single
	}
	if parts := conversion.FindStringSubmatch(n.op); parts != nil && len(args) == 1 {
		if name := parseTypeName(parts[2]); parts[1] == "as" {
			return t.reinterpret(n, name, args[0])
		} else if name.element != Unknown {
			return t.convertCall(n, name, args[0], parts[3] != "")
		}
	}
	switch floats := some(args, isFloat); {
	case len(args) == 0 || some(args, isUnknown):
	case n.op == "select" && len(args) == 3:
		return t.selection(n, args[:2], args[2])
	case f == workItem:
		t.unknown(n, args...)
		return typed(n, ULong)
	case f == scaling && len(args) == 2 && args[1].typ.isInteger():
		if args[1].constant != nil {
			t.pass(args[1], Int, checked)
		}
		return t.floatCall(n, floating, args[:1], nil)
	case f >= floating && f <= single && f != scaling, f == choosing && floats:
		return t.floatCall(n, f, args, nil)
	case n.op == "abs" && floats:
		t.edits[n.first].text = "fabs"
		return t.floatCall(n, bounding, args, nil)
	case n.op == "bitselect" && floats && !some(args, func(v value) bool { return v.fromData && v.typ.isInteger() }):
		return t.floatCall(n, floating, args, nil)
	case floats:
	case f == choosing || f == absolute:
		return t.integerChoice(n, f, args)
	case f >= bitwise:
		return t.fixedWidthCall(n, f, args)
	}
	return t.unknown(n, args...)
}

// goCall converts the arguments of a Go function to the types of its parameters.
func (t *typer) goCall(n *node, f Variable, args []value) value {
	if len(args) != len(f.Params) {
		t.fail("%s has %d parameters, and is given %d arguments", n.op, len(f.Params), len(args))
		return t.unknown(n, args...)
	}
	for k, v := range args {
		if v.constant != nil && v.typ.isInteger() && f.Params[k].isInteger() {
			t.pass(v, f.Params[k], checked)
		} else {
			t.convert(v, f.Params[k])
		}
	}
	t.edits[n.first].text = ReaderPrefix + n.op
	return typed(n, f.Type)
}

// reinterpret types as_int and the like, whose argument has the size of their result.
func (t *typer) reinterpret(n *node, name typeName, v value) value {
	switch bits := name.element.bits(); {
	case name.vector || bits == 0 || v.typ == Unknown:
		t.withDefaultType(v)
	case v.typ.isInteger() && v.weakTyped:
		t.coerce(v, name.element.signed())
	case bits == 32 && (v.narrow == Float || v.weakFloat()):
		t.coerce(v, Float)
	case v.weakFloat():
		t.coerce(v, Double)
	}
	return typedAs(n, name)
}

func (t *typer) convertCall(n *node, name typeName, v value, saturates bool) value {
	if saturates && v.typ.isInteger() {
		v = t.assign(v, v.typ)
		t.needSign(v)
	}
	return t.explicit(n, name, []value{v})
}

// selection types select(a, b, condition), whose condition is an integer of the others' size.
func (t *typer) selection(n *node, choices []value, condition value) value {
	condition = t.test(condition)
	fitCondition := func(to Type) {
		if !condition.typ.isInteger() || condition.typ.bits() != to.bits() {
			t.wrap(condition.node, "("+to.signed().String()+")!!(", ")")
		}
	}
	if some(choices, isFloat) {
		return t.floatCall(n, choosing, choices, fitCondition)
	}
	v := t.integerResult(n, "?", choices[0], choices[1])
	if choices[0].typ == choices[1].typ && v.typ == Int {
		v.typ, v.narrow = choices[0].typ, choices[0].typ
	}
	t.coerce(choices[0], v.typ)
	t.coerce(choices[1], v.typ)
	fitCondition(v.typ)
	return v
}
