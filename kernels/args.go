package kernels

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/clkit/clkit/compute"
)

// Args gives values to the names in an expression. Each is a *[compute.Buffer]
// of a [Number] type, whose name stands for its current element, or a scalar.
// The name i is taken: it is the element's index, a long. The buffers have one
// length. Scalars are kernel arguments, so a new value compiles nothing.
//
// A scalar of a sized type keeps that type, apart from float64:
//
//   - A float64 is a double if the result or any buffer is float64, and otherwise a float.
//   - An int takes the result's type if that is an integer of 32 or 64 bits. It
//     is an int beside a narrower integer, and a long beside a float.
//
// A value that does not fit is an error. For [Filter] the result's type is that of the elements.
//
// An expression is one expression of OpenCL C, of up to 8 KiB and 64 arguments,
// with no statements, directives, strings or comments. It follows C's rules:
// small integers widen to int, signed overflow and integer division by zero are
// undefined, and a*b+c may be rounded once. One that does not compile gives a
// *[compute.BuildError] with the line and column within it. It is code, and runs
// with the program's rights, so do not take it from strangers.
type Args map[string]any

// maxArgs keeps a kernel's parameters within the 1024 bytes that every device allows.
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

// operands lists the arguments by name, for a result of n elements of the given type.
func (a Args) operands(result element, n int) ([]operand, error) {
	if len(a) > maxArgs {
		return nil, invalid("there are %d arguments, and the limit is %d", len(a), maxArgs)
	}
	double := elementOf[float64]()
	useDouble := result == double
	for _, value := range a {
		useDouble = useDouble || bufferElements[reflect.TypeOf(value)] == double
	}
	list := make([]operand, 0, len(a))
	for _, name := range slices.Sorted(maps.Keys(a)) {
		o, err := newOperand(name, a[name], result, useDouble)
		if err != nil {
			return nil, fmt.Errorf("argument %q: %w", name, err)
		}
		if b, ok := o.value.(compute.AnyBuffer); ok && b.Len() != n {
			return nil, invalid("the lengths differ: argument %q has %d elements, and another buffer %d", name, b.Len(), n)
		}
		list = append(list, o)
	}
	return list, nil
}

func newOperand(name string, value any, result element, useDouble bool) (operand, error) {
	if e, ok := bufferElements[reflect.TypeOf(value)]; ok {
		return operand{name, e, bufferOperand, value}, nil
	}
	switch v := value.(type) {
	case int:
		e := intBeside(result)
		if !e.holds(int64(v)) {
			return operand{}, invalid("%d does not fit OpenCL's %s; pass a sized type, such as int64", v, e.name)
		}
		return operand{name, e, scalarOperand, v}, nil
	case float64:
		if !useDouble {
			if math.IsInf(float64(float32(v)), 0) && !math.IsInf(v, 0) {
				return operand{}, invalid("%g does not fit a float32", v)
			}
			value = float32(v)
		}
	case int8, int16, int32, int64, uint8, uint16, uint32, uint64, float32:
	default:
		return operand{}, invalid("%T is neither a number nor a *compute.Buffer of numbers", value)
	}
	return operand{name, elements[reflect.TypeOf(value).Kind()], scalarOperand, value}, nil
}

// intBeside is the type that a Go int takes.
func intBeside(result element) element {
	switch {
	case result.float:
		return elementOf[int64]()
	case result.size < 4:
		return elementOf[int32]()
	}
	return result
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
		if o.kind != previousOperand {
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
