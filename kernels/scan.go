package kernels

import (
	"context"
	"errors"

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
func InclusiveScan[T Number](ctx context.Context, dst, src *compute.Buffer[T], op Op[T], opts ...Option) error {
	return runScan(ctx, "InclusiveScan", dst, src, op, false, opts)
}

// ExclusiveScan is [InclusiveScan] without src[i] itself, so that dst[0] is op.Identity.
// It is an error, which leaves src as it is, if that is no identity for src[0].
func ExclusiveScan[T Number](ctx context.Context, dst, src *compute.Buffer[T], op Op[T], opts ...Option) error {
	return runScan(ctx, "ExclusiveScan", dst, src, op, true, opts)
}

func runScan[T Number](ctx context.Context, name string, dst, src *compute.Buffer[T], op Op[T], exclusive bool, opts []Option) error {
	return run(ctx, name, opts, on(dst, src), func(c *algo.Call) error {
		if dst.Len() != src.Len() {
			return algo.Invalid("the lengths differ: dst has %d elements, and src %d", dst.Len(), src.Len())
		}
		op, err := algo.TypedOp(c, algo.Op[T](op))
		if err := errors.Join(algo.CheckInPlace(dst, algo.Named("src", src)), err); err != nil {
			return err
		}
		if exclusive && src.Len() > 0 && !op.Operator().Lanewise {
			return scan.AfterIdentity(c, dst, src, op)
		}
		return scan.Enqueue(c, dst, src, op, exclusive)
	})
}
