package kernels

import (
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/expr"
)

// A tiling divides data among work-groups: each of a group's work-items takes
// steps vectors of lanes elements. On a CPU a group is usually one work-item.
type tiling struct{ group, steps, lanes int }

func (t tiling) size() int { return t.group * t.steps * t.lanes }

func (t tiling) grid(groups int) compute.Range { return compute.Grid(groups * t.group).Local(t.group) }

// cpuLanes fills the widest registers with 32-bit elements.
const cpuLanes = 16

// gpuTiling loads 16 bytes at a time of elements of the given size, and fits
// the device if each work-item needs up to localBytes of local memory.
func (t target) gpuTiling(steps, size, localBytes int) tiling {
	return tiling{t.groupUpTo(min(256, int(t.limits.LocalMemory)/localBytes)), steps, 16 / size}
}

// groupUpTo is the largest power of two up to n that is a valid work-group size.
func (t target) groupUpTo(n int) int {
	return 1 << (bits.Len(uint(max(1, min(n, t.limits.MaxWorkGroup, t.limits.MaxWorkItems[0])))) - 1)
}

// widest is the size of the largest element among e and the buffers.
func widest(e element, operands []operand) int {
	size := e.size
	for _, o := range operands {
		if o.kind == bufferOperand {
			size = max(size, o.size)
		}
	}
	return size
}

// A recipe is a program whose prelude is yet to be generated. The prelude defines:
//
//	T, GROUP, STEPS, LANES   the element type and the tiling
//	clkit_combine(a, b)      the operator, if any
//	value_at(i ARGUMENTS)    the expression at an index, if any; a kernel takes its PARAMETERS
//	values_at(j ARGUMENTS)   the same for the j-th vector
//	FETCH_INPUTS(j)          a hint that this vector is needed soon
//
// The caller's text comes before all macros, so that it can use their names.
type recipe struct {
	file string
	element
	tiling
	flag      string // a macro to define, if any
	operator  string
	lanewise  bool // the operator is commutative, its text also suits vectors, and its identity is known to be one
	expr      string
	predicate bool // the expression gives an int that is 0 or 1, and not a T
}

type recipeKey struct {
	recipe
	operands string
}

// prepare generates r's program, once for each context. A caller's text in it has been through [call.typed].
func (c *call) prepare(r recipe, operands []operand) (program, error) {
	err := c.supports(r.element)
	for _, o := range operands {
		err = errors.Join(err, c.supports(o.element))
	}
	if err != nil {
		return program{}, err
	}
	return compute.Once(c.ctx, c.context, recipeKey{r, signatureOf(operands)}, func() (program, error) {
		return r.program(operands), nil
	})
}

func (r recipe) program(operands []operand) program {
	var s strings.Builder
	s.WriteString("#include \"common.h\"\n")
	if r.operator != "" {
		writeFunction(&s, r.name, "clkit_combine", r.name+" a, "+r.name+" b", inOperator, r.operator, "")
	}
	if r.expr != "" {
		r.writeValues(&s, operands)
	}
	fmt.Fprintf(&s, "#define T %s\n#define GROUP %d\n#define STEPS %d\n#define LANES %d\n", r.name, r.group, r.steps, r.lanes)
	if r.lanewise {
		fmt.Fprintf(&s, "#define TRUE_IDENTITY\n#define LANEWISE(a, b) (%s)\n", r.operator)
	}
	if r.flag != "" {
		fmt.Fprintf(&s, "#define %s\n", r.flag)
	}
	return program{file: r.file, prelude: s.String()}
}

// writeFunction puts a caller's text where the compiler reports it under the name what.
func writeFunction(s *strings.Builder, result, name, params, what, text, suffix string) {
	fmt.Fprintf(s, "#line 1 \"arguments\"\nstatic %s %s(%s) { return (\n#line 1 %q\n%s)%s; }\n#line 1 \"generated\"\n",
		result, name, params, what, text, suffix)
}

func (r recipe) writeValues(s *strings.Builder, operands []operand) {
	s.WriteString(expr.Helpers)
	place, result, suffix := inExpression, r.name, ""
	if r.predicate {
		place, result, suffix = inPredicate, "int", " != 0"
		// Filters evaluate twice, and must get the same answer.
		s.WriteString("#pragma OPENCL FP_CONTRACT OFF\n")
	}
	var names, params, args, loads, fetches, scalar string
	lanes := make([]string, r.lanes)
	for lane := range lanes {
		lanes[lane] = fmt.Sprintf("clkit_value(j * %d + %d", r.lanes, lane)
	}
	for k, o := range operands {
		p := "p" + strconv.Itoa(k)
		if o.kind == tableOperand {
			params, args = params+", global const uchar *table", args+", table"
			break
		}
		names += fmt.Sprintf(", const %s %s", o.element.name, o.name)
		at := func(int) string { return p }
		switch o.kind {
		case scalarOperand:
			params, args, scalar = params+", "+o.element.name+" "+p, args+", "+p, scalar+", "+p
		case tabledOperand:
			p = fmt.Sprintf("*(global const %s *)(table + %d)", o.element.name, 8*k)
			scalar += ", " + p
		case bufferOperand:
			params, args, scalar = params+", global const "+o.element.name+" *"+p, args+", "+p, scalar+", "+p+"[i]"
			loads += fmt.Sprintf("%s%d v%d = ((global const %[1]s%[2]d *)p%[3]d)[j];\n", o.element.name, r.lanes, k)
			fetches += fmt.Sprintf(" FETCH(%s + (j) * LANES);", p)
			at = func(lane int) string { return fmt.Sprintf("v%d.s%x", k, lane) }
		case previousOperand:
			scalar += ", p0[i - (i > 0)]"
			at = func(lane int) string {
				if lane == 0 {
					return fmt.Sprintf("p0[j * %d - (j > 0)]", r.lanes)
				}
				return fmt.Sprintf("v0.s%x", lane-1)
			}
		}
		for lane := range lanes {
			lanes[lane] += ", " + at(lane)
		}
	}
	writeFunction(s, result, "clkit_value", "const long i"+names, place, r.expr, suffix)
	fmt.Fprintf(s, "#define PARAMETERS %s\n#define ARGUMENTS %s\n#define FETCH_INPUTS(j)%s\n", params, args, fetches)
	fmt.Fprintf(s, "static %s value_at(long i PARAMETERS) { return clkit_value(i%s); }\n", result, scalar)
	if r.lanes > 1 {
		fmt.Fprintf(s, "static %s%d values_at(long j PARAMETERS) {\n%sreturn (%[1]s%[2]d)(%[4]s));\n}\n",
			result, r.lanes, loads, strings.Join(lanes, "),\n"))
	}
}
