package kernels

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/clkit/clkit/compute"
)

// Args gives values to the names in an expression. Each is a *[compute.Buffer]
// of a [Number] type, whose name stands for its current element, or a scalar.
// The name i is taken: it is the element's index, a long. The buffers have one
// length. Scalars are kernel arguments, so a new value seldom compiles anything.
//
// A scalar of a sized type, such as int32 or float32, keeps that type. An int or
// a float64 suits what it meets at each place, much as Python's scalars do in NumPy:
//
//   - Beside a float, either is that float. Beside an integer, a float64 makes a double.
//   - Beside an integer, an int has its type, or a wider one if the value or its sign needs that.
//   - Arithmetic with either is as wide as the result, so x*k does not overflow on its way
//     to an int64. For [Filter] the result's type is that of the elements.
//   - An integer compares with either exactly, whatever their signs and sizes.
//
// Where no type gives the right value, the call fails. If a double would, and the
// device has none, the error wraps [errors.ErrUnsupported].
//
// An expression is one expression of OpenCL C, of up to 8 KiB and 64 arguments,
// with no statements, directives, strings or comments. It nests up to 250 deep, and
// chains up to 2,048 operations. It follows C's rules: small integers widen to int,
// signed overflow and integer division by zero are undefined, and a*b+c may be
// rounded once. But the arguments of a built-in function need not have one type, so
// max(x, 0) suits any x. An expression that does not compile gives a
// *[compute.BuildError] with the line and column within it. It is code, and runs
// with the program's rights, so do not take it from strangers.
type Args map[string]any

// maxArgs leaves room for constants among a kernel's parameters.
const maxArgs = 64

// An operand is a named value in an expression.
type operand struct {
	name string
	element
	kind  operandKind
	value any
}

type operandKind int

const (
	scalarOperand operandKind = iota
	bufferOperand
	// previousOperand is the element before the current one of the first operand, or at index 0 that itself.
	previousOperand
	// weakOperand is an int or a float64, which [call.typed] replaces.
	weakOperand
	// tabledOperand is a scalar that is no parameter, but lies in the last operand, a tableOperand.
	tabledOperand
	tableOperand
)

func bufferNamed[T Number](name string, b *compute.Buffer[T]) operand {
	return operand{name, elementOf[T](), bufferOperand, b}
}

// bufferElements leads from the type of a *compute.Buffer to its element.
var bufferElements = map[reflect.Type]element{
	reflect.TypeFor[*compute.Buffer[int8]]():    elementOf[int8](),
	reflect.TypeFor[*compute.Buffer[int16]]():   elementOf[int16](),
	reflect.TypeFor[*compute.Buffer[int32]]():   elementOf[int32](),
	reflect.TypeFor[*compute.Buffer[int64]]():   elementOf[int64](),
	reflect.TypeFor[*compute.Buffer[uint8]]():   elementOf[uint8](),
	reflect.TypeFor[*compute.Buffer[uint16]]():  elementOf[uint16](),
	reflect.TypeFor[*compute.Buffer[uint32]]():  elementOf[uint32](),
	reflect.TypeFor[*compute.Buffer[uint64]]():  elementOf[uint64](),
	reflect.TypeFor[*compute.Buffer[float32]](): elementOf[float32](),
	reflect.TypeFor[*compute.Buffer[float64]](): elementOf[float64](),
}

// buffers lists first and then the buffers among the arguments.
func (a Args) buffers(first ...compute.AnyBuffer) []compute.AnyBuffer {
	for _, value := range a {
		if b, ok := value.(compute.AnyBuffer); ok {
			first = append(first, b)
		}
	}
	return first
}

// operands lists the arguments by name, for a result of n elements.
func (a Args) operands(n int) ([]operand, error) {
	if len(a) > maxArgs {
		return nil, invalid("there are %d arguments, and the limit is %d", len(a), maxArgs)
	}
	list := make([]operand, 0, len(a))
	for name, value := range a {
		list = append(list, operand{name: name, value: value})
	}
	slices.SortFunc(list, func(a, b operand) int { return strings.Compare(a.name, b.name) })
	for k := range list {
		if err := list[k].classify(n); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// classify sets the kind and element from the value.
func (o *operand) classify(n int) error {
	t := reflect.TypeOf(o.value)
	if e, ok := bufferElements[t]; ok {
		if length := o.value.(compute.AnyBuffer).Len(); length != n {
			return invalid("the lengths differ: argument %q has %d elements, and another buffer %d", o.name, length, n)
		}
		o.kind, o.element = bufferOperand, e
		return nil
	}
	switch o.value.(type) {
	case int:
		o.kind, o.element = weakOperand, elementOf[int64]()
	case float64:
		o.kind, o.element = weakOperand, elementOf[float64]()
	case int8, int16, int32, int64, uint8, uint16, uint32, uint64, float32:
		o.kind, o.element = scalarOperand, elements[t.Kind()]
	default:
		return fmt.Errorf("argument %q: %w", o.name, invalid("%T is neither a number nor a *compute.Buffer of numbers", o.value))
	}
	return nil
}

// signatureOf tells apart lists of operands, by all but their values.
func signatureOf(operands []operand) string {
	signature := make([]byte, 0, 128)
	for _, o := range operands {
		signature = append(binary.AppendUvarint(signature, uint64(len(o.name))), o.name...)
		signature = append(append(signature, o.element.name...), byte(o.kind))
	}
	return string(signature)
}

// holds reports whether an integer type has the value.
func (e element) holds(v int64) bool {
	if e.signed {
		return v>>(8*e.size-1) == v>>63
	}
	return v >= 0 && v>>(8*e.size) == 0
}

// withValues appends the operands' kernel arguments.
func withValues(operands []operand, args ...any) []any {
	for _, o := range operands {
		if o.kind != previousOperand && o.kind != tabledOperand {
			args = append(args, o.value)
		}
	}
	return args
}

// checkApart refuses an input that shares memory with dst.
func checkApart[T any](dst *compute.Buffer[T], name string, input compute.AnyBuffer) error {
	if dst.Overlaps(input) {
		return invalid("the destination overlaps %s", name)
	}
	return nil
}

// checkInPlace refuses an input of dst's length that shares memory with it, unless element for element.
func checkInPlace[T Number](dst *compute.Buffer[T], input operand) error {
	b, ok := input.value.(interface {
		compute.AnyBuffer
		Handle() (uintptr, int)
	})
	if !ok || !dst.Overlaps(b) {
		return nil
	}
	handle, offset := dst.Handle()
	if h, o := b.Handle(); h != handle || o != offset || input.size != elementOf[T]().size {
		return invalid("the destination overlaps %s without being the same elements", input.name)
	}
	return nil
}
