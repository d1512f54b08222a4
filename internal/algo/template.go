package algo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/codegen"
	"github.com/clkit/clkit/internal/expr"
)

// A Template is a program whose prelude is yet to be generated. The prelude includes lanes.h, and defines:
//
//	T, OUT                the type that results are computed in, and the one that holds them in memory
//	GROUP, STEPS, LANES   the tiling
//	WARP_PTX              on the warp path
//	UNALIGNED             if a vector may start at any element
//	clkit_combine(a, b)   the operator, if any; also LANEWISE(a, b) and TRUE_IDENTITY if that suits it
//	value_at and others   the expression, if any; see [codegen.Values.Code]
type Template struct {
	File string
	Type codegen.Scalar
	Tiling
	Macros    string // more to define, such as "A B=2"
	Predicate bool   // the expression gives an int that is 0 or 1, and not a T

	operator            string
	lanewise, unaligned bool
}

// With returns r with an operator.
func (r Template) With(op Op) Template {
	r.operator, r.lanewise = op.Expr, op.Lanewise
	return r
}

type templateKey struct {
	Template
	path                        Path
	text, operands, name, label string
}

// Prepare returns r's program for an expression, which may be empty. List the other buffers that its kernels take as vectors.
func (c *Call) Prepare(r Template, e Expression, vectors ...Buffer) Program {
	misaligned := func(b Buffer) bool { return !b.Aligned(r.Lanes * b.Type.Size) }
	r.unaligned = slices.ContainsFunc(vectors, misaligned)
	c.Fail(c.Supports(r.Type))
	for k, o := range e.operands {
		c.Fail(c.Supports(o.Type))
		r.unaligned = r.unaligned || o.Role&codegen.Element != 0 && misaligned(e.values[k].Buffer)
	}
	if c.err != nil {
		return Program{}
	}
	key := templateKey{Template: r, path: c.Path, text: e.Text, operands: c.signature(e.operands)}
	if len(c.texts) > 0 && (r.operator != "" && !r.lanewise || slices.ContainsFunc(c.texts, func(t callerText) bool { return t.code.Text == e.Text })) {
		key.name, key.label = c.opts.Name, c.opts.Label
	}
	p, _ := c.space.templates.get(c, forAWhile, key, func() (Program, error) {
		p := c.Program(r, e)
		if key.name != "" {
			p.Label = c.label()
		}
		if key.label != "" { // an entry has one label, so each name needs its own
			p.Prelude += fmt.Sprintf("enum { clkit_named_%x };\n", key.label)
		}
		return p, nil
	})
	return p
}

// Program generates r's program for an expression, which may be empty.
func (t Target) Program(r Template, e Expression) Program {
	var s strings.Builder
	if t.Path == WarpPath {
		s.WriteString("#define WARP_PTX WARP_PTX\n") // as itself, so that a caller can use the name
	}
	s.WriteString("#include \"common.h\"\n" + expr.Helpers)
	if f := operatorFunc(r.operator); f != nil {
		s.WriteString(f.Definition())
	}
	computed := r.Type.Computed().Name
	if instruction := t.instructionFor(r); instruction != "" {
		fmt.Fprintf(&s, "static float clkit_combine(float a, float b) { __asm__(\"%s %%0, %%0, %%1;\" : \"+f\"(a) : \"f\"(b)); return a; }\n", instruction)
	} else if r.operator != "" {
		s.WriteString(codegen.Function(computed, "clkit_combine", computed+" a, "+computed+" b", codegen.InOperator, r.operator, ""))
	}
	var function, callers string
	if e.Text != "" {
		function, callers = codegen.Values{Text: e.Text, Reader: expr.ReaderPrefix, Operands: e.operands, Result: r.Type, Predicate: r.Predicate, Lanes: r.Lanes}.Code()
	}
	fmt.Fprintf(&s, "%s#define T %s\n#define OUT %s\n#define GROUP %d\n#define STEPS %d\n#define LANES %d\n",
		function, computed, r.Type.Stored().Name, r.Group, r.Steps, r.Lanes)
	if r.lanewise {
		fmt.Fprintf(&s, "#define TRUE_IDENTITY\n#define LANEWISE(a, b) (%s)\n", r.operator)
	}
	macros := strings.Fields(r.Macros)
	if r.Type == codegen.Half {
		macros = append(macros, "HALF_OUT")
	}
	if r.unaligned || t.Path == CPUPath { // it costs a CPU nothing, and so one program serves
		macros = append(macros, "UNALIGNED")
	}
	for _, macro := range macros {
		fmt.Fprintf(&s, "#define %s\n", strings.Replace(macro, "=", " ", 1))
	}
	return Program{File: r.File, Prelude: s.String() + "#include \"lanes.h\"\n" + callers}
}

// instructionFor returns the one instruction that is r's operator, where the compiler would make five.
func (t Target) instructionFor(r Template) string {
	if t.Path != WarpPath || !t.Features.NaNExtremes || r.Type.Computed().Name != "float" {
		return ""
	}
	return map[string]string{Extreme(r.Type, false).Expr: "min.NaN.f32", Extreme(r.Type, true).Expr: "max.NaN.f32"}[r.operator]
}
