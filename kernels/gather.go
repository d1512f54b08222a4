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
