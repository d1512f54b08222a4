package kernels

import (
	"context"
	"errors"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/transpose"
)

// Transpose sets element (j, i) of dst to element (i, j) of src, bit for bit.
// Their buffers must not overlap. To multiply by a transpose, [Matrix.T] needs no copy.
func Transpose[T Element](ctx context.Context, dst, src Matrix[T], opts ...Option) error {
	return run(ctx, "kernels.Transpose", opts, on(dst.Data, src.Data), func(c *call) {
		to, errTo := dst.view("dst")
		from, errFrom := src.view("src")
		switch {
		case c.Fail(errors.Join(errTo, errFrom)):
		case to.Rows != from.Cols || to.Cols != from.Rows:
			c.Fail(algo.Invalid("src is %v, so dst must be %v and not %v", from, from.Transposed(), to))
		case dst.Data.Overlaps(src.Data):
			c.Fail(algo.Invalid("dst overlaps src"))
		case !to.Empty():
			transpose.Copy(c.Call, to, from.Transposed())
		}
	})
}
