package kernels

import (
	"context"
	"errors"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/reduce"
	"github.com/clkit/clkit/internal/codegen"
)

// Min returns the least element of x, as [slices.Min] does: any NaN makes the
// result NaN, and -0 is less than +0. An empty x is an error.
func Min[T Number](ctx context.Context, x *compute.Buffer[T], opts ...Option) (T, error) {
	return runExtreme(ctx, "Min", reduce.Least, x, opts, reduce.ExtremeValue[T])
}

// Max returns the greatest element of x, under the rules of [Min].
func Max[T Number](ctx context.Context, x *compute.Buffer[T], opts ...Option) (T, error) {
	return runExtreme(ctx, "Max", reduce.Greatest, x, opts, reduce.ExtremeValue[T])
}

// MinIndex returns the first index of the value that [Min] returns, and so that of the first NaN if there is one.
func MinIndex[T Number](ctx context.Context, x *compute.Buffer[T], opts ...Option) (int, error) {
	return runExtreme(ctx, "MinIndex", reduce.Least, x, opts, reduce.ExtremeIndex[T])
}

// MaxIndex returns the first index of the value that [Max] returns, and so that of the first NaN if there is one.
func MaxIndex[T Number](ctx context.Context, x *compute.Buffer[T], opts ...Option) (int, error) {
	return runExtreme(ctx, "MaxIndex", reduce.Greatest, x, opts, reduce.ExtremeIndex[T])
}

func runExtreme[T Number, R any](ctx context.Context, name string, which reduce.Extreme, x *compute.Buffer[T], opts []Option,
	find func(*algo.Call, reduce.Extreme, *compute.Buffer[T]) (R, error)) (result R, err error) {
	err = run(ctx, name, opts, on(x), func(c *algo.Call) error {
		if x.Len() == 0 {
			return algo.Invalid("the buffer is empty")
		}
		result, err = find(c, which, x)
		return err
	})
	return result, err
}

// Op is an associative operator. It need not be commutative.
type Op[T Number] struct {
	// Expr is an expression of a and b, where a is the earlier. See [Args] for its rules.
	Expr string
	// Identity leaves a value as it is, from either side. It is the result for
	// no elements, and the first of an [ExclusiveScan]. Other results are right
	// even if it is no identity, as the 0 of an Op{Expr: "min(a, b)"} is not.
	Identity T
}

// Add returns addition, which is faster and more accurate than other ways to spell it. Integers wrap around.
func Add[T Number]() Op[T] { return Op[T]{Expr: algo.Addition} }

// Sum returns the sum of x, or 0 if x is empty.
//
// Integers wrap around; for a wider total use [MapReduce]. Floats are added as a
// tree of short runs, in an order that is the same on every run on one device.
// The error is near that of pairwise summation: in practice a few units in the
// last place of the sum of the magnitudes. NaN and infinities propagate, and
// negative zeros add up to +0.
func Sum[T Number](ctx context.Context, x *compute.Buffer[T], opts ...Option) (T, error) {
	return mapReduce(ctx, "Sum", Add[T](), "x", Args{"x": x}, opts)
}

// Dot returns the sum of the products of x and y, which have one length, as [Sum] would add them.
func Dot[T Number](ctx context.Context, x, y *compute.Buffer[T], opts ...Option) (T, error) {
	return mapReduce(ctx, "Dot", Add[T](), reduce.DotProduct, Args{"x": x, "y": y}, opts)
}

// Reduce combines the elements of x in order, or returns op.Identity if there
// are none. How it groups them is the same on every run on one device.
func Reduce[T Number](ctx context.Context, x *compute.Buffer[T], op Op[T], opts ...Option) (T, error) {
	return mapReduce(ctx, "Reduce", op, "x", Args{"x": x}, opts)
}

// MapReduce is [Reduce] over the values that [Map] would store, in one pass and
// without storing them. At least one argument is a buffer.
//
//	MapReduce(ctx, Add[int64](), "x > limit", Args{"x": x, "limit": 0.5})
func MapReduce[T Number](ctx context.Context, op Op[T], expr string, args Args, opts ...Option) (T, error) {
	return mapReduce(ctx, "MapReduce", op, expr, args, opts)
}

func mapReduce[T Number](ctx context.Context, name string, op Op[T], expr string, args Args, opts []Option) (result T, err error) {
	buffers := args.buffers()
	err = run(ctx, name, opts, buffers, func(c *algo.Call) error {
		if len(buffers) == 0 {
			return algo.Invalid("there is no buffer to work on")
		}
		n := buffers[0].Len()
		operands, err := args.operands(n)
		if err != nil {
			return err
		}
		text, operands, err := c.Typed(codegen.InExpression, expr, algo.TypeOf[T](), n, operands)
		typed, opErr := algo.TypedOp(c, algo.Op[T](op))
		if err := errors.Join(opErr, err); err != nil {
			return err
		}
		result, err = reduce.Reduction[T]{Call: c, Op: typed.Operator(), Identity: op.Identity}.All(n, text, operands)
		return err
	})
	return result, err
}
