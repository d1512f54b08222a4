package kernels

import (
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/expr"
)

// The places where a caller writes an expression, by the names that errors give them.
const (
	inExpression = "expression"
	inPredicate  = "predicate"
	inOperator   = "operator"
)

type expressionKey struct {
	place, text, operands string
	result                element
	noFloat64             bool
}

// typed checks a caller's text and settles its types, for n results. It returns the text to
// compile and its operands, among which typed constants have taken the place of the weak scalars.
func (c *call) typed(place, text string, result element, n int, operands []operand) (string, []operand, error) {
	key := expressionKey{place, text, signatureOf(operands), result, c.noFloat64}
	parsed, err := compute.Once(c.ctx, c.context, key, func() (*expr.Expr, error) { return key.parse(operands) })
	if err != nil {
		return "", nil, err
	}
	var weak []any
	kept := make([]operand, 0, len(operands)+1)
	for _, o := range operands {
		if o.kind == weakOperand {
			weak = append(weak, o.value)
		} else {
			kept = append(kept, o)
		}
	}
	code, constants, err := parsed.Bind(weak, n)
	if errors.Is(err, errors.ErrUnsupported) {
		return "", nil, fmt.Errorf("the %s, on %v: %w", place, c.device, err)
	} else if err != nil {
		return "", nil, invalid("the %s: %v", place, err)
	}
	c.texts = append(c.texts, typedText{place, code})
	for k, p := range code.Params {
		kept = append(kept, operand{p.Name, elementsByName[p.Type.String()], scalarOperand, constants[k]})
	}
	if len(kept) > maxParameters {
		kept, err = c.tabulate(kept, len(kept)-len(constants))
	}
	return code.Text, kept, err
}

func (k expressionKey) parse(operands []operand) (*expr.Expr, error) {
	scope := expr.Scope{Variables: map[string]expr.Variable{}, Result: expr.TypeNamed(k.result.name),
		Predicate: k.place == inPredicate, Float64: !k.noFloat64}
	if k.place != inOperator {
		scope.Variables["i"] = expr.Variable{Kind: expr.Index, Type: expr.Long}
	}
	err, weak := checkExpression(k.place, k.text), 0
	for _, o := range operands {
		err = errors.Join(err, checkArgumentName(o.name))
		v := expr.Variable{Kind: expr.Element, Type: expr.TypeNamed(o.element.name)}
		switch o.kind {
		case scalarOperand:
			v.Kind = expr.Sized
		case weakOperand:
			v.Kind, v.Position = expr.Weak, weak
			weak++
		}
		scope.Variables[o.name] = v
	}
	if err != nil {
		return nil, err
	}
	parsed, err := expr.Parse(k.text, scope)
	if err != nil {
		return nil, invalid("the %s: %v", k.place, err)
	}
	return parsed, nil
}

// typedOp returns op with the text to compile.
func typedOp[T Number](c *call, op Op[T]) (typed Op[T], err error) {
	if op.Expr != addition {
		e := elementOf[T]()
		op.Expr, _, err = c.typed(inOperator, op.Expr, e, 0, []operand{{"a", e, bufferOperand, nil}, {"b", e, bufferOperand, nil}})
	}
	return op, err
}

// maxParameters keeps a kernel's parameters, with its own few, within the 1024 bytes that every device allows.
const maxParameters = 120

// tabulate moves the scalars from the given position on into a buffer, with 8 bytes for each.
func (c *call) tabulate(operands []operand, from int) ([]operand, error) {
	data := make([]byte, 8*len(operands))
	for k := from; k < len(operands); k++ {
		if _, err := binary.Encode(data[8*k:], binary.NativeEndian, operands[k].value); err != nil {
			return nil, err
		}
		operands[k].kind = tabledOperand
	}
	table, err := scratch[byte](c, len(data))
	if err != nil {
		return nil, err
	}
	return append(operands, operand{"clkit_table", elementOf[uint8](), tableOperand, table}), c.follow(table.StartWrite(data, c.next()...))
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
func (c *call) explain(err error) error {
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
