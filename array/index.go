package array

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/gather"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/kernels"
)

// Take returns x's positions along an axis at some indices, whose axes take the place of that one.
// A negative index counts from the end. One out of range is an error of the call that computes it, which therefore waits.
func Take[T Element, I kernels.IntegerElement](x *Array[T], indices *Array[I], axis int) *Array[T] {
	return derive[T](at("Take"), x, func(b builder, x node) node {
		axis, given := b.Axis(x, axis), b.indices(indices)
		along := withLength(slices.Repeat([]int{1}, len(x.Shape)), axis, given.Len())
		return b.Reshape(b.Take(x, b.Reshape(given, along), axis), slices.Concat(x.Shape[:axis], given.Shape, x.Shape[axis+1:]))
	})
}

// TakeAlong is [Take] with indices of their own for each line along the axis, such as [Argsort] gives.
// They have x's rank, and the other axes are broadcast.
func TakeAlong[T Element, I kernels.IntegerElement](x *Array[T], indices *Array[I], axis int) *Array[T] {
	return derive[T](at("TakeAlong"), x, func(b builder, x node) node {
		given := b.indices(indices)
		if len(given.Shape) != len(x.Shape) {
			b.Refuse("the shapes %s and %s differ in rank", graph.Describe(x.Shape), graph.Describe(given.Shape))
		}
		return b.Take(x, given, b.Axis(x, axis))
	})
}

// indices converts to int64. One too large for that stays out of range.
func (b builder) indices(given AnyArray) node {
	x := b.integers(b.use(given))
	if x.Type == graph.Uint64 {
		x = b.Map(graph.Minimum, x.Type, x, constant(b, uint64(math.MaxInt64)))
	}
	return b.convert(x, graph.Int64)
}

// ScatterAdd returns a copy of x to which values are added at indices along the first axis, as numpy.add.at does.
// The values are broadcast to the shape that [Take] would give. With x of zeros it sums or counts by label.
// Floats are added in any order, so their last digits may differ from run to run.
func ScatterAdd[T kernels.Element, I kernels.IntegerElement](x *Array[T], indices *Array[I], values *Array[T]) *Array[T] {
	return derive[T](at("ScatterAdd"), x, func(b builder, x node) node {
		given, rows := b.indices(indices), x.Shape[b.Axis(x, 0)]
		width := graph.Elements(x.Shape[1:])
		terms := b.Broadcast(b.use(values), slices.Concat(given.Shape, x.Shape[1:]))
		if rows == 0 && given.Len() > 0 {
			b.Refuse("the shape %s has no place to add to", graph.Describe(x.Shape))
		}
		first := b.mul(b.Index(b.Reshape(given, []int{given.Len(), 1}), rows), b.Number(graph.Int64, float64(width)))
		places := b.add(first, b.Iota(width, 1, 2))
		if x.Len() <= math.MaxInt32 {
			return scatterAdd[T, int32](b, x, terms, places)
		}
		return scatterAdd[T, int64](b, x, terms, places)
	})
}

func scatterAdd[T kernels.Element, I int32 | int64](b builder, x, terms, places node) node {
	return callOn(b, graph.Call{Key: "ScatterAdd", InPlace: true}, x.Shape, func(ctx context.Context, dst *compute.Buffer[T], in []graph.Operand) error {
		values, places := as[T](in[1].Bytes), as[I](in[2].Bytes)
		if dst == nil || values == nil || places == nil {
			return errs.Closed("context, or a wrapped buffer,")
		}
		c, err := algo.Start(ctx, b.engine.Context.Queue(), algo.Options{Name: "array", NoWait: true})
		if err != nil {
			return err
		}
		gather.AddInRange(c, algo.BufferOf(dst), algo.BufferOf(values), algo.BufferOf(places))
		return c.Finish()
	}, x, terms, b.convert(places, graph.TypeOf[I]()))
}

// Select returns the elements of x where a mask is true, as x[mask] in NumPy. The mask has the shape of x's first axes,
// which become one. Select computes the mask and waits, since the result's shape depends on it.
func Select[T Element](ctx context.Context, x *Array[T], mask *Array[bool]) (*Array[T], error) {
	return selectBy(ctx, at("Select"), x, mask)
}

func selectBy[T Element](ctx context.Context, site graph.Site, x *Array[T], mask *Array[bool]) (*Array[T], error) {
	rows := derive[T](site, x, func(b builder, x node) node {
		m := b.use(mask)
		if len(m.Shape) > len(x.Shape) || !slices.Equal(m.Shape, x.Shape[:len(m.Shape)]) {
			b.Refuse("the mask's shape %s is not the start of the shape %s", graph.Describe(m.Shape), graph.Describe(x.Shape))
		}
		return b.Reshape(x, slices.Concat([]int{m.Len()}, x.Shape[len(m.Shape):]))
	})
	if rows.err != nil {
		return nil, rows.err
	}
	places, err := nonzero(ctx, site, mask)
	if err != nil {
		return nil, cmp.Or(err, rows.Close())
	}
	selected := derive[T](site, rows, func(b builder, x node) node {
		return b.Take(x, b.Reshape(b.use(places), withLength(slices.Repeat([]int{1}, len(x.Shape)), 0, places.Len())), 0)
	})
	return orNil(selected, rows.Close(), places.Close())
}

// Nonzero returns the positions at which a mask is true, counted row by row, as numpy.flatnonzero does.
// It computes the mask and waits.
func Nonzero(ctx context.Context, mask *Array[bool]) (*Array[int64], error) {
	return nonzero(ctx, at("Nonzero"), mask)
}

func nonzero(ctx context.Context, site graph.Site, mask *Array[bool]) (*Array[int64], error) {
	if err := evaluate(ctx, site, mask); err != nil {
		return nil, err
	}
	count := reduceAs[int64](site, graph.Sum, mask, nil)
	n, err := count.item(ctx, site)
	if err = cmp.Or(err, count.Close()); err != nil {
		return nil, err
	}
	return orNil(derive[int64](site, mask, func(b builder, m node) node {
		marked := b.where(b.flatten(m), b.Iota(m.Len(), 0, 1), b.Number(graph.Int64, -1))
		return callOn(b, graph.Call{Key: "Nonzero"}, []int{int(n)}, func(ctx context.Context, dst *compute.Buffer[int64], in []graph.Operand) error {
			_, err := kernels.Filter(ctx, dst, as[int64](in[0].Bytes), "x >= 0", nil)
			return err
		}, marked)
	}))
}

// orNil returns an array, or else the first error.
func orNil[T Element](x *Array[T], others ...error) (*Array[T], error) {
	if err := cmp.Or(x.err, cmp.Or(others...)); err != nil {
		return nil, err
	}
	return x, nil
}
