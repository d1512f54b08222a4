package lower

import (
	"cmp"
	"fmt"
	"os"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/array/internal/schedule"
	"github.com/clkit/clkit/internal/codegen"
)

// The templates suit scalars and vectors alike. $a, $b and $c are the arguments and $A the type of the first. $T is the
// result's type and $M that of its comparisons. $U and $S hold it, unsigned and signed, and are no narrower than an int.

var anyType = map[graph.Op]string{
	graph.Less:      "convert_$T($a < $b)",
	graph.LessEqual: "convert_$T($a <= $b)",
	graph.Equal:     "convert_$T($a == $b)",
	graph.NotEqual:  "convert_$T($a != $b)",
	graph.And:       "$a & $b",
	graph.Or:        "$a | $b",
	graph.Xor:       "$a ^ $b",
	graph.Where:     "convert_$M($a) ? $b : $c",
	graph.Convert:   "convert_$T($a)",
}

var ofBools = map[graph.Op]string{graph.Not: "!$a", graph.Convert: "convert_$T($a & 1)"}

var ofFloats = map[graph.Op]string{
	graph.Add:            "$a + $b",
	graph.Sub:            "$a - $b",
	graph.Mul:            "$a * $b",
	graph.Div:            "$a / $b",
	graph.Rem:            "fmod($a, $b)",
	graph.Neg:            "-$a",
	graph.Abs:            "fabs($a)",
	graph.Minimum:        "($a < $b) | ($a != $a) ? $a : $b",
	graph.Maximum:        "($a > $b) | ($a != $a) ? $a : $b",
	"signbit":            "convert_$T(signbit($a))",
	schedule.RoundToHalf: "from_half(to_half($a))",
}

// Integers are computed unsigned, so that they wrap. A division never meets the divisors that would trap.
const (
	negated     = "convert_$T(-convert_$U($a))"
	safeDivisor = "(($b == ($T)(0)) | ($b == ($T)(-1)) ? ($T)(1) : $b)"
)

var ofIntegers = map[graph.Op]string{
	graph.Add:       "convert_$T(convert_$U($a) + convert_$U($b))",
	graph.Sub:       "convert_$T(convert_$U($a) - convert_$U($b))",
	graph.Mul:       "convert_$T(convert_$U($a) * convert_$U($b))",
	graph.Neg:       negated,
	graph.Minimum:   "$a < $b ? $a : $b",
	graph.Maximum:   "$a > $b ? $a : $b",
	graph.Not:       "~$a",
	graph.ShiftLeft: "convert_$T(convert_$U($b) >= ($U)($bits) ? ($U)(0) : convert_$U($a) << convert_$U($b))",
}

var ofSigned = map[graph.Op]string{
	graph.Div:        "$b == ($T)(0) ? ($T)(0) : $b == ($T)(-1) ? " + negated + " : $a / " + safeDivisor,
	graph.Rem:        "$a % " + safeDivisor,
	graph.Abs:        "$a < ($T)(0) ? " + negated + " : $a",
	graph.ShiftRight: "convert_$T(convert_$S($a) >> (convert_$U($b) >= ($U)($bits) ? ($S)($bits - 1) : convert_$S($b)))",
}

var ofUnsigned = map[graph.Op]string{
	graph.Div:        "$b == ($T)(0) ? ($T)(0) : $a / ($b == ($T)(0) ? ($T)(1) : $b)",
	graph.Rem:        "$a % ($b == ($T)(0) ? ($T)(1) : $b)",
	graph.Abs:        "$a",
	graph.ShiftRight: "convert_$T(convert_$U($b) >= ($U)($bits) ? ($U)(0) : convert_$U($a) >> convert_$U($b))",
}

// A float that an integer cannot hold gives the nearest one, and NaN gives 0. The limit is the least power of two that is too large.
// It goes by way of $W, which is $S or $U, since Mesa crashes on the direct way to a char.
const floatToInteger = "convert_$T(convert_$S($a >= ($A)($limit)) ? ($W)($most) : convert_$W(($a != $a) | ($a >= ($A)($limit)) ? ($A)(0) : $a < ($A)($least) ? ($A)($least) : $a))"

// register returns the type in which a lane of t is computed.
func register(t graph.Type) codegen.Scalar {
	if t == graph.Bool {
		t = graph.Int32
	}
	return t.Computed().Scalar()
}

func (w *writer) vector(s codegen.Scalar) string {
	if w.lanes == 1 {
		return s.Name
	}
	return fmt.Sprint(s.Name, w.lanes)
}

func (w *writer) typeName(t graph.Type) string { return w.vector(register(t)) }

func signed(size int) codegen.Scalar {
	s, _ := codegen.ByName(codegen.Unsigned(size).Name[1:])
	return s
}

// limits returns the least and the greatest value of a type.
func limits(t graph.Type) (least, most string) {
	switch s := register(t); {
	case s.Float:
		return "-INFINITY", "INFINITY"
	case s.Signed:
		greatest := uint64(1)<<(8*s.Size-1) - 1
		return fmt.Sprintf("-%dL - 1", greatest), fmt.Sprintf("%dL", greatest)
	}
	return "0", "~0UL"
}

// operation returns the code that applies op to arguments, of which the first has type from.
func (w *writer) operation(op graph.Op, to, from graph.Type, args ...string) string {
	var template string
	switch {
	case op == graph.Convert && from.IsFloat() && to.IsInteger():
		template = floatToInteger
	case from == graph.Bool:
		template = ofBools[op]
	case from.IsFloat():
		template = ofFloats[op]
	case from.Scalar().Signed:
		template = cmp.Or(ofSigned[op], ofIntegers[op])
	default:
		template = cmp.Or(ofUnsigned[op], ofIntegers[op])
	}
	if template = cmp.Or(template, anyType[op]); template == "" {
		template = w.function(op, from) + []string{1: "($a)", 2: "($a, $b)"}[len(args)]
	}
	result := register(to)
	return os.Expand(template, func(name string) string {
		if name == "W" {
			name = []string{"U", "S"}[flag(result.Signed)]
		}
		switch least, most := limits(to); name {
		case "A":
			return w.typeName(from)
		case "T":
			return w.vector(result)
		case "M":
			return w.vector(signed(result.Size))
		case "S":
			return w.vector(signed(max(result.Size, 4)))
		case "U":
			return w.vector(codegen.Unsigned(max(result.Size, 4)))
		case "bits":
			return fmt.Sprint(8 * result.Size)
		case "limit":
			return fmt.Sprintf("0x1p%df", 8*result.Size-flag(result.Signed))
		case "least":
			return fmt.Sprintf("(float)(%s)", least)
		case "most":
			return fmt.Sprintf("(%s)(%s)", result.Name, most)
		}
		return args[name[0]-'a']
	})
}

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}
