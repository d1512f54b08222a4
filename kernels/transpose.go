package kernels

import (
	"context"
	"errors"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/transpose"
)

// Transpose sets element (j, i) of dst to element (i, j) of src, bit for bit.
// Their buffers must not overlap. To multiply by a transpose, [Matrix.T] needs no copy.
func Transpose[T Number](ctx context.Context, dst, src Matrix[T], opts ...Option) error {
	return run(ctx, "Transpose", opts, on(dst.Data, src.Data), func(c *algo.Call) error {
		to, errTo := dst.view("dst")
		from, errFrom := src.view("src")
		switch err := errors.Join(errTo, errFrom); {
		case err != nil:
			return err
		case to.Rows != from.Cols || to.Cols != from.Rows:
			return algo.Invalid("src is %v, so dst must be %v and not %v", from, from.Transposed(), to)
		case dst.Data.Overlaps(src.Data):
			return algo.Invalid("dst overlaps src")
		case to.Empty():
			return nil
		}
		if dst.Transposed {
			to = to.Transposed()
		} else {
			from = from.Transposed()
		}
		return transpose.Copy(c, algo.TypeOf[T](), to, transpose.Whole, from)
	})
}
