package kernels

import (
	"context"
	"errors"

	"github.com/clkit/clkit/compute"
)

// Op is an associative operator. It need not be commutative.
type Op[T Number] struct {
	// Expr is an expression of a and b, where a is the earlier. See [Args] for its rules.
	Expr string
	// Identity leaves a value as it is, from either side. It is the result for
	// no elements, and the first of an [ExclusiveScan]. Other results are right
	// even if it is no identity, as the 0 of an Op{Expr: "min(a, b)"} is not.
	Identity T
}

// Add returns addition, which is faster and more accurate than other ways to spell it. Integers wrap around.
func Add[T Number]() Op[T] { return Op[T]{Expr: addition} }

const addition = "a + b"

// An operator is an Op as a recipe needs it.
type operator struct {
	expr     string
	lanewise bool
}

func (op Op[T]) operator() operator {
	return operator{op.Expr, op.Expr == addition && op.Identity == 0}
}

// Sum returns the sum of x, or 0 if x is empty.
//
// Integers wrap around; for a wider total use [MapReduce]. Floats are added as a
// tree of short runs, in an order that is the same on every run on one device.
// The error is near that of pairwise summation: in practice a few units in the
// last place of the sum of the magnitudes. NaN and infinities propagate, and
// negative zeros add up to +0.
func Sum[T Number](ctx context.Context, x *compute.Buffer[T], opts ...Option) (T, error) {
	return mapReduce(ctx, "Sum", Add[T](), "x", Args{"x": x}, opts)
}

// Dot returns the sum of the products of x and y, which have one length, as [Sum] would add them.
func Dot[T Number](ctx context.Context, x, y *compute.Buffer[T], opts ...Option) (T, error) {
	return mapReduce(ctx, "Dot", Add[T](), dotProduct, Args{"x": x, "y": y}, opts)
}

const dotProduct = "x * y"

// Reduce combines the elements of x in order, or returns op.Identity if there
// are none. How it groups them is the same on every run on one device.
func Reduce[T Number](ctx context.Context, x *compute.Buffer[T], op Op[T], opts ...Option) (T, error) {
	return mapReduce(ctx, "Reduce", op, "x", Args{"x": x}, opts)
}

// MapReduce is [Reduce] over the values that [Map] would store, in one pass and
// without storing them. At least one argument is a buffer.
//
//	MapReduce(ctx, Add[int64](), "x > limit", Args{"x": x, "limit": 0.5})
func MapReduce[T Number](ctx context.Context, op Op[T], expr string, args Args, opts ...Option) (T, error) {
	return mapReduce(ctx, "MapReduce", op, expr, args, opts)
}

func mapReduce[T Number](ctx context.Context, name string, op Op[T], expr string, args Args, opts []Option) (result T, err error) {
	buffers := args.buffers()
	err = run(ctx, name, opts, buffers, func(c *call) error {
		if len(buffers) == 0 {
			return invalid("there is no buffer to work on")
		}
		n := buffers[0].Len()
		operands, err := args.operands(n)
		if err != nil {
			return err
		}
		text, operands, err := c.typed(inExpression, expr, elementOf[T](), n, operands)
		op, opErr := typedOp(c, op)
		if err := errors.Join(opErr, err); err != nil {
			return err
		}
		result, err = reduction[T]{c, op.operator(), op.Identity}.all(n, text, operands)
		return err
	})
	return result, err
}

type reduction[T Number] struct {
	*call
	op       operator
	identity T
}

// all reduces n values of an expression to one.
func (r reduction[T]) all(n int, expr string, operands []operand) (T, error) {
	totals, _, err := r.pass(n, expr, operands)
	for err == nil && totals.Len() > 1 {
		totals, _, err = r.pass(totals.Len(), "x", []operand{bufferNamed("x", totals)})
	}
	if err != nil {
		return 0, err
	}
	result, err := download(r.call, totals)
	if err != nil {
		return 0, err
	}
	return result[0], nil
}

// pass reduces each span of consecutive values to one total. There is always at least one.
func (r reduction[T]) pass(n int, expr string, operands []operand) (totals *compute.Buffer[T], span int, err error) {
	plan := r.tunedRecipe(r.reduceRecipe(elementOf[T](), r.op, expr, operands), operands)
	p, err := r.prepare(plan, operands)
	if err != nil {
		return nil, 0, err
	}
	tiles := r.tilesPerGroup(ceilDiv(n, plan.tiling.size()), r.op)
	span = tiles * plan.tiling.size()
	groups := max(1, ceilDiv(n, span))
	if totals, err = scratch[T](r.call, groups); err != nil {
		return nil, 0, err
	}
	return totals, span, r.launch(p, "reduce", plan.grid(groups), withValues(operands, totals, n, tiles, r.identity)...)
}

func (t target) reduceRecipe(e element, op operator, expr string, operands []operand) recipe {
	r := recipe{file: "reduce.cl", element: e, operator: op.expr, lanewise: op.lanewise, expr: expr}
	if r.tiling = t.gpuTiling(4, widest(e, operands), 2*e.size); t.path == cpuPath {
		r.tiling = tiling{1, 32, cpuLanes}
	}
	return r
}

// tilesPerGroup balances the number of groups against the length of a work-item's chain of additions.
func (t target) tilesPerGroup(tiles int, op operator) int {
	const cpuChain, gpuChain, groupsPerUnit = 32, 8, 16
	switch {
	case t.path == cpuPath:
		return cpuChain
	case !op.lanewise:
		return 1 // longer runs would scatter the reads of a group
	case tiles <= gpuChain:
		return gpuChain // spares a pass
	}
	return min(gpuChain, ceilDiv(tiles, groupsPerUnit*t.limits.ComputeUnits))
}

var _ = builtin(func(t target) (programs []program) {
	for _, e := range t.elements() {
		xy := []operand{{name: "x", element: e, kind: bufferOperand}, {name: "y", element: e, kind: bufferOperand}}
		for _, op := range []operator{{addition, true}, least.operator(e), greatest.operator(e)} {
			programs = append(programs, t.reduceRecipe(e, op, "x", xy[:1]).program(xy[:1]))
		}
		programs = append(programs, t.reduceRecipe(e, operator{addition, true}, dotProduct, xy).program(xy))
	}
	return programs
})
