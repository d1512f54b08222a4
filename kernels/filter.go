package kernels

import (
	"context"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/filter"
	"github.com/clkit/clkit/internal/codegen"
)

// Filter copies the elements of src for which the predicate is not zero to the
// start of dst, in order, and returns their number. The rest of dst stays as it
// is. The predicate is an expression of x, the element, and of i and [Args].
//
//	n, err := Filter(ctx, dst, src, "x > limit", Args{"limit": 0.5})
//
// dst overlaps no input. It may be shorter than src; if it proves too short it
// holds the elements that fit, and the error comes with the length needed.
func Filter[T Number](ctx context.Context, dst, src *compute.Buffer[T], predicate string, args Args, opts ...Option) (n int, err error) {
	err = run(ctx, "Filter", opts, args.buffers(dst, src), func(c *algo.Call) error {
		if _, ok := args["x"]; ok {
			return algo.Invalid(`"x" cannot name an argument, as it is the element of src`)
		}
		operands, err := args.operands(src.Len())
		if err != nil {
			return err
		}
		text, operands, err := c.Typed(codegen.InPredicate, predicate, algo.TypeOf[T](), src.Len(), append([]codegen.Operand{algo.Named("x", src)}, operands...))
		if err != nil {
			return err
		}
		n, err = filter.Into(c, dst, src.Len(), text, operands)
		return err
	})
	return n, err
}

// Unique copies the first of each run of equal elements of src to dst, as
// [slices.Compact] keeps them, and returns their number. So -0 equals +0, and
// every NaN is kept. The rules for dst are those of [Filter].
func Unique[T Number](ctx context.Context, dst, src *compute.Buffer[T], opts ...Option) (n int, err error) {
	err = run(ctx, "Unique", opts, on(dst, src), func(c *algo.Call) error {
		n, err = filter.Into(c, dst, src.Len(), filter.StartsRun, filter.UniqueOperands(algo.Named("x", src)))
		return err
	})
	return n, err
}
