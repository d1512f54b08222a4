package expr

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// A literal is a number that the text spells out, or that a macro of OpenCL C names.
type literal struct {
	number
	typ Type // in C
	// sized is set by a suffix, with which the writer has asked for that type.
	sized bool
}

var (
	integerLiteral = regexp.MustCompile(`^(0[xX][[:xdigit:]]+|0[bB][01]+|\d+)([uU]?[lL]?|[lL][uU])$`)
	floatLiteral   = regexp.MustCompile(`^([\d.]+(?:[eE][-+]?\d+)?|0[xX][[:xdigit:].]+[pP][-+]?\d+)([fF]?)$`)
)

var (
	// The names of mathematical constants also come with _F, as floats.
	mathMacros = map[string]float64{
		"M_E": math.E, "M_LOG2E": math.Log2E, "M_LOG10E": math.Log10E, "M_LN2": math.Ln2, "M_LN10": math.Ln10,
		"M_PI": math.Pi, "M_PI_2": math.Pi / 2, "M_PI_4": math.Pi / 4, "M_1_PI": 1 / math.Pi, "M_2_PI": 2 / math.Pi,
		"M_2_SQRTPI": 2 / math.SqrtPi, "M_SQRT2": math.Sqrt2, "M_SQRT1_2": 1 / math.Sqrt2,
	}
	// limitMacros spells each as a literal.
	limitMacros = map[string]string{
		"true": "1", "false": "0", "CHAR_BIT": "8",
		"CHAR_MAX": "127", "SCHAR_MAX": "127", "UCHAR_MAX": "255", "SHRT_MAX": "32767", "USHRT_MAX": "65535",
		"INT_MAX": "0x7fffffff", "UINT_MAX": "0xffffffff", "LONG_MAX": "0x7fffffffffffffff", "ULONG_MAX": "0xffffffffffffffff",
		"FLT_MAX": "0x1.fffffep127f", "MAXFLOAT": "0x1.fffffep127f", "FLT_MIN": "0x1p-126f", "FLT_EPSILON": "0x1p-23f",
		"DBL_MAX": "0x1.fffffffffffffp1023", "DBL_MIN": "0x1p-1022", "DBL_EPSILON": "0x1p-52",
	}
	leastMacros = map[string]Type{"CHAR_MIN": Char, "SCHAR_MIN": Char, "SHRT_MIN": Short, "INT_MIN": Int, "LONG_MIN": Long}
)

// parseLiteral returns a literal of type Unknown for any other text.
func parseLiteral(text string) literal {
	if spelled, ok := limitMacros[text]; ok {
		text = spelled
	}
	if t, ok := leastMacros[text]; ok {
		return literal{number{whole: ranges[t].least}, common(t), false}
	}
	if name, single := strings.CutSuffix(text, "_F"); mathMacros[name] != 0 {
		return floatOf(mathMacros[name], single)
	}
	switch {
	case text == "INFINITY" || text == "HUGE_VALF":
		return literal{number{real: math.Inf(1)}, Float, false}
	case text == "NAN":
		return literal{number{real: math.NaN()}, Float, false}
	case text[0] == '\'':
		return characterOf(text)
	}
	if parts := integerLiteral.FindStringSubmatch(text); parts != nil {
		return integerOf(parts[1], strings.ToLower(parts[2]))
	}
	if parts := floatLiteral.FindStringSubmatch(text); parts != nil && strings.ContainsAny(text, ".eEpP") {
		if f, err := strconv.ParseFloat(parts[1], 64); err == nil {
			return floatOf(f, parts[2] != "")
		}
	}
	return literal{}
}

func floatOf(f float64, single bool) literal {
	if single {
		return literal{number{real: f}, Float, true}
	}
	return literal{number{real: f}, Double, false}
}

// characterOf gives an escape that Go lacks, such as '\0', the range of a char and no value.
func characterOf(text string) literal {
	c, _, rest, err := strconv.UnquoteChar(text[1:], '\'')
	if err != nil || rest != "'" {
		return literal{number{whole: ranges[Char].least}, Int, true}
	}
	return literal{number{whole: big.NewInt(int64(int8(c)))}, Int, false}
}

// integerOf takes the first type that holds the value and that its spelling allows.
func integerOf(digits, suffix string) literal {
	n, ok := new(big.Int).SetString(digits, 0)
	unsigned, long := strings.Contains(suffix, "u"), strings.Contains(suffix, "l")
	for t := Int; ok && t <= ULong; t++ {
		if long && t < Long || unsigned && !t.isUnsigned() || t == UInt && !unsigned && digits[0] != '0' {
			continue
		}
		if t.holds(n) {
			return literal{number{whole: n}, t, suffix != ""}
		}
	}
	return literal{}
}
