package array

import (
	"slices"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/kernels"
)

// Concat joins arrays along an axis. Their other lengths are equal.
func Concat[T Element](axis int, arrays ...*Array[T]) *Array[T] {
	return join(at("Concat"), axis, arrays, same)
}

// Stack joins arrays of one shape along a new axis.
func Stack[T Element](axis int, arrays ...*Array[T]) *Array[T] {
	return join(at("Stack"), axis, arrays, func(b builder, x node) node { return b.expand(x, axis) })
}

func join[T Element](site graph.Site, axis int, arrays []*Array[T], prepare func(builder, node) node) *Array[T] {
	if len(arrays) == 0 {
		return failed[T](site, errs.Invalid("there are no arrays to join"))
	}
	return derive[T](site, arrays[0], func(b builder, first node) node {
		pieces := make([]node, len(arrays))
		for i, x := range arrays {
			given := b.use(x)
			pieces[i] = prepare(b, given)
			along, shape, want := b.Axis(pieces[0], axis), pieces[i].Shape, pieces[0].Shape
			if len(shape) != len(want) || !slices.Equal(withLength(shape, along, want[along]), want) {
				b.Refuse("the shapes %s and %s do not join along axis %d", graph.Describe(first.Shape), graph.Describe(given.Shape), axis)
			}
		}
		return b.concat(b.Axis(pieces[0], axis), pieces...)
	})
}

func withLength(shape []int, axis, length int) []int {
	shape = slices.Clone(shape)
	shape[axis] = length
	return shape
}

// concat joins halves, so that each element is copied few times however many pieces there are.
func (b builder) concat(axis int, pieces ...node) node {
	if len(pieces) == 1 {
		return pieces[0]
	}
	left, right := b.concat(axis, pieces[:len(pieces)/2]...), b.concat(axis, pieces[len(pieces)/2:]...)
	corner := withLength(make([]int, len(left.Shape)), axis, left.Shape[axis])
	return b.Paste(left, right, withLength(left.Shape, axis, left.Shape[axis]+right.Shape[axis]), corner)
}

// Replace returns a copy of x in which patch, of the same rank, lies from a corner on. The corner has a position
// for each axis, and a negative one counts from the end. So x.Replace(p, 1, 1) is NumPy's x[1:1+h, 1:1+w] = p.
func (x *Array[T]) Replace(patch *Array[T], corner ...int) *Array[T] {
	return derive[T](at("Replace"), x, func(b builder, x node) node {
		p, start := b.use(patch), slices.Clone(corner)
		fits := len(p.Shape) == len(x.Shape) && len(start) == len(x.Shape)
		for axis := 0; fits && axis < len(start); axis++ {
			start[axis] = fromEnd(start[axis], x.Shape[axis])
			fits = start[axis] >= 0 && start[axis] <= x.Shape[axis]-p.Shape[axis]
		}
		if !fits {
			b.Refuse("the shape %s at %v does not lie within the shape %s", graph.Describe(p.Shape), slices.Clone(corner), graph.Describe(x.Shape))
		}
		return b.Paste(x, p, x.Shape, start)
	})
}

// Roll shifts the elements along an axis. Those that leave at the end come back at the start.
func (x *Array[T]) Roll(axis, shift int) *Array[T] {
	return derive[T](at("Roll"), x, func(b builder, x node) node {
		axis := b.Axis(x, axis)
		n := x.Shape[axis]
		cut := n - fromEnd(shift%max(n, 1), n)
		return b.concat(axis, b.Slice(x, axis, cut, n), b.Slice(x, axis, 0, cut))
	})
}

// PadWith adds so many positions of one value before and after x along an axis.
func (x *Array[T]) PadWith(axis, before, after int, value T) *Array[T] {
	return derive[T](at("PadWith"), x, func(b builder, x node) node { return b.padWith(x, axis, before, after, constant(b, value)) })
}

func (b builder) padWith(x node, axis, before, after int, value node) node {
	axis, shape := b.padded(x, axis, before, after)
	return b.Paste(b.Broadcast(value, shape), x, shape, withLength(make([]int, len(shape)), axis, before))
}

func (b builder) padded(x node, axis, before, after int) (_ int, shape []int) {
	axis = b.Axis(x, axis)
	if graph.CheckShape([]int{before}) != nil || graph.CheckShape([]int{after}) != nil {
		b.Refuse("the shape %s cannot be padded by %d and %d", graph.Describe(x.Shape), before, after)
	}
	return axis, withLength(x.Shape, axis, before+x.Shape[axis]+after)
}

// Pad continues x along an axis by a rule. The names are SciPy's:
// [kernels.EdgeReflect] is NumPy's symmetric, [kernels.EdgeMirror] its reflect, and [kernels.EdgeNearest] its edge.
func (x *Array[T]) Pad(axis, before, after int, rule kernels.Edge) *Array[T] {
	return derive[T](at("Pad"), x, func(b builder, x node) node {
		axis, _ := b.padded(x, axis, before, after)
		n := x.Shape[axis]
		switch {
		case rule < kernels.EdgeZero || rule > kernels.EdgeWrap:
			b.Refuse("%d is no rule for an edge", rule)
		case rule == kernels.EdgeZero || before+after == 0:
			return b.padWith(x, axis, before, after, b.Whole(x.Type, 0))
		case n == 0:
			b.Refuse("the shape %s has nothing to repeat along axis %d", graph.Describe(x.Shape), axis)
		case rule == kernels.EdgeNearest || n == 1:
			return b.concat(axis, b.Pick(x, graph.Pick{Axis: axis}, before), x, b.Pick(x, graph.Pick{Axis: axis, Start: n - 1}, after))
		}
		// The other rules repeat with a period. A margin that is shorter than x is a view.
		period, mirror := n, 0
		if rule == kernels.EdgeMirror {
			mirror = 1
		}
		if rule != kernels.EdgeWrap {
			period = 2 * (n - mirror)
		}
		if max(before, after) > n-mirror {
			return b.Take(x, b.periodic(x, axis, before, after, period, mirror), axis)
		}
		beside := x
		if rule != kernels.EdgeWrap {
			beside = b.step(x, axis, -1)
		}
		return b.concat(axis, b.Slice(beside, axis, n-mirror-before, n-mirror), x, b.Slice(beside, axis, mirror, mirror+after))
	})
}

// periodic returns, for each position of a padded axis, that of the element which it repeats.
func (b builder) periodic(x node, axis, before, after, period, mirror int) node {
	n := x.Shape[axis]
	shifted := b.add(b.Iota(before+n+after, axis, len(x.Shape)), constant(b, int64(period-before%period)))
	i := b.Map(graph.Rem, graph.Int64, shifted, constant(b, int64(period)))
	return b.where(b.less(i, constant(b, int64(n))), i, b.sub(constant(b, int64(period-1+mirror)), i))
}
