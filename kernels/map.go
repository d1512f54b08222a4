package kernels

import (
	"context"
	"errors"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/elementwise"
)

// Map sets each element of dst to an expression of [Args]:
//
//	Map(ctx, y, "a*x + y", Args{"a": 2.0, "x": x, "y": y})
//
// The value converts to T as in C, so one that an integer cannot hold wraps if
// it is an integer and is undefined if it is a float; functions such as
// convert_uchar_sat clamp it. A buffer among the arguments may be dst itself,
// but may not overlap it in any other way.
func Map[T Number](ctx context.Context, dst *compute.Buffer[T], expr string, args Args, opts ...Option) error {
	return run(ctx, "Map", opts, args.buffers(dst), func(c *algo.Call) error {
		operands, err := args.operands(dst.Len())
		for _, o := range operands {
			err = errors.Join(err, algo.CheckInPlace(dst, o))
		}
		if err != nil {
			return err
		}
		return elementwise.Map(c, dst, algo.TypeOf[T](), expr, operands)
	})
}
