package kernels

import (
	"context"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/search"
)

// LowerBound sets positions[i] to the number of elements of sorted that come before values[i]:
// the first place where that could be inserted, as [slices.BinarySearch] gives it.
//
// sorted is in the order of [Sort], with [Descending] if that is given here too. So NaNs equal each
// other and are the least, and -0 equals +0. If it is not, each position is some number from 0 to its length.
//
// positions has the length of values and overlaps neither input, and I holds the length of sorted.
// It takes no scratch memory.
func LowerBound[T Element, I IndexElement](ctx context.Context, positions *compute.Buffer[I], sorted, values *compute.Buffer[T], opts ...Option) error {
	return bounds(ctx, "kernels.LowerBound", positions, sorted, values, false, opts)
}

// UpperBound is [LowerBound] that also counts the elements equal to values[i], and so gives the last place.
func UpperBound[T Element, I IndexElement](ctx context.Context, positions *compute.Buffer[I], sorted, values *compute.Buffer[T], opts ...Option) error {
	return bounds(ctx, "kernels.UpperBound", positions, sorted, values, true, opts)
}

func bounds(ctx context.Context, name string, positions, sorted, values compute.AnyBuffer, upper bool, opts []Option) error {
	return runOrdered(ctx, name, opts, on(positions, sorted, values), func(c *call) {
		to, keys, sought := algo.BufferOf(positions), algo.BufferOf(sorted), algo.BufferOf(values)
		c.sameLength("positions", to, "values", sought)
		c.Fail(to.CheckApart("sorted", keys))
		c.Fail(to.CheckApart("values", sought))
		if !algo.Holds(to.Type, keys.Len) {
			c.Fail(algo.Invalid("%s cannot hold the position %d; use 64-bit positions", algo.GoName(to.Type), keys.Len))
		}
		search.Bounds(c.Call, to, keys, sought, upper, c.order == descending)
	})
}
