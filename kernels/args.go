package kernels

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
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

// bufferElements leads from the type of a *compute.Buffer to its element.
var bufferElements = map[reflect.Type]codegen.Scalar{
	reflect.TypeFor[*compute.Buffer[int8]]():    algo.TypeOf[int8](),
	reflect.TypeFor[*compute.Buffer[int16]]():   algo.TypeOf[int16](),
	reflect.TypeFor[*compute.Buffer[int32]]():   algo.TypeOf[int32](),
	reflect.TypeFor[*compute.Buffer[int64]]():   algo.TypeOf[int64](),
	reflect.TypeFor[*compute.Buffer[uint8]]():   algo.TypeOf[uint8](),
	reflect.TypeFor[*compute.Buffer[uint16]]():  algo.TypeOf[uint16](),
	reflect.TypeFor[*compute.Buffer[uint32]]():  algo.TypeOf[uint32](),
	reflect.TypeFor[*compute.Buffer[uint64]]():  algo.TypeOf[uint64](),
	reflect.TypeFor[*compute.Buffer[float32]](): algo.TypeOf[float32](),
	reflect.TypeFor[*compute.Buffer[float64]](): algo.TypeOf[float64](),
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
func (a Args) operands(n int) ([]codegen.Operand, error) {
	if len(a) > maxArgs {
		return nil, algo.Invalid("there are %d arguments, and the limit is %d", len(a), maxArgs)
	}
	list := make([]codegen.Operand, 0, len(a))
	for name, value := range a {
		list = append(list, codegen.Operand{Name: name, Value: value})
	}
	slices.SortFunc(list, func(a, b codegen.Operand) int { return strings.Compare(a.Name, b.Name) })
	for k := range list {
		if err := classify(&list[k], n); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// classify sets the kind and element from the value.
func classify(o *codegen.Operand, n int) error {
	t := reflect.TypeOf(o.Value)
	if e, ok := bufferElements[t]; ok {
		if length := o.Value.(compute.AnyBuffer).Len(); length != n {
			return algo.Invalid("the lengths differ: argument %q has %d elements, and another buffer %d", o.Name, length, n)
		}
		o.Kind, o.Scalar = codegen.BufferOperand, e
		return nil
	}
	switch o.Value.(type) {
	case int:
		o.Kind, o.Scalar = codegen.WeakOperand, algo.TypeOf[int64]()
	case float64:
		o.Kind, o.Scalar = codegen.WeakOperand, algo.TypeOf[float64]()
	case int8, int16, int32, int64, uint8, uint16, uint32, uint64, float32:
		o.Kind, o.Scalar = codegen.ScalarOperand, codegen.ByKind(t.Kind())
	default:
		return fmt.Errorf("argument %q: %w", o.Name, algo.Invalid("%T is neither a number nor a *compute.Buffer of numbers", o.Value))
	}
	return nil
}
