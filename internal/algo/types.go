package algo

import (
	"reflect"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/codegen"
)

// Named makes an operand of b.
func Named[T Number](name string, b *compute.Buffer[T]) codegen.Operand {
	return codegen.Operand{Name: name, Scalar: TypeOf[T](), Kind: codegen.BufferOperand, Value: b}
}

// Holds reports whether an integer type has the value.
func Holds(e codegen.Scalar, v int64) bool {
	if e.Signed {
		return v>>(8*e.Size-1) == v>>63
	}
	return v >= 0 && v>>(8*e.Size) == 0
}

// WrappingType returns e's type in OpenCL C, with integers unsigned so that they wrap.
func WrappingType(e codegen.Scalar) string {
	if e.Float {
		return e.Name
	}
	return codegen.Unsigned(e.Size).Name
}

const Addition = "a + b"

// An Operator is an Op as a template needs it.
type Operator struct {
	Expr     string
	Lanewise bool
}

// Sum is the operator of addition.
var Sum = Operator{Addition, true}

// Op is a caller's associative operator, with what the caller says is its identity.
type Op[T Number] struct {
	Expr     string
	Identity T
}

func (op Op[T]) Operator() Operator {
	return Operator{op.Expr, op.Expr == Addition && op.Identity == 0}
}

// Number is kernels.Number, for the packages below kernels.
type Number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// TypeOf returns the type that T has in OpenCL C.
func TypeOf[T Number]() codegen.Scalar { return codegen.ByKind(reflect.TypeFor[T]().Kind()) }
