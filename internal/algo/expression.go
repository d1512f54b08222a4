package algo

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/clkit/clkit/internal/codegen"
	"github.com/clkit/clkit/internal/expr"
)

// An Argument gives a value to a name in an expression.
type Argument struct {
	Name   string
	Buffer // for a scalar, only its Type
	// Scalar is nil for a buffer. An int or a float64 is weak, and any other number has the Type.
	// A *codegen.Func is a function, with a result of the Type.
	Scalar any
	// Source is set for a buffer that the kernel itself takes element by element, as a filter does its x.
	Source bool
}

// An Expression is ready to compile, and has its arguments. A kernel takes it last, as KERNEL_PARAMETERS.
type Expression struct {
	Text     string
	Len      int // of the buffers that it takes element by element
	operands []codegen.Operand
	values   []Argument // one for each operand
	check    Check
}

// Elements is the expression that gives the elements of b.
func Elements(b Buffer) Expression { return Builtin("x", Argument{Name: "x", Buffer: b}) }

// Builtin is an expression of our own, which needs no checks, on buffers of one length.
// An argument named "previous" stands for the element before the current one of the first.
func Builtin(text string, buffers ...Argument) Expression {
	e := Expression{Text: text, Len: buffers[0].Len, values: buffers, operands: make([]codegen.Operand, len(buffers))}
	for k, b := range buffers {
		if e.operands[k] = (codegen.Operand{Name: b.Name, Type: b.Type, Role: codegen.Element}); b.Name == "previous" {
			e.operands[k].Role = codegen.Previous
		}
	}
	return e
}

// AnyLen has [Call.Expression] take the length from the buffers.
const AnyLen = -1

// Expression checks a caller's text and its arguments, and settles its types, for n results of the given type.
// It takes over the memory of args.
func (c *Call) Expression(place, text string, result codegen.Scalar, n int, args ...Argument) Expression {
	if c.err != nil {
		return Expression{}
	}
	operands := c.newOperands(len(args))
	weak := c.space.args[:0]
	for k, a := range args {
		operands[k] = codegen.Operand{Name: a.Name, Type: a.Type}
		switch scalar := a.Scalar.(type) {
		case *codegen.Func:
			operands[k].Role, operands[k].Func = codegen.GoFunc, scalar
			c.Fail(scalar.Supported(c.Device))
		case nil:
			operands[k].Role = codegen.Element
		case int, float64:
			operands[k].Role, weak = codegen.Weak, append(weak, a.Scalar)
		}
	}
	key := expressionKey{place, text, c.signature(operands), result.Computed(), c.NoFloat64}
	p, ok := c.space.expressions.get(c, forAWhile, key, func() (parsed, error) { return key.parse(operands) })
	if !ok {
		return Expression{}
	}
	e := Expression{Len: n, operands: operands[:0], values: args[:0]}
	for k, o := range operands {
		if o.Role == codegen.Element && place != codegen.InOperator {
			o.Role = c.bind(&e, &args[k], p.uses[o.Name])
		}
		if o.Func != nil && o.Func.Explain != nil {
			e.addCheck(c.PanicCheck(o.Func.Explain))
		}
		if o.Role != codegen.Weak {
			e.operands, e.values = append(e.operands, o), append(e.values, args[k])
		}
	}
	if e.Len == AnyLen {
		c.Fail(Invalid("there is no buffer to work on element by element"))
	}
	if c.err != nil {
		return Expression{}
	}

	code, constants, err := p.Bind(weak, e.Len)
	if errors.Is(err, errors.ErrUnsupported) {
		err = fmt.Errorf("the %s, on %v: %w", place, c.Device, err)
	} else if err != nil {
		err = Invalid("the %s: %v", place, err)
	}
	if c.Fail(err) {
		return Expression{}
	}
	e.Text, c.texts = code.Text, append(c.texts, callerText{place, text, code})
	for k, param := range code.Params {
		t, _ := codegen.ByName(param.Type.String())
		e.operands, e.values = append(e.operands, codegen.Operand{Name: param.Name, Type: t}), append(e.values, Argument{Scalar: constants[k]})
	}
	return e
}

// bind checks a buffer against its use in e, and returns its role.
func (c *Call) bind(e *Expression, a *Argument, use expr.Use) (role codegen.Role) {
	if use.Plain || !use.Indexed || a.Source {
		if role = codegen.Element; e.Len == AnyLen {
			e.Len = a.Len
		} else if a.Len != e.Len {
			c.Fail(Invalid("the lengths differ: argument %q has %d elements, and another buffer %d", a.Name, a.Len, e.Len))
		}
	}
	switch {
	case use.Computed:
		name, length := a.Name, a.Len
		e.addCheck(c.Check(func(i, index int64) error {
			return Invalid("%s[%d] is out of range for %d elements, where i is %d", name, index, length, i)
		}))
		return role | codegen.Table | codegen.Checked
	case use.Indexed:
		if use.Greatest >= a.Len {
			c.Fail(Invalid("%s[%d] is out of range for %d elements", a.Name, use.Greatest, a.Len))
		}
		return role | codegen.Table
	}
	return role
}

func (e *Expression) addCheck(check Check) {
	if e.check == (Check{}) { // the others follow it
		e.check = check
	}
}

// CheckOutput refuses a destination that overlaps one of e's buffers. If inPlace, it may be one that is read only element by element.
func (e Expression) CheckOutput(dst Buffer, inPlace bool) error {
	for k, o := range e.operands {
		if input := e.values[k].Buffer; !o.IsBuffer() || !dst.Overlaps(input) {
			continue
		} else if !inPlace {
			return Invalid("the destination overlaps the input %s", o.Name)
		} else if o.Role != codegen.Element {
			return Invalid("the destination overlaps %s, which is read at other indices than i; write to another buffer", o.Name)
		} else if err := dst.CheckInPlace(o.Name, input); err != nil {
			return err
		}
	}
	return nil
}

// Widest is the size of the largest type among the buffers that e takes element by element, or else 1.
func (e Expression) Widest() int {
	size := 1
	for _, o := range e.operands {
		if o.Role&codegen.Element != 0 {
			size = max(size, o.Type.Size)
		}
	}
	return size
}

// appendExpression appends the kernel's arguments, in the order that [codegen.Values] takes them.
func (c *Call) appendExpression(args []any, e Expression) []any {
	var numbers []byte
	packed := codegen.Packed(e.operands)
	number := func(x any) {
		if !packed {
			args = append(args, x)
			return
		}
		var err error
		numbers, err = binary.Append(numbers, binary.NativeEndian, x)
		c.Fail(err)
		numbers = append(numbers, make([]byte, -len(numbers)&7)...)
	}
	for k, o := range e.operands {
		if v := e.values[k]; o.IsBuffer() {
			memory, offset := c.place(v.Buffer)
			args = append(args, memory)
			if number(rawArgument(c, offset)); o.Role&codegen.Checked != 0 {
				number(rawArgument(c, int64(v.Len)))
			}
		} else if o.Role == 0 {
			number(v.Scalar)
		}
	}
	if packed {
		args = c.appendBuffer(args, Upload(c, numbers))
	}
	if e.check != (Check{}) {
		args = c.appendCheck(args, e.check)
	}
	return args
}

type expressionKey struct {
	place, text, operands string
	result                codegen.Scalar
	noFloat64             bool
}

type parsed struct {
	*expr.Expr
	uses map[string]expr.Use
}

func (k expressionKey) parse(operands []codegen.Operand) (parsed, error) {
	scope := expr.Scope{Variables: map[string]expr.Variable{}, Result: expr.TypeNamed(k.result.Name),
		Predicate: k.place == codegen.InPredicate, Float64: !k.noFloat64}
	if k.place != codegen.InOperator {
		scope.Variables["i"] = expr.Variable{Kind: expr.Index, Type: expr.Long}
	}
	err, weak := checkExpression(k.place, k.text), 0
	for _, o := range operands {
		err = errors.Join(err, checkArgumentName(o.Name))
		v := expr.Variable{Kind: expr.Sized, Type: expr.TypeNamed(o.Type.Computed().Name)}
		switch o.Role {
		case codegen.GoFunc:
			v.Kind = expr.Function
			for _, param := range o.Func.Params {
				v.Params = append(v.Params, expr.TypeNamed(param.Name))
			}
		case codegen.Element:
			v.Kind = expr.Element
		case codegen.Weak:
			v.Kind, v.Position = expr.Weak, weak
			weak++
		}
		scope.Variables[o.Name] = v
	}
	if err != nil {
		return parsed{}, err
	}
	e, err := expr.Parse(k.text, scope)
	if err != nil {
		return parsed{}, Invalid("the %s: %v", k.place, err)
	}
	return parsed{e, e.Uses()}, nil
}
