package graph

import "slices"

// Axis checks an axis of x, which counts from the end if it is negative.
func (b *Builder) Axis(x *Node, axis int) int {
	if rank := len(x.Shape); axis < -rank || axis >= rank {
		b.Refuse("the shape %s has no axis %d", Describe(x.Shape), axis)
	} else if axis < 0 {
		return axis + rank
	}
	return axis
}

// Axes checks a list of distinct axes. An empty one means all.
func (b *Builder) Axes(x *Node, axes []int) (set AxisSet) {
	if len(axes) == 0 {
		return 1<<len(x.Shape) - 1
	}
	for _, given := range axes {
		axis := b.Axis(x, given)
		if set.Has(axis) {
			b.Refuse("axis %d of the shape %s is given twice", axis, Describe(x.Shape))
		}
		set |= 1 << axis
	}
	return set
}

// view gives a stored node's view its memory at once.
func (b *Builder) view(x *Node, picks []Pick, shape []int) *Node {
	b.Check(CheckShape(shape))
	if x.memory != nil && Elements(shape) > 0 {
		return b.add(&Node{Op: Input, Type: x.Type, Shape: shape, memory: x.memory, layout: x.layout.View(picks, shape)})
	}
	return b.add(&Node{Op: View, Type: x.Type, Shape: shape, Picks: picks}, x)
}

// LikelyLayout returns a stored node's layout. A pending one is taken to be row-major.
func (b *Builder) LikelyLayout(x *Node) Layout {
	if x.memory != nil {
		return x.layout
	}
	return RowMajor(x.Shape)
}

// Pick returns count positions along one axis, which the caller has checked.
func (b *Builder) Pick(x *Node, along Pick, count int) *Node {
	picks, shape := make([]Pick, len(x.Shape)), slices.Clone(x.Shape)
	for axis := range picks {
		picks[axis] = Pick{axis, 0, 1}
	}
	picks[along.Axis], shape[along.Axis] = along, count
	return b.view(x, picks, shape)
}

// Slice returns the positions from lo up to hi along an axis, which the caller has checked.
func (b *Builder) Slice(x *Node, axis, lo, hi int) *Node {
	return b.Pick(x, Pick{axis, lo, 1}, hi-lo)
}

// Permute returns x with its axes in an order that the caller has checked.
func (b *Builder) Permute(x *Node, order []int) *Node {
	if slices.IsSorted(order) {
		return x
	}
	picks, shape := make([]Pick, len(order)), make([]int, len(order))
	for i, axis := range order {
		picks[i], shape[i] = Pick{axis, 0, 1}, x.Shape[axis]
	}
	return b.view(x, picks, shape)
}

// Broadcast repeats x to fill a shape.
func (b *Builder) Broadcast(x *Node, shape []int) *Node {
	if slices.Equal(x.Shape, shape) {
		return x
	}
	if !slices.Equal(b.CommonShape(x.Shape, shape), shape) {
		b.Refuse("the shape %s does not broadcast to %s", Describe(x.Shape), Describe(shape))
	}
	picks := make([]Pick, len(shape))
	for axis := range x.Shape {
		picks[len(shape)-len(x.Shape)+axis] = Pick{axis, 0, 1}
	}
	return b.view(x, picks, shape)
}

// Reshape takes a shape with as many elements.
func (b *Builder) Reshape(x *Node, shape []int) *Node {
	if slices.Equal(x.Shape, shape) {
		return x
	}
	b.Check(CheckShape(shape))
	if x.memory != nil && x.Len() > 0 {
		if l, ok := x.layout.Reshape(x.Shape, shape); ok {
			return b.add(&Node{Op: Input, Type: x.Type, Shape: shape, memory: x.memory, layout: l})
		}
	}
	return b.add(&Node{Op: Reshape, Type: x.Type, Shape: shape}, x)
}
