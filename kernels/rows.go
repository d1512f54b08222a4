package kernels

import (
	"context"
	"errors"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/rows"
	"github.com/clkit/clkit/internal/algo/segment"
)

// ReduceRows sets dst[i] to the [Reduce] of row i of src, whose elements it converts as [SumAs] does.
// For columns, pass src.T(). dst has an element for each row, and does not overlap the matrix.
//
// Results are the same on every run on one device, for one shape, layout and place in a buffer. With [Add] they
// are about as accurate as [Sum], along either axis. Scratch memory is at most one total for every 50 elements.
func ReduceRows[S, T Element](ctx context.Context, dst *compute.Buffer[S], src Matrix[T], op Op[S], opts ...Option) error {
	return run(ctx, "kernels.ReduceRows", opts, on(dst, src.Data), func(c *call) {
		from, err := src.view("src")
		to, operator := algo.BufferOf(dst), op.checked(c)
		switch {
		case c.Fail(err), c.Fail(to.CheckApart("src", extent(from))):
		case to.Len != from.Rows:
			c.Fail(algo.Invalid("src is %v, so dst must have %d elements and not %d", from, from.Rows, to.Len))
		case to.Len > 0:
			rows.Reduce(c.Call, to, from, operator)
		}
	})
}

// InclusiveScanRows is [InclusiveScan] on each row. For columns, pass dst.T() and src.T(). The matrices have
// one shape, and any layouts. They may be the same elements, but may not overlap otherwise.
// Scratch memory is at most 4% of the data.
func InclusiveScanRows[T Element](ctx context.Context, dst, src Matrix[T], op Op[T], opts ...Option) error {
	return scanRows(ctx, "kernels.InclusiveScanRows", segment.Inclusive, dst, src, op, opts)
}

// ExclusiveScanRows is [InclusiveScanRows] without each element itself, so that every row starts with
// op.Identity. The other results do not depend on that, so it need not be a true identity.
func ExclusiveScanRows[T Element](ctx context.Context, dst, src Matrix[T], op Op[T], opts ...Option) error {
	return scanRows(ctx, "kernels.ExclusiveScanRows", segment.Exclusive, dst, src, op, opts)
}

func scanRows[T Element](ctx context.Context, name string, mode segment.Mode, dst, src Matrix[T], op Op[T], opts []Option) error {
	return run(ctx, name, opts, on(dst.Data, src.Data), func(c *call) {
		to, errTo := dst.view("dst")
		from, errFrom := src.view("src")
		operator := op.checked(c)
		sameSteps := (to.Rows == 1 || to.RowStep == from.RowStep) && (to.Cols == 1 || to.ColStep == from.ColStep)
		switch {
		case c.Fail(errors.Join(errTo, errFrom)):
		case to.Rows != from.Rows || to.Cols != from.Cols:
			c.Fail(algo.Invalid("the shapes differ: dst is %v, and src %v", to, from))
		case to.Empty(), c.Fail(extent(to).CheckInPlace("src", extent(from))):
		case !sameSteps && extent(to).Overlaps(extent(from)):
			c.Fail(algo.Invalid("the destination overlaps src in another layout"))
		default:
			rows.Scan(c.Call, mode, to, from, operator)
		}
	})
}

// extent is the memory from a matrix's first element to its last.
func extent(m algo.Matrix) algo.Buffer {
	if m.Empty() {
		return m.Data.Slice(0, 0)
	}
	return m.Data.Slice(0, (m.Rows-1)*m.RowStep+(m.Cols-1)*m.ColStep+1)
}
