package codegen

import (
	"fmt"
	"strings"
)

// The places where a caller writes an expression, by the names that errors give them.
const (
	InExpression = "expression"
	InPredicate  = "predicate"
	InOperator   = "operator"
)

// Function returns a function whose body is a caller's text, which the compiler reports under the name place.
func Function(result, name, params, place, text, suffix string) string {
	return fmt.Sprintf("#line 1 \"arguments\"\nstatic %s %s(%s) { return (\n#line 1 %q\n%s)%s; }\n#line 1 \"generated\"\n",
		result, name, params, place, text, suffix)
}

// Values describes the code that evaluates an expression.
type Values struct {
	Text      string // with all its types settled
	Reader    string // what Text puts before a table's name to read it, or a function's to call it
	Operands  []Operand
	Result    Scalar
	Predicate bool // the result is instead an int that is 0 or 1
	Lanes     int
}

// Code returns the caller's function, which must come before all macros so that it can use
// their names, and then what calls it, which needs lanes.h. That defines:
//
//	KERNEL_PARAMETERS        what a kernel takes after its own
//	OPEN_ARGUMENTS           its first statement, which declares the ARGUMENTS; the first buffer is p0
//	PARAMETERS               what another function takes, to be given the ARGUMENTS
//	value_at(i ARGUMENTS)    the expression at an index
//	values_at(j ARGUMENTS)   the same for the j-th vector
//	FETCH_INPUTS(j)          a hint that this vector is needed soon
func (v Values) Code() (function, callers string) {
	w := valueWriter{Values: v, packed: Packed(v.Operands), lanes: make([]string, v.Lanes)}
	if w.packed {
		w.opens = " OPEN(const ulong, numbers);"
	}
	for k, o := range v.Operands {
		if o.Role == GoFunc {
			w.addFunc(o)
		} else {
			w.add(fmt.Sprint("p", k), o)
		}
	}
	if w.packed {
		w.kernelParams += ", INPUT(numbers)"
	}
	if w.checks > 0 {
		w.kernelParams, w.opens = w.kernelParams+", CHECK(indices)", w.opens+" OPEN_CHECK(indices);"
		w.pass("Check ", "indices")
		w.names += ", clkit_Miss *clkit_miss"
		w.same("&miss")
	}

	place, result, suffix := InExpression, v.Result.Computed().Name, ""
	if v.Predicate {
		place, result, suffix = InPredicate, "int", " != 0"
		// Filters evaluate twice, and must get the same answer.
		w.readers += "#pragma OPENCL FP_CONTRACT OFF\n"
	}
	callers = fmt.Sprintf("#define KERNEL_PARAMETERS %s\n#define OPEN_ARGUMENTS %s\n#define PARAMETERS %s\n#define ARGUMENTS %s\n#define FETCH_INPUTS(j) %s\n",
		w.kernelParams, w.opens, w.params, w.args, w.fetches)
	callers += fmt.Sprintf("static %s value_at(long i PARAMETERS) {\n%s}\n", result, w.returning(result, "clkit_value(i"+w.one+")"))
	if v.Lanes > 1 {
		for lane := range w.lanes {
			w.lanes[lane] = fmt.Sprintf("clkit_value(j * LANES + %d%s)", lane, w.lanes[lane])
		}
		vector := fmt.Sprint(result, v.Lanes)
		callers += fmt.Sprintf("%sstatic %s values_at(long j PARAMETERS) {\n%s%s}\n",
			w.loaders, vector, w.loads, w.returning(vector, "("+vector+")("+strings.Join(w.lanes, ",\n")+")"))
	}
	return w.readers + Function(result, "clkit_value", "const long i"+w.names, place, v.Text, suffix), callers
}

// A valueWriter gathers the pieces of code, each of which grows by one operand at a time.
type valueWriter struct {
	Values
	packed          bool
	numbers, checks int

	kernelParams, opens, params, args string
	readers, loaders, loads, fetches  string
	// names is the parameters of the caller's function. Its arguments are one, at a single index, and those of each lane.
	names, one string
	lanes      []string
}

func (w *valueWriter) add(p string, o Operand) {
	computed, stored := o.Type.Computed().Name, o.Type.Stored().Name
	value := func(bits string) string {
		if o.Type == Half {
			return "clkit_from_half(" + bits + ")"
		}
		return bits
	}
	if o.IsBuffer() {
		w.kernelParams += ", global const void *" + p + "_memory"
		w.number("long", p+"_offset")
		w.opens += fmt.Sprintf(" OPEN(const %s, %s);", stored, p)
		w.pass("global const "+stored+" *", p)
	}
	if o.Role != Table && o.Role != Table|Checked {
		w.names += fmt.Sprintf(", const %s %s", computed, o.Name)
	}
	switch {
	case o.Role == 0:
		w.number(computed, p)
		w.pass(computed+" ", p)
		w.same(p)
	case o.Role&Element != 0:
		w.loaders += fmt.Sprintf("DEFINE_LOAD(load_%s, %s)\n", p, stored)
		w.loads += fmt.Sprintf("%s%d %s_lanes = load_%[3]s(%[3]s, j);\n", stored, w.Lanes, p)
		w.fetches += fmt.Sprintf(" FETCH(%s + (j) * LANES);", p)
		w.each(value(p+"[i]"), func(lane int) string { return value(fmt.Sprintf("%s_lanes.s%x", p, lane)) })
	case o.Role == Previous:
		w.each(value("p0[i - (i > 0)]"), func(lane int) string {
			if lane == 0 {
				return value("p0[j * LANES - (j > 0)]")
			}
			return value(fmt.Sprintf("p0_lanes.s%x", lane-1))
		})
	}
	if o.Role&Table == 0 {
		return
	}
	w.names += fmt.Sprintf(", global const %s *clkit_%s", stored, p)
	w.same(p)
	read := "clkit_" + p + "[index]"
	if o.Role&Checked != 0 {
		w.number("long", p+"_length")
		w.pass("long ", p+"_length")
		w.names += ", long clkit_" + p + "_length"
		w.same(p + "_length")
		// A function and not the macro itself, so that the index is evaluated once.
		w.readers += fmt.Sprintf("static %s clkit_read_%s(global const %[1]s *p, long n, long index, long i, clkit_Miss *miss) {\n"+
			"return clkit_within(index, n, i, %[3]d, miss) ? p[index] : 0;\n}\n", stored, p, w.checks)
		read = fmt.Sprintf("clkit_read_%s(clkit_%[1]s, clkit_%[1]s_length, index, i, clkit_miss)", p)
		w.checks++
	}
	w.readers += fmt.Sprintf("#define %s%s(index) %s\n", w.Reader, o.Name, value(read))
}

// addFunc defines the macro that calls a Go function.
func (w *valueWriter) addFunc(o Operand) {
	var params, args string
	for k, t := range o.Func.Params {
		params, args = params+fmt.Sprintf("%s p%d, ", t.Name, k), args+fmt.Sprintf("p%d, ", k)
	}
	w.readers += o.Func.Definition()
	call := o.Func.ID + "(" + args + "0)"
	if o.Func.Explain != nil {
		w.readers += fmt.Sprintf("static %s clkit_call_%s(%slong i, clkit_Miss *miss) {\nlong panic[3] = {0};\nconst %[1]s result = %[4]s(%[5]spanic);\n"+
			"clkit_note_panic(panic, i, %[6]d, miss);\nreturn result;\n}\n", o.Type.Name, o.Name, params, o.Func.ID, args, w.checks)
		call = fmt.Sprintf("clkit_call_%s(%si, clkit_miss)", o.Name, args)
		w.checks++
	}
	w.readers += fmt.Sprintf("#define %s%s(%s) %s\n", w.Reader, o.Name, strings.TrimSuffix(args, ", "), call)
}

// number has the kernel take a number, as a parameter or from the packed ones.
func (w *valueWriter) number(typeName, name string) {
	if w.packed {
		w.opens += fmt.Sprintf(" %s %s = *(global const %[1]s *)(numbers + %[3]d);", typeName, name, w.numbers)
	} else {
		w.kernelParams += ", " + typeName + " " + name
	}
	w.numbers++
}

// pass adds to the PARAMETERS and ARGUMENTS.
func (w *valueWriter) pass(typeName, name string) {
	w.params, w.args = w.params+", "+typeName+name, w.args+", "+name
}

// each adds an argument of the caller's function.
func (w *valueWriter) each(one string, inLane func(int) string) {
	w.one += ", " + one
	for lane := range w.lanes {
		w.lanes[lane] += ", " + inLane(lane)
	}
}

func (w *valueWriter) same(argument string) { w.each(argument, func(int) string { return argument }) }

// returning returns the statements that return a value, and report an index that was out of range in it.
func (w *valueWriter) returning(typeName, value string) string {
	if w.checks == 0 {
		return "return " + value + ";\n"
	}
	return fmt.Sprintf("clkit_Miss miss = {LONG_MAX};\n%s result = %s;\nreport_miss(indices, miss);\nreturn result;\n", typeName, value)
}
