package algo

import (
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/codegen"
	"github.com/clkit/clkit/internal/expr"
)

type expressionKey struct {
	place, text, operands string
	result                codegen.Scalar
	noFloat64             bool
}

// Typed checks a caller's text and settles its types, for n results. It returns the text to
// compile and its operands, among which typed constants have taken the place of the weak scalars.
func (c *Call) Typed(place, text string, result codegen.Scalar, n int, operands []codegen.Operand) (string, []codegen.Operand, error) {
	key := expressionKey{place, text, codegen.Signature(operands), result, c.NoFloat64}
	parsed, err := compute.Once(c.ctx, c.context, key, func() (*expr.Expr, error) { return key.parse(operands) })
	if err != nil {
		return "", nil, err
	}
	var weak []any
	kept := make([]codegen.Operand, 0, len(operands)+1)
	for _, o := range operands {
		if o.Kind == codegen.WeakOperand {
			weak = append(weak, o.Value)
		} else {
			kept = append(kept, o)
		}
	}
	code, constants, err := parsed.Bind(weak, n)
	if errors.Is(err, errors.ErrUnsupported) {
		return "", nil, fmt.Errorf("the %s, on %v: %w", place, c.Device, err)
	} else if err != nil {
		return "", nil, Invalid("the %s: %v", place, err)
	}
	c.texts = append(c.texts, typedText{place, code})
	for k, p := range code.Params {
		e, _ := codegen.ByName(p.Type.String())
		kept = append(kept, codegen.Operand{Name: p.Name, Scalar: e, Value: constants[k]})
	}
	if len(kept) > MaxParameters {
		kept, err = c.tabulate(kept, len(kept)-len(constants))
	}
	return code.Text, kept, err
}

func (k expressionKey) parse(operands []codegen.Operand) (*expr.Expr, error) {
	scope := expr.Scope{Variables: map[string]expr.Variable{}, Result: expr.TypeNamed(k.result.Name),
		Predicate: k.place == codegen.InPredicate, Float64: !k.noFloat64}
	if k.place != codegen.InOperator {
		scope.Variables["i"] = expr.Variable{Kind: expr.Index, Type: expr.Long}
	}
	err, weak := checkExpression(k.place, k.text), 0
	for _, o := range operands {
		err = errors.Join(err, checkArgumentName(o.Name))
		v := expr.Variable{Kind: expr.Element, Type: expr.TypeNamed(o.Scalar.Name)}
		switch o.Kind {
		case codegen.ScalarOperand:
			v.Kind = expr.Sized
		case codegen.WeakOperand:
			v.Kind, v.Position = expr.Weak, weak
			weak++
		}
		scope.Variables[o.Name] = v
	}
	if err != nil {
		return nil, err
	}
	parsed, err := expr.Parse(k.text, scope)
	if err != nil {
		return nil, Invalid("the %s: %v", k.place, err)
	}
	return parsed, nil
}

// TypedOp returns op with the text to compile.
func TypedOp[T Number](c *Call, op Op[T]) (typed Op[T], err error) {
	if op.Expr != Addition {
		e := TypeOf[T]()
		op.Expr, _, err = c.Typed(codegen.InOperator, op.Expr, e, 0, codegen.Buffers(e, "a", "b"))
	}
	return op, err
}

// MaxParameters keeps a kernel's parameters, with its own few, within the 1024 bytes that every device allows.
const MaxParameters = 120

// tabulate moves the scalars from the given position on into a buffer, with 8 bytes for each.
func (c *Call) tabulate(operands []codegen.Operand, from int) ([]codegen.Operand, error) {
	data := make([]byte, 8*len(operands))
	for k := from; k < len(operands); k++ {
		if _, err := binary.Encode(data[8*k:], binary.NativeEndian, operands[k].Value); err != nil {
			return nil, err
		}
		operands[k].Kind = codegen.TabledOperand
	}
	table, err := Scratch[byte](c, len(data))
	if err != nil {
		return nil, err
	}
	return append(operands, codegen.Operand{Name: "clkit_table", Scalar: TypeOf[uint8](), Kind: codegen.TableOperand, Value: table}), c.Follow(table.StartWrite(data, c.Next()...))
}

// A typedText is a caller's expression as the compiler saw it.
type typedText struct {
	place string
	code  *expr.Code
}

var (
	logPosition   = regexp.MustCompile(`\b(expression|predicate|operator):1:(\d+)`)
	ambiguousCall = regexp.MustCompile(`call to '(?:_cl_)?(\w+)' is ambiguous`)
)

// explain puts a build's error in terms of the text that the caller wrote.
func (c *Call) explain(err error) error {
	failure, ok := errors.AsType[*compute.BuildError](err)
	if !ok {
		return err
	}
	explained := *failure
	explained.Log = logPosition.ReplaceAllStringFunc(failure.Log, func(position string) string {
		place, digits, _ := strings.Cut(position, ":1:")
		column, _ := strconv.Atoi(digits)
		for _, text := range c.texts {
			if text.place == place {
				line, column := text.code.Locate(column)
				return fmt.Sprintf("%s:%d:%d", place, line, column)
			}
		}
		return position
	})
	explained.Log = ambiguousCall.ReplaceAllString(explained.Log,
		"call to '$1' is ambiguous; cast its arguments to one type that it takes, as in (uint)x or (float)x")
	return &explained
}
