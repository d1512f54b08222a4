package array

import (
	"math"
	"slices"

	"github.com/clkit/clkit/array/internal/graph"
)

// End stands for the length of the axis, as the hi of [Array.Slice].
const End = math.MaxInt

// Slice returns the positions from lo up to hi along an axis, as x[lo:hi] in NumPy. Negative ones count
// from the end, and x[lo:] has the hi [End]. As in Go, and unlike there, a range that goes backwards or past the ends is an error.
func (x *Array[T]) Slice(axis, lo, hi int) *Array[T] {
	return view[T](at("Slice"), x, func(b builder, x node) node {
		axis := b.Axis(x, axis)
		from, to := fromEnd(lo, x.Shape[axis]), fromEnd(hi, x.Shape[axis])
		if hi == End {
			to = x.Shape[axis]
		}
		if from < 0 || to < from || to > x.Shape[axis] {
			b.Refuse("[%d:%d] is out of range for axis %d of the shape %s", lo, hi, axis, graph.Describe(x.Shape))
		}
		return b.Slice(x, axis, from, to)
	})
}

func fromEnd(position, length int) int {
	if position < 0 {
		return position + length
	}
	return position
}

// Index returns one position along an axis, without that axis. A negative one counts from the end.
func (x *Array[T]) Index(axis, position int) *Array[T] {
	return view[T](at("Index"), x, func(b builder, x node) node {
		axis := b.Axis(x, axis)
		i := fromEnd(position, x.Shape[axis])
		if i < 0 || i >= x.Shape[axis] {
			b.Refuse("%d is out of range for axis %d of the shape %s", position, axis, graph.Describe(x.Shape))
		}
		return b.index(x, axis, i)
	})
}

func (b builder) index(x node, axis, i int) node {
	return b.Reshape(b.Slice(x, axis, i, i+1), slices.Delete(slices.Clone(x.Shape), axis, axis+1))
}

// Step returns every n-th position along an axis, as x[::n] in NumPy. With a negative n it starts from the end.
func (x *Array[T]) Step(axis, n int) *Array[T] {
	return view[T](at("Step"), x, func(b builder, x node) node {
		if n == 0 {
			b.Refuse("the step is 0, for the shape %s", graph.Describe(x.Shape))
		}
		return b.step(x, b.Axis(x, axis), n)
	})
}

func (b builder) step(x node, axis, n int) node {
	length := x.Shape[axis]
	if length == 0 {
		return x
	}
	pick := graph.Pick{Axis: axis, Step: max(min(n, length), -length)}
	if n < 0 {
		pick.Start = length - 1
	}
	return b.Pick(x, pick, (length-1)/max(pick.Step, -pick.Step)+1)
}

// Flip reverses the order along some axes. None means all.
func (x *Array[T]) Flip(axes ...int) *Array[T] {
	return view[T](at("Flip"), x, func(b builder, x node) node {
		set := b.Axes(x, axes)
		for axis := range x.Shape {
			if set.Has(axis) {
				x = b.step(x, axis, -1)
			}
		}
		return x
	})
}

// Reshape returns the same elements, row by row, in another shape. One length may be -1 for what is left.
// It is a view where the layout allows that.
func (x *Array[T]) Reshape(shape ...int) *Array[T] {
	return view[T](at("Reshape"), x, func(b builder, x node) node {
		fitted, err := fitShape(x.Len(), shape)
		if err != nil {
			b.Refuse("from the shape %s: %w", graph.Describe(x.Shape), err)
		}
		return b.Reshape(x, fitted)
	})
}

func (b builder) flatten(x node) node { return b.Reshape(x, []int{x.Len()}) }

// ExpandDims adds an axis of length 1, at a place among the result's axes.
func (x *Array[T]) ExpandDims(axis int) *Array[T] {
	return view[T](at("ExpandDims"), x, func(b builder, x node) node { return b.expand(x, axis) })
}

func (b builder) expand(x node, axis int) node {
	place := fromEnd(axis, len(x.Shape)+1)
	if place < 0 || place > len(x.Shape) {
		b.Refuse("the shape %s has no place for a new axis %d", graph.Describe(x.Shape), axis)
	}
	return b.Reshape(x, slices.Concat(x.Shape[:place], []int{1}, x.Shape[place:]))
}

// Squeeze drops axes of length 1. None means all such.
func (x *Array[T]) Squeeze(axes ...int) *Array[T] {
	return view[T](at("Squeeze"), x, func(b builder, x node) node {
		set, shape := b.Axes(x, axes), []int{}
		for axis, length := range x.Shape {
			if length != 1 && set.Has(axis) && len(axes) > 0 {
				b.Refuse("axis %d of the shape %s has not the length 1", axis, graph.Describe(x.Shape))
			} else if length != 1 || !set.Has(axis) {
				shape = append(shape, length)
			}
		}
		return b.Reshape(x, shape)
	})
}

// T returns x with its axes in reverse order, which for a matrix is its transpose. For a batch of matrices see [Array.Permute].
func (x *Array[T]) T() *Array[T] { return view[T](at("T"), x, builder.reverseAxes) }

func (b builder) reverseAxes(x node) node {
	order := make([]int, len(x.Shape))
	for i := range order {
		order[i] = len(order) - 1 - i
	}
	return b.Permute(x, order)
}

// Permute returns x with its axes in the given order, which names each once.
func (x *Array[T]) Permute(order ...int) *Array[T] {
	return view[T](at("Permute"), x, func(b builder, x node) node {
		if len(order) != len(x.Shape) {
			b.Refuse("the order %v does not name each axis of the shape %s", slices.Clone(order), graph.Describe(x.Shape))
		}
		return b.Permute(x, b.listAxes(x, order))
	})
}

// listAxes checks distinct axes, and returns them counted from the start. None means all.
func (b builder) listAxes(x node, axes []int) (list []int) {
	b.Axes(x, axes)
	for _, axis := range axes {
		list = append(list, b.Axis(x, axis))
	}
	for axis := 0; len(axes) == 0 && axis < len(x.Shape); axis++ {
		list = append(list, axis)
	}
	return list
}

// BroadcastTo repeats x to fill a shape, by the rules that operations on two arrays follow.
func (x *Array[T]) BroadcastTo(shape ...int) *Array[T] {
	return view[T](at("BroadcastTo"), x, func(b builder, x node) node { return b.Broadcast(x, cloneShape(shape)) })
}

// Copy returns x's elements in memory of their own, row by row. Once it has been evaluated it no longer needs
// the memory that x is a view of.
func (x *Array[T]) Copy() *Array[T] {
	return derive[T](at("Copy"), x, func(b builder, x node) node { return b.Copy(x) })
}
