package kernels

import (
	"context"

	"github.com/clkit/clkit/compute"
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
	err = run(ctx, "Filter", opts, args.buffers(dst, src), func(c *call) error {
		if _, ok := args["x"]; ok {
			return invalid(`"x" cannot name an argument, as it is the element of src`)
		}
		operands, err := args.operands(src.Len())
		if err != nil {
			return err
		}
		text, operands, err := c.typed(inPredicate, predicate, elementOf[T](), src.Len(), append([]operand{bufferNamed("x", src)}, operands...))
		if err != nil {
			return err
		}
		n, err = filterInto(c, dst, src.Len(), text, operands)
		return err
	})
	return n, err
}

// Unique copies the first of each run of equal elements of src to dst, as
// [slices.Compact] keeps them, and returns their number. So -0 equals +0, and
// every NaN is kept. The rules for dst are those of [Filter].
func Unique[T Number](ctx context.Context, dst, src *compute.Buffer[T], opts ...Option) (n int, err error) {
	err = run(ctx, "Unique", opts, on(dst, src), func(c *call) error {
		n, err = filterInto(c, dst, src.Len(), startsRun, uniqueOperands(bufferNamed("x", src)))
		return err
	})
	return n, err
}

const startsRun = "(i == 0) | (x != previous)"

func uniqueOperands(x operand) []operand {
	return []operand{x, {name: "previous", element: x.element, kind: previousOperand}}
}

// filterInto filters the first operand, which has n elements.
func filterInto[T Number](c *call, dst *compute.Buffer[T], n int, predicate string, operands []operand) (int, error) {
	for _, o := range operands {
		if input, ok := o.value.(compute.AnyBuffer); ok {
			if err := checkApart(dst, "the input "+o.name, input); err != nil {
				return 0, err
			}
		}
	}
	r := c.filterRecipe(predicate, operands)
	r = c.tunedRecipe(r, operands)
	p, err := c.prepare(r, operands)
	if err != nil {
		return 0, err
	}
	count, err := scratch[int64](c, 1)
	if err != nil {
		return 0, err
	}
	tiles := max(1, ceilDiv(n, r.tiling.size()))
	err = launchWithCarries(c, p, "filter", r.tiling, tiles, Add[uint64](), withValues(operands, count, dst, dst.Len(), n)...)
	if err != nil {
		return 0, err
	}
	counts, err := download(c, count)
	if err != nil {
		return 0, err
	}
	kept := int(counts[0])
	if kept > dst.Len() {
		return kept, invalid("dst has room for %d elements, and %d are kept", dst.Len(), kept)
	}
	return kept, nil
}

func (t target) filterRecipe(predicate string, operands []operand) recipe {
	e := operands[0].element
	r := t.prefixRecipe("filter.cl", e, widest(e, operands))
	if t.path == cpuPath {
		r.file, r.tiling = "filter_cpu.cl", tiling{1, 256, cpuLanes}
	}
	r.expr, r.predicate = predicate, true
	return r
}

var _ = builtin(func(t target) (programs []program) {
	for _, e := range t.elements() {
		operands := uniqueOperands(operand{name: "x", element: e, kind: bufferOperand})
		programs = append(programs, t.filterRecipe(startsRun, operands).program(operands))
	}
	return programs
})
