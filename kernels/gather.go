package kernels

import (
	"context"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/gather"
)

// Gather sets dst[i] to src[indices[i]]. dst has the length of indices, and overlaps neither input.
//
// An index out of range is an error that names the first one. Such an index
// reads and writes nothing, and the others have their effect.
func Gather[T Element, I IndexElement](ctx context.Context, dst, src *compute.Buffer[T], indices *compute.Buffer[I], opts ...Option) error {
	return moveByIndex(ctx, "kernels.Gather", dst, src, indices, false, opts)
}

// Scatter sets dst[indices[i]] to src[i], and leaves the rest of dst as it is.
// src has the length of indices. Where an index repeats, any one of its values
// is stored. The rules for overlap and range are those of [Gather].
func Scatter[T Element, I IndexElement](ctx context.Context, dst, src *compute.Buffer[T], indices *compute.Buffer[I], opts ...Option) error {
	return moveByIndex(ctx, "kernels.Scatter", dst, src, indices, true, opts)
}

func moveByIndex(ctx context.Context, name string, dst, src, indices compute.AnyBuffer, scatter bool, opts []Option) error {
	return run(ctx, name, opts, on(dst, src, indices), func(c *call) {
		to, from, by := algo.BufferOf(dst), algo.BufferOf(src), algo.BufferOf(indices)
		if scatter {
			c.sameLength("src", from, "indices", by)
		} else {
			c.sameLength("dst", to, "indices", by)
		}
		c.Fail(to.CheckApart("src", from))
		c.Fail(to.CheckApart("indices", by))
		gather.Move(c.Call, to, from, by, scatter)
	})
}

// ScatterAdd adds src[i] to dst[indices[i]], for every i. src has the length of
// indices. The rules for overlap and range are those of [Gather].
//
// Integers wrap around, and are the same on every run. Floats are added in no fixed
// order, so their rounding may differ between runs, and a GPU may take a subnormal float32 for 0.
// Halves may be rounded after each addition. For sums that repeat and are more
// accurate, use [SortPairs] and then [ReduceByKey].
//
// On a CPU, scratch memory is about the size of src at most. A GPU needs none, but
// float64 is [errors.ErrUnsupported] on one without 64-bit atomics.
func ScatterAdd[T Element, I IndexElement](ctx context.Context, dst, src *compute.Buffer[T], indices *compute.Buffer[I], opts ...Option) error {
	return run(ctx, "kernels.ScatterAdd", opts, on(dst, src, indices), func(c *call) {
		to, from, by := algo.BufferOf(dst), algo.BufferOf(src), algo.BufferOf(indices)
		c.sameLength("src", from, "indices", by)
		c.Fail(to.CheckApart("src", from))
		c.Fail(to.CheckApart("indices", by))
		gather.Add(c.Call, to, from, by)
	})
}
