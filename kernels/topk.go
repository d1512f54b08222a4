package kernels

import (
	"context"
	"errors"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/selection"
)

// TopK sets values to the k greatest elements of src, greatest first, and indices to their positions.
// k is the length of both, and at most that of src. With [Ascending] it picks the least, least first.
//
// The result is the start of a stable [Sort] in that direction, and so the same on every run and device:
// equal elements come in the order of their positions, -0 equals +0, a NaN is the least, and every value
// keeps its bits. No two of the buffers overlap, and I holds the last position.
//
// Up to k = 256 it reads src once, with scratch memory of up to 15% of src. A greater k takes a read for
// each byte of T and one more, and also the scratch memory of [SortPairs] on the results.
func TopK[T Element, I IndexElement](ctx context.Context, values *compute.Buffer[T], indices *compute.Buffer[I], src *compute.Buffer[T], opts ...Option) error {
	return runOrdered(ctx, "kernels.TopK", opts, on(values, indices, src), func(c *call) {
		row := func(b algo.Buffer) algo.Matrix {
			return algo.Matrix{Data: b, Rows: 1, Cols: b.Len, RowStep: b.Len, ColStep: 1}
		}
		to, at := algo.BufferOf(values), algo.BufferOf(indices)
		c.sameLength("values", to, "indices", at)
		topK(c, row(to), row(at), row(algo.BufferOf(src)))
	})
}

// TopKRows is [TopK] for each row of src; for columns, pass the transposes. k is values.Cols, and indices
// gets columns of src. values and indices have the same shape, and as many rows as src.
//
// A transposed src may take scratch memory for a copy of it. So may results that are transposed or have gaps, if k is large.
func TopKRows[T Element, I IndexElement](ctx context.Context, values Matrix[T], indices Matrix[I], src Matrix[T], opts ...Option) error {
	return runOrdered(ctx, "kernels.TopKRows", opts, on(values.Data, indices.Data, src.Data), func(c *call) {
		to, errTo := values.view("values")
		at, errAt := indices.view("indices")
		from, errFrom := src.view("src")
		switch {
		case c.Fail(errors.Join(errTo, errAt, errFrom)):
		case to.Rows != at.Rows || to.Cols != at.Cols:
			c.Fail(algo.Invalid("the shapes differ: values is %v, and indices %v", to, at))
		case to.Rows != from.Rows:
			c.Fail(algo.Invalid("src has %d rows, and values %d", from.Rows, to.Rows))
		default:
			topK(c, to, at, from)
		}
	})
}

func topK(c *call, values, indices, src algo.Matrix) {
	switch {
	case values.Cols > src.Cols:
		c.Fail(algo.Invalid("k is %d, and there are only %d elements to pick from", values.Cols, src.Cols))
	case !algo.Holds(indices.Data.Type, max(0, src.Cols-1)):
		c.Fail(algo.Invalid("%s cannot index %d elements; use 64-bit indices", algo.GoName(indices.Data.Type), src.Cols))
	case values.Data.Overlaps(indices.Data):
		c.Fail(algo.Invalid("values overlaps indices"))
	}
	c.Fail(values.Data.CheckApart("src", src.Data))
	c.Fail(indices.Data.CheckApart("src", src.Data))
	selection.TopK(c.Call, values, indices, src, c.order != ascending)
}
