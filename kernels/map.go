package kernels

import (
	"context"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/elementwise"
	"github.com/clkit/clkit/internal/codegen"
)

// Map sets each element of dst to an expression of [Args]:
//
//	Map(ctx, y, "a*x + y", Args{"a": 2.0, "x": x, "y": y})
//
// The value converts to T as in C, so one that an integer cannot hold wraps if
// it is an integer and is undefined if it is a float; functions such as
// convert_uchar_sat clamp it. A buffer among the arguments may be dst itself,
// unless it is read with an index, but may not overlap it in any other way.
func Map[T Element](ctx context.Context, dst *compute.Buffer[T], expr string, args Args, opts ...Option) error {
	return mapAs(ctx, "kernels.Map", dst, expr, args, opts)
}

func mapAs[T Element](ctx context.Context, name string, dst *compute.Buffer[T], expr string, args Args, opts []Option) error {
	return run(ctx, name, opts, args.buffers(dst), func(c *call) {
		to := algo.BufferOf(dst)
		e := c.Expression(codegen.InExpression, expr, to.Type, to.Len, args.list(c.Call)...)
		c.Fail(e.CheckOutput(to, true))
		elementwise.Map(c.Call, to, e)
	})
}
