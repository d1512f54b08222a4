package kernels

import (
	"context"
	"errors"

	"github.com/clkit/clkit/compute"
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
	return run(ctx, "Map", opts, args.buffers(dst), func(c *call) error {
		e, n := elementOf[T](), dst.Len()
		operands, err := args.operands(n)
		for _, o := range operands {
			err = errors.Join(err, checkInPlace(dst, o))
		}
		if err != nil {
			return err
		}
		text, operands, err := c.typed(inExpression, expr, e, n, operands)
		if err != nil {
			return err
		}
		r := recipe{file: "map.cl", element: e, expr: text, tiling: c.mapTiling(widest(e, operands))}
		r = c.tunedRecipe(r, operands)
		p, err := c.prepare(r, operands)
		if err != nil {
			return err
		}
		return c.launch(p, "map", r.grid(ceilDiv(n, r.tiling.size())), withValues(operands, dst, n)...)
	})
}

func (t target) mapTiling(size int) tiling {
	if t.path == cpuPath {
		return tiling{t.groupUpTo(4096), 1, 1}
	}
	return t.gpuTiling(1, size, 1)
}
