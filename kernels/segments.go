package kernels

import (
	"context"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/segment"
)

// ReduceSegments sets dst[s] to the [Reduce] of src[offsets[s]:offsets[s+1]], whose elements it converts as
// [SumAs] does. So offsets has one more element than dst, and an empty segment gives op.Identity.
// The offsets need not start at 0 or end at the length of src. dst overlaps neither input.
//
// An offset that is negative, past the end or less than the one before is an error that names the
// first. dst then holds nothing of use, but no memory outside it has changed.
//
// Any mix of lengths keeps the device busy. Results are the same on every run on one device, and with
// [Add] about as accurate as [Sum]. Scratch memory is at most 1% of src and offsets.
func ReduceSegments[S, T Element, I IndexElement](ctx context.Context, dst *compute.Buffer[S], src *compute.Buffer[T], offsets *compute.Buffer[I], op Op[S], opts ...Option) error {
	return runSegments(ctx, "kernels.ReduceSegments", segment.Totals, dst, src, offsets, op, opts)
}

// InclusiveScanSegments is [InclusiveScan] on each segment, under the rules of [ReduceSegments]. dst has
// the length of src, and may be the same buffer. Its elements outside the segments stay as they are.
func InclusiveScanSegments[T Element, I IndexElement](ctx context.Context, dst, src *compute.Buffer[T], offsets *compute.Buffer[I], op Op[T], opts ...Option) error {
	return runSegments(ctx, "kernels.InclusiveScanSegments", segment.Inclusive, dst, src, offsets, op, opts)
}

// ExclusiveScanSegments is [InclusiveScanSegments] without each element itself, so that every segment starts
// with op.Identity. The other results do not depend on that, so it need not be a true identity.
func ExclusiveScanSegments[T Element, I IndexElement](ctx context.Context, dst, src *compute.Buffer[T], offsets *compute.Buffer[I], op Op[T], opts ...Option) error {
	return runSegments(ctx, "kernels.ExclusiveScanSegments", segment.Exclusive, dst, src, offsets, op, opts)
}

func runSegments[S Element](ctx context.Context, name string, mode segment.Mode, dst, src, offsets compute.AnyBuffer, op Op[S], opts []Option) error {
	return run(ctx, name, opts, on(dst, src, offsets), func(c *call) {
		to, from := algo.BufferOf(dst), algo.BufferOf(src)
		segments := c.Offsets(algo.BufferOf(offsets), from.Len)
		if mode != segment.Totals {
			c.sameLength("dst", to, "src", from)
			c.Fail(to.CheckInPlace("src", from))
		} else if c.Fail(to.CheckApart("src", from)); to.Len != segments.Segments {
			c.Fail(algo.Invalid("%d offsets make %d segments, and dst has %d elements", segments.Len, segments.Segments, to.Len))
		}
		c.Fail(to.CheckApart("offsets", segments.Buffer))
		segment.Ragged(c.Call, mode, to, from, segments, op.checked(c))
	})
}
