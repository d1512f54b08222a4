package kernels

import (
	"context"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/filter"
	"github.com/clkit/clkit/internal/codegen"
)

// Filter copies the elements of src for which the predicate is not zero to the
// start of dst, in order, and returns their number. The rest of dst stays as it
// is. The predicate is an expression of x, the element, and of i and [Args].
//
//	n, err := Filter(ctx, dst, src, "x > limit", Args{"limit": 0.5})
//
// dst overlaps no input. It may be shorter than src; if it proves too short it
// holds the elements that fit, and the error comes with the length needed.
func Filter[T Element](ctx context.Context, dst, src *compute.Buffer[T], predicate string, args Args, opts ...Option) (n int, err error) {
	return runFor(ctx, "kernels.Filter", opts, args.buffers(dst, src), func(c *call) int {
		return keep(c, algo.BufferOf(dst), nil, predicateOn(c, src, predicate, args))
	})
}

// Unique copies the first of each run of equal elements of src to dst, as
// [slices.Compact] keeps them, and returns their number. So -0 equals +0, and
// every NaN is kept. The rules for dst are those of [Filter].
func Unique[T Element](ctx context.Context, dst, src *compute.Buffer[T], opts ...Option) (n int, err error) {
	return runFor(ctx, "kernels.Unique", opts, on(dst, src), func(c *call) int {
		return keep(c, algo.BufferOf(dst), nil, filter.StartsRun(algo.BufferOf(src)))
	})
}

// Partition is [Filter] that also copies the other elements to the start of rest, in
// order. It returns the number in dst. The rules for dst hold for rest too, and the two do not overlap.
func Partition[T Element](ctx context.Context, dst, rest, src *compute.Buffer[T], predicate string, args Args, opts ...Option) (n int, err error) {
	return runFor(ctx, "kernels.Partition", opts, args.buffers(dst, rest, src), func(c *call) int {
		to, others, e := algo.BufferOf(dst), algo.BufferOf(rest), predicateOn(c, src, predicate, args)
		c.Fail(to.CheckApart("rest", others))
		c.Fail(e.CheckOutput(others, false))
		return keep(c, to, &others, e)
	})
}

func predicateOn(c *call, src compute.AnyBuffer, predicate string, args Args) algo.Expression {
	if _, ok := args["x"]; ok {
		c.Fail(algo.Invalid(`"x" cannot name an argument, as it is the element of src`))
	}
	x := algo.Argument{Name: "x", Buffer: algo.BufferOf(src), Source: true}
	return c.Expression(codegen.InPredicate, predicate, x.Type, x.Len, args.list(c.Call, x)...)
}

// keep filters into dst and, unless that is nil, rest.
func keep(c *call, dst algo.Buffer, rest *algo.Buffer, predicate algo.Expression) int {
	c.Fail(predicate.CheckOutput(dst, false))
	n, room, restRoom := predicate.Len, dst.Len, predicate.Len
	if rest != nil {
		restRoom = rest.Len
	}
	kept := c.Within(c.Count(n), n-restRoom, room, func(kept int) error {
		if kept > room {
			return algo.Invalid("dst has room for %d elements, and %d are kept", room, kept)
		}
		return algo.Invalid("rest has room for %d elements, and %d are not kept", restRoom, n-kept)
	})
	filter.Filter(c.Call, kept, dst, rest, predicate)
	return c.FetchCount(kept)
}
