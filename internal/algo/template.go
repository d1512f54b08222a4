package algo

import (
	"errors"
	"fmt"
	"strings"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/codegen"
	"github.com/clkit/clkit/internal/expr"
)

// A Template is a program whose prelude is yet to be generated. The prelude defines:
//
//	T, GROUP, STEPS, LANES   the element type and the tiling
//	clkit_combine(a, b)      the operator, if any
//	value_at(i ARGUMENTS)    the expression at an index, if any; a kernel takes its PARAMETERS
//	values_at(j ARGUMENTS)   the same for the j-th vector
//	FETCH_INPUTS(j)          a hint that this vector is needed soon
//
// The caller's text comes before all macros, so that it can use their names.
type Template struct {
	File string
	codegen.Scalar
	Tiling
	Flag      string // a macro to define, if any
	Operator  string
	Lanewise  bool // the operator is commutative, its text also suits vectors, and its identity is known to be one
	Expr      string
	Predicate bool // the expression gives an int that is 0 or 1, and not a T
}

type templateKey struct {
	Template
	operands string
}

// Prepare generates r's program, once for each context. A caller's text in it has been through [Call.Typed].
func (c *Call) Prepare(r Template, operands []codegen.Operand) (Program, error) {
	err := c.Supports(r.Scalar)
	for _, o := range operands {
		err = errors.Join(err, c.Supports(o.Scalar))
	}
	if err != nil {
		return Program{}, err
	}
	return compute.Once(c.ctx, c.context, templateKey{r, codegen.Signature(operands)}, func() (Program, error) {
		return r.Program(operands), nil
	})
}

func (r Template) Program(operands []codegen.Operand) Program {
	var s strings.Builder
	s.WriteString("#include \"common.h\"\n")
	if r.Operator != "" {
		codegen.WriteFunction(&s, r.Name, "clkit_combine", r.Name+" a, "+r.Name+" b", codegen.InOperator, r.Operator, "")
	}
	if r.Expr != "" {
		s.WriteString(expr.Helpers)
		codegen.WriteValues(&s, r.Scalar, r.Lanes, r.Expr, r.Predicate, operands)
	}
	fmt.Fprintf(&s, "#define T %s\n#define GROUP %d\n#define STEPS %d\n#define LANES %d\n", r.Name, r.Group, r.Steps, r.Lanes)
	if r.Lanewise {
		fmt.Fprintf(&s, "#define TRUE_IDENTITY\n#define LANEWISE(a, b) (%s)\n", r.Operator)
	}
	if r.Flag != "" {
		fmt.Fprintf(&s, "#define %s\n", r.Flag)
	}
	return Program{File: r.File, Prelude: s.String()}
}
