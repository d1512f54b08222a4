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
func Gather[T Number, I Index](ctx context.Context, dst, src *compute.Buffer[T], indices *compute.Buffer[I], opts ...Option) error {
	return run(ctx, "Gather", opts, on(dst, src, indices), func(c *algo.Call) error {
		return gather.Move(c, dst, src, indices, false)
	})
}

// Scatter sets dst[indices[i]] to src[i], and leaves the rest of dst as it is.
// src has the length of indices. Where an index repeats, any one of its values
// is stored. The rules for overlap and range are those of [Gather].
func Scatter[T Number, I Index](ctx context.Context, dst, src *compute.Buffer[T], indices *compute.Buffer[I], opts ...Option) error {
	return run(ctx, "Scatter", opts, on(dst, src, indices), func(c *algo.Call) error {
		return gather.Move(c, dst, src, indices, true)
	})
}
