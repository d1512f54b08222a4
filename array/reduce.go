package array

import (
	"context"
	"slices"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/array/internal/schedule"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

// Sum adds up the elements along some axes, which the result lacks. Like every reduction it takes all axes if it is given
// none, and counts a negative one from the end. Integers wrap in their own type; see [SumAs]. Halves are added as float32.
func (x *Array[T]) Sum(axes ...int) *Array[T] { return reduceAs[T](at("Sum"), graph.Sum, x, axes) }

// SumAs is [Array.Sum] in another type, as in SumAs[int64](bytes).
func SumAs[S Number, T Element](x *Array[T], axes ...int) *Array[S] {
	return reduceAs[S](at("SumAs"), graph.Sum, x, axes)
}

// Count returns how many elements are true.
func Count(mask *Array[bool], axes ...int) *Array[int64] {
	return reduceAs[int64](at("Count"), graph.Sum, mask, axes)
}

// Prod multiplies the elements.
func (x *Array[T]) Prod(axes ...int) *Array[T] { return reduceAs[T](at("Prod"), graph.Prod, x, axes) }

func reduceAs[R, T Element](site graph.Site, op graph.Op, x *Array[T], axes []int) *Array[R] {
	return derive[R](site, x, func(b builder, x node) node {
		return b.Reduce(op, b.numbers(b.convert(x, graph.TypeOf[R]())), b.Axes(x, axes))
	})
}

// Min returns the least element, or NaN if there is one. No elements is an error.
func (x *Array[T]) Min(axes ...int) *Array[T] { return choose[T](at("Min"), graph.Min, x, axes) }

// Max returns the greatest element, or NaN if there is one. No elements is an error.
func (x *Array[T]) Max(axes ...int) *Array[T] { return choose[T](at("Max"), graph.Max, x, axes) }

// ArgMin returns the first position of what [Array.Min] gives. Over several axes it counts row by row.
func ArgMin[T Element](x *Array[T], axes ...int) *Array[int64] {
	return choose[int64](at("ArgMin"), graph.ArgMin, x, axes)
}

// ArgMax returns the first position of what [Array.Max] gives.
func ArgMax[T Element](x *Array[T], axes ...int) *Array[int64] {
	return choose[int64](at("ArgMax"), graph.ArgMax, x, axes)
}

func choose[R, T Element](site graph.Site, op graph.Op, x *Array[T], axes []int) *Array[R] {
	return derive[R](site, x, func(b builder, x node) node {
		return b.convert(b.Reduce(op, b.ordered(x), b.Axes(x, axes)), graph.TypeOf[R]())
	})
}

// Any returns whether some element is true.
func Any(mask *Array[bool], axes ...int) *Array[bool] {
	return derive[bool](at("Any"), mask, func(b builder, mask node) node {
		return b.apply(graph.Not, b.all(b.apply(graph.Not, mask), axes))
	})
}

// All returns whether no element is false.
func All(mask *Array[bool], axes ...int) *Array[bool] {
	return derive[bool](at("All"), mask, func(b builder, mask node) node { return b.all(mask, axes) })
}

func (b builder) all(mask node, axes []int) node {
	return b.convert(b.Reduce(graph.Prod, b.convert(mask, graph.Uint32), b.Axes(mask, axes)), graph.Bool)
}

// Mean returns the average, which is NaN of no elements.
func Mean[T Inexact](x *Array[T], axes ...int) *Array[T] {
	return derive[T](at("Mean"), x, func(b builder, x node) node {
		return b.convert(b.mean(b.convert(x, x.Type.Computed()), b.Axes(x, axes)), x.Type)
	})
}

// Var returns the mean squared distance from the mean. As in NumPy, the divisor is the number of elements.
func Var[T Float](x *Array[T], axes ...int) *Array[T] {
	return derive[T](at("Var"), x, func(b builder, x node) node { return b.convert(b.variance(x, axes), x.Type) })
}

// Std returns the square root of [Var].
func Std[T Float](x *Array[T], axes ...int) *Array[T] {
	return derive[T](at("Std"), x, func(b builder, x node) node { return b.convert(b.apply("sqrt", b.variance(x, axes)), x.Type) })
}

func (b builder) mean(x node, axes graph.AxisSet) node { return b.average(graph.Sum, x, axes) }

// average divides a reduction by the number of its elements.
func (b builder) average(op graph.Op, x node, axes graph.AxisSet) node {
	count := axes.Elements(x.Shape)
	return b.eachPart(b.Reduce(op, x, axes), func(sum node) node { return b.div(sum, b.Number(sum.Type, float64(count))) })
}

// variance finds the mean first where that costs no second read, since the one pass takes more arithmetic.
func (b builder) variance(x node, axes []int) node {
	set := b.Axes(x, axes)
	fits := schedule.RowsFit(x.Shape, b.LikelyLayout(x), set, b.engine.Device.LongRow())
	x, kept := b.convert(x, x.Type.Computed()), slices.Clone(x.Shape)
	if !fits {
		return b.average(graph.Deviations, x, set)
	}
	for axis := range kept {
		if set.Has(axis) {
			kept[axis] = 1
		}
	}
	distance := b.sub(x, b.Reshape(b.mean(x, set), kept))
	return b.mean(b.mul(distance, distance), set)
}

// CumSum returns the running sums along an axis.
func CumSum[T Number](x *Array[T], axis int) *Array[T] {
	return derive[T](at("CumSum"), x, func(b builder, x node) node {
		return b.eachPart(x, func(x node) node { return typedCalls[x.Type].cumulate(b, x, axis, graph.Sum) })
	})
}

// CumProd returns the running products along an axis.
func CumProd[T kernels.Element](x *Array[T], axis int) *Array[T] {
	return derive[T](at("CumProd"), x, func(b builder, x node) node { return calls[T]{}.cumulate(b, x, axis, graph.Prod) })
}

func (calls[T]) cumulate(b builder, x node, axis int, by graph.Op) node {
	op := kernels.Add[T]()
	if by == graph.Prod {
		if op = (kernels.Op[T]{Expr: "a * b"}); x.Type.IsInteger() {
			op.Expr = "(ulong)a * b" // which wraps
		}
	}
	rows, back := b.rowsAlong(x, axis)
	shape := rows.Shape
	return back(callOn(b, graph.Call{Key: "Cum" + string(by), Matrices: true}, shape, func(ctx context.Context, dst *compute.Buffer[T], in []graph.Operand) error {
		return kernels.InclusiveScanRows(ctx, denseMatrix(dst, shape), batchOf[T](in[0], shape).First, op, noWait)
	}, rows))
}
