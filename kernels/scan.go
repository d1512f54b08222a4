package kernels

import (
	"context"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/scan"
)

// InclusiveScan sets dst[i] to the combination of src[0] to src[i], in order.
// The buffers have one length. They may be the same, but may not overlap otherwise.
//
// How the elements are grouped is the same on every run on one device, so floats
// are too. It differs between neighbours, so with [Add] a float result can be a
// rounding error less than the one before it. That error is no worse than a plain loop's bound.
func InclusiveScan[T Element](ctx context.Context, dst, src *compute.Buffer[T], op Op[T], opts ...Option) error {
	return runScan(ctx, "kernels.InclusiveScan", dst, src, op, false, opts)
}

// ExclusiveScan is [InclusiveScan] without src[i] itself, so that dst[0] is op.Identity.
// It is an error, which leaves src as it is, if that is no identity for src[0].
func ExclusiveScan[T Element](ctx context.Context, dst, src *compute.Buffer[T], op Op[T], opts ...Option) error {
	return runScan(ctx, "kernels.ExclusiveScan", dst, src, op, true, opts)
}

func runScan[T Element](ctx context.Context, name string, dst, src *compute.Buffer[T], op Op[T], exclusive bool, opts []Option) error {
	return run(ctx, name, opts, on(dst, src), func(c *call) {
		to, from := algo.BufferOf(dst), algo.BufferOf(src)
		c.sameLength("dst", to, "src", from)
		if c.Fail(to.CheckInPlace("src", from)); exclusive {
			scan.Exclusive(c.Call, to, from, op.checked(c))
		} else {
			scan.Scan(c.Call, to, algo.Elements(from), op.checked(c), false)
		}
	})
}
