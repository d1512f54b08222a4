package array

import (
	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/internal/codegen"
	"github.com/clkit/clkit/kernels"
	"github.com/clkit/clkit/work"
)

// MapFunc applies a function written in Go to each element. It fuses like any other operation.
// A panic in f is a [*work.PanicError], from the call that waits.
func MapFunc[R, A Element](f work.Func[func(A) R], x *Array[A]) *Array[R] {
	return mapFunc[R](at("MapFunc"), f, x)
}

// MapFunc2 is [MapFunc] for two arrays, which are broadcast.
func MapFunc2[R, A, B Element](f work.Func[func(A, B) R], x *Array[A], y *Array[B]) *Array[R] {
	return mapFunc[R](at("MapFunc2"), f, x, y)
}

// MapFunc3 is [MapFunc] for three.
func MapFunc3[R, A, B, C Element](f work.Func[func(A, B, C) R], x *Array[A], y *Array[B], z *Array[C]) *Array[R] {
	return mapFunc[R](at("MapFunc3"), f, x, y, z)
}

// MapFuncN is [MapFunc] for up to 8, as in MapFuncN[float32](f, a, b, c, d). Types that do not match f's are a carried error.
func MapFuncN[R, A Element, F any](f work.Func[F], x *Array[A], others ...AnyArray) *Array[R] {
	return mapFunc[R](at("MapFuncN"), f, x, others...)
}

func mapFunc[R, A Element, F any](site graph.Site, f work.Func[F], x *Array[A], others ...AnyArray) *Array[R] {
	return derive[R](site, x, func(b builder, x node) node {
		operands := []node{x}
		for _, other := range others {
			operands = append(operands, b.use(other))
		}
		return b.Apply(b.function(codegen.FuncRef(f)), graph.TypeOf[R](), operands...)
	})
}

// ReduceFunc is [Array.Sum] with an operator written in Go, which is associative and commutative, and leaves a value
// as it is beside identity. It may be applied to any values, so one that could panic is refused, unless it is marked //clkit:unchecked.
func ReduceFunc[T kernels.Element](f work.Func[func(a, b T) T], identity T, x *Array[T], axes ...int) *Array[T] {
	return derive[T](at("ReduceFunc"), x, func(b builder, x node) node {
		return b.Fold(b.function(codegen.FuncRef(f)), constant(b, identity), x, b.Axes(x, axes))
	})
}

func (b builder) function(ref codegen.FuncRef) *codegen.Func {
	if ref.Func() == nil {
		b.Refuse("the Func is not one that clcache gen has declared")
	}
	b.Check(ref.Func().Supported(b.engine.Context.Device()))
	return ref.Func()
}
