package kernels

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/bridge"
	"github.com/clkit/clkit/internal/codegen"
)

// Args gives values to the names in an expression. Each is a *[compute.Buffer]
// of an [Element] type, whose name stands for its current element, or a scalar.
// The name i is taken: it is the element's index, a long. Those buffers have one
// length. Scalars are kernel arguments, so a new value seldom compiles anything.
//
// With an index, as in table[j], x[i-1] or total[0], an expression reads any element
// of a buffer, which may then have any length. An index out of range reads 0, and
// is an error that names the first one.
//
// A name may also stand for a function written in Go, a [work.Func], which the expression calls: "f(x, 2*rate)".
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

// buffers lists first and then the buffers among the arguments.
func (a Args) buffers(first ...compute.AnyBuffer) []compute.AnyBuffer {
	for _, value := range a {
		if b, ok := value.(compute.AnyBuffer); ok {
			first = append(first, b)
		}
	}
	return first
}

// list returns first and then the arguments, by name. The buffers among them are open.
func (a Args) list(c *algo.Call, first ...algo.Argument) []algo.Argument {
	if len(a) > maxArgs {
		c.Fail(algo.Invalid("there are %d arguments, and the limit is %d", len(a), maxArgs))
		return nil
	}
	const constants = 4 // that the expression may append
	list := append(c.Arguments(len(first)+len(a)+constants), first...)
	for name, value := range a {
		argument := argumentOf(name, value)
		if argument.Type.Size == 0 {
			c.Fail(fmt.Errorf("argument %q: %w", name, algo.Invalid("%T is neither a real number, a *compute.Buffer of those or of bools, nor a Func that clcache gen has declared", value)))
		}
		list = append(list, argument)
	}
	slices.SortFunc(list[len(first):], func(a, b algo.Argument) int { return strings.Compare(a.Name, b.Name) })
	return list
}

// argumentOf leaves the Type zero if value is neither a number nor a buffer of numbers.
func argumentOf(name string, value any) algo.Argument {
	a := algo.Argument{Name: name, Scalar: value}
	switch value := value.(type) {
	case nil:
	case compute.AnyBuffer:
		a.Buffer, a.Scalar = algo.BufferOf(value), nil
		if a.Type.Size == 0 && bridge.SpanOf(value).Element.Kind() == reflect.Bool { // such as an array's mask
			a.Type = codegen.Unsigned(1)
		}
	case compute.Half:
		a.Type, a.Scalar = codegen.Half, value.Float32()
	default:
		v := reflect.ValueOf(value)
		if ref := reflect.TypeFor[codegen.FuncRef](); v.Kind() == reflect.Struct && v.CanConvert(ref) {
			if f := v.Convert(ref).Interface().(codegen.FuncRef).Func(); f != nil {
				a.Type, a.Scalar = f.Result, f
			}
			break
		}
		// A named int or float64 is as weak as a plain one.
		if a.Type = algo.TypeFor(v.Type()); v.Kind() == reflect.Int {
			a.Scalar = int(v.Int())
		} else if v.Kind() == reflect.Float64 {
			a.Scalar = v.Float()
		}
	}
	return a
}
