package codegen

import (
	"fmt"
	"strconv"
	"strings"
)

// WriteFunction puts a caller's text where the compiler reports it under the name what.
func WriteFunction(s *strings.Builder, result, name, params, what, text, suffix string) {
	fmt.Fprintf(s, "#line 1 \"arguments\"\nstatic %s %s(%s) { return (\n#line 1 %q\n%s)%s; }\n#line 1 \"generated\"\n",
		result, name, params, what, text, suffix)
}

// WriteValues defines value_at and values_at, which give an expression at one index and at a vector of width indices.
// Their type is e or, for a predicate, an int that is 0 or 1.
func WriteValues(s *strings.Builder, e Scalar, width int, text string, predicate bool, operands []Operand) {
	place, result, suffix := InExpression, e.Name, ""
	if predicate {
		place, result, suffix = InPredicate, "int", " != 0"
		// Filters evaluate twice, and must get the same answer.
		s.WriteString("#pragma OPENCL FP_CONTRACT OFF\n")
	}
	var names, params, args, loads, fetches, scalar string
	lanes := make([]string, width)
	for lane := range lanes {
		lanes[lane] = fmt.Sprintf("clkit_value(j * %d + %d", width, lane)
	}
	for k, o := range operands {
		p := "p" + strconv.Itoa(k)
		if o.Kind == TableOperand {
			params, args = params+", global const uchar *table", args+", table"
			break
		}
		names += fmt.Sprintf(", const %s %s", o.Scalar.Name, o.Name)
		at := func(int) string { return p }
		switch o.Kind {
		case ScalarOperand:
			params, args, scalar = params+", "+o.Scalar.Name+" "+p, args+", "+p, scalar+", "+p
		case TabledOperand:
			p = fmt.Sprintf("*(global const %s *)(table + %d)", o.Scalar.Name, 8*k)
			scalar += ", " + p
		case BufferOperand:
			params, args, scalar = params+", global const "+o.Scalar.Name+" *"+p, args+", "+p, scalar+", "+p+"[i]"
			loads += fmt.Sprintf("%s%d v%d = ((global const %[1]s%[2]d *)p%[3]d)[j];\n", o.Scalar.Name, width, k)
			fetches += fmt.Sprintf(" FETCH(%s + (j) * LANES);", p)
			at = func(lane int) string { return fmt.Sprintf("v%d.s%x", k, lane) }
		case PreviousOperand:
			scalar += ", p0[i - (i > 0)]"
			at = func(lane int) string {
				if lane == 0 {
					return fmt.Sprintf("p0[j * %d - (j > 0)]", width)
				}
				return fmt.Sprintf("v0.s%x", lane-1)
			}
		}
		for lane := range lanes {
			lanes[lane] += ", " + at(lane)
		}
	}
	WriteFunction(s, result, "clkit_value", "const long i"+names, place, text, suffix)
	fmt.Fprintf(s, "#define PARAMETERS %s\n#define ARGUMENTS %s\n#define FETCH_INPUTS(j)%s\n", params, args, fetches)
	fmt.Fprintf(s, "static %s value_at(long i PARAMETERS) { return clkit_value(i%s); }\n", result, scalar)
	if width > 1 {
		fmt.Fprintf(s, "static %s%d values_at(long j PARAMETERS) {\n%sreturn (%[1]s%[2]d)(%[4]s));\n}\n",
			result, width, loads, strings.Join(lanes, "),\n"))
	}
}

// The places where a caller writes an expression, by the names that errors give them.
const (
	InExpression = "expression"
	InPredicate  = "predicate"
	InOperator   = "operator"
)
