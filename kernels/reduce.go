package kernels

import (
	"context"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/reduce"
	"github.com/clkit/clkit/internal/codegen"
)

// Min returns the least element of x, as [slices.Min] does: any NaN makes the
// result NaN, and -0 is less than +0. An empty x is an error.
func Min[T Element](ctx context.Context, x *compute.Buffer[T], opts ...Option) (T, error) {
	return extremeValue(ctx, "kernels.Min", MinOp[T](), x, opts)
}

// Max returns the greatest element of x, under the rules of [Min].
func Max[T Element](ctx context.Context, x *compute.Buffer[T], opts ...Option) (T, error) {
	return extremeValue(ctx, "kernels.Max", MaxOp[T](), x, opts)
}

// MinIndex returns the first index of the value that [Min] returns, and so that of the first NaN if there is one.
func MinIndex[T Element](ctx context.Context, x *compute.Buffer[T], opts ...Option) (int, error) {
	return extremeIndex(ctx, "kernels.MinIndex", false, x, opts)
}

// MaxIndex returns the first index of the value that [Max] returns, and so that of the first NaN if there is one.
func MaxIndex[T Element](ctx context.Context, x *compute.Buffer[T], opts ...Option) (int, error) {
	return extremeIndex(ctx, "kernels.MaxIndex", true, x, opts)
}

// Sum returns the sum of x, or 0 if x is empty.
//
// Integers wrap around; for a wider total use [SumAs]. Floats are added as a
// tree of short runs, in an order that is the same on every run on one device.
// The error is near that of pairwise summation: in practice a few units in the
// last place of the sum of the magnitudes. NaN and infinities propagate, and
// negative zeros add up to +0. Halves are added as float32, and the total is rounded once.
func Sum[T Element](ctx context.Context, x *compute.Buffer[T], opts ...Option) (T, error) {
	return reduceBuffer(ctx, "kernels.Sum", x, Add[T](), opts)
}

// SumAs is [Sum] in another type, to which it converts each element as C does. Use it
// for a total that T cannot hold, such as the float32 sum of halves:
//
//	total, err := SumAs[int64](ctx, bytes)
func SumAs[S, T Element](ctx context.Context, x *compute.Buffer[T], opts ...Option) (S, error) {
	return reduceBuffer(ctx, "kernels.SumAs", x, Add[S](), opts)
}

// Dot returns the sum of the products of x and y, which have one length, as [Sum] would add them.
func Dot[T Element](ctx context.Context, x, y *compute.Buffer[T], opts ...Option) (T, error) {
	return runFor(ctx, "kernels.Dot", opts, on(x, y), func(c *call) T {
		if x.Len() != y.Len() {
			c.Fail(algo.Invalid("the lengths differ: x has %d elements, and y %d", x.Len(), y.Len()))
		}
		return total(c, Add[T](), reduce.Products(algo.BufferOf(x), algo.BufferOf(y)))
	})
}

// Reduce combines the elements of x in order, or returns op.Identity if there
// are none. How it groups them is the same on every run on one device.
func Reduce[T Element](ctx context.Context, x *compute.Buffer[T], op Op[T], opts ...Option) (T, error) {
	return reduceBuffer(ctx, "kernels.Reduce", x, op, opts)
}

// MapReduce is [Reduce] over the values that [Map] would store, in one pass and
// without storing them. At least one argument is a buffer.
//
//	MapReduce(ctx, Add[int64](), "x > limit", Args{"x": x, "limit": 0.5})
func MapReduce[T Element](ctx context.Context, op Op[T], expr string, args Args, opts ...Option) (T, error) {
	return runFor(ctx, "kernels.MapReduce", opts, args.buffers(), func(c *call) T {
		return total(c, op, c.Expression(codegen.InExpression, expr, algo.TypeOf[T](), algo.AnyLen, args.list(c.Call)...))
	})
}

func total[T Element](c *call, op Op[T], e algo.Expression) T {
	result := c.Result(algo.TypeOf[T]())
	reduce.All(c.Call, result, op.checked(c), e)
	c.Watch(result)
	return algo.As[T](c.Fetch(result))
}

func reduceBuffer[S, T Element](ctx context.Context, name string, x *compute.Buffer[T], op Op[S], opts []Option) (S, error) {
	return runFor(ctx, name, opts, on(x), func(c *call) S { return total(c, op, algo.Elements(algo.BufferOf(x))) })
}

func extremeValue[T Element](ctx context.Context, name string, op Op[T], x *compute.Buffer[T], opts []Option) (T, error) {
	return runFor(ctx, name, opts, on(x), func(c *call) T { return total(c, op, algo.Elements(notEmpty(c, x))) })
}

func extremeIndex(ctx context.Context, name string, greatest bool, x compute.AnyBuffer, opts []Option) (int, error) {
	return runFor(ctx, name, opts, on(x), func(c *call) int {
		index := c.Count(max(0, x.Len()-1))
		reduce.Find(c.Call, index, notEmpty(c, x), greatest)
		c.Watch(index.Result)
		return c.FetchCount(index)
	})
}

func notEmpty(c *call, x compute.AnyBuffer) algo.Buffer {
	if x.Len() == 0 {
		c.Fail(algo.Invalid("the buffer is empty"))
	}
	return algo.BufferOf(x)
}
