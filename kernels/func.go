package kernels

import (
	"context"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
	"github.com/clkit/clkit/work"
)

// MapFunc is [Map] with a function written in Go: it sets each element of dst to f of that of x.
// A panic in f is a [*work.PanicError]. For more operands or for scalars, give f a name in [Args].
func MapFunc[R, A Element](ctx context.Context, dst *compute.Buffer[R], f work.Func[func(A) R], x *compute.Buffer[A], opts ...Option) error {
	return mapAs(ctx, "kernels.MapFunc", dst, "f(x)", Args{"f": f, "x": x}, opts)
}

// MapFunc2 is [MapFunc] for a function of two elements.
func MapFunc2[R, A, B Element](ctx context.Context, dst *compute.Buffer[R], f work.Func[func(A, B) R], x *compute.Buffer[A], y *compute.Buffer[B], opts ...Option) error {
	return mapAs(ctx, "kernels.MapFunc2", dst, "f(x, y)", Args{"f": f, "x": x, "y": y}, opts)
}

// MapFunc3 is [MapFunc] for a function of three elements.
func MapFunc3[R, A, B, C Element](ctx context.Context, dst *compute.Buffer[R], f work.Func[func(A, B, C) R],
	x *compute.Buffer[A], y *compute.Buffer[B], z *compute.Buffer[C], opts ...Option) error {
	return mapAs(ctx, "kernels.MapFunc3", dst, "f(x, y, z)", Args{"f": f, "x": x, "y": y, "z": z}, opts)
}

// FilterFunc is [Filter] with a predicate written in Go.
func FilterFunc[T Element](ctx context.Context, dst, src *compute.Buffer[T], f work.Func[func(T) bool], opts ...Option) (n int, err error) {
	return runFor(ctx, "kernels.FilterFunc", opts, on(dst, src), func(c *call) int {
		return keep(c, algo.BufferOf(dst), nil, predicateOn(c, src, "f(x)", Args{"f": f}))
	})
}

// OpFunc returns an operator written in Go. It may be applied to any values, so calls
// refuse one that could panic, unless it is marked //clkit:unchecked.
func OpFunc[T Element](f work.Func[func(a, b T) T], identity T) Op[T] {
	return Op[T]{algo.OperatorText(codegen.FuncRef(f).Func()), identity}
}
