package graph

import (
	"fmt"
	"strings"
)

// MaxRank is the most axes that an array has.
const MaxRank = 8

// An AxisSet has a bit for each axis.
type AxisSet uint8

// Has reports whether the axis is in the set.
func (s AxisSet) Has(axis int) bool { return s>>axis&1 != 0 }

// Elements returns how many elements of a shape lie along these axes.
func (s AxisSet) Elements(shape []int) int {
	count := 1
	for axis, length := range shape {
		if s.Has(axis) {
			count *= length
		}
	}
	return count
}

// Elements returns the product of a shape.
func Elements(shape []int) int {
	n := 1
	for _, length := range shape {
		n *= length
	}
	return n
}

// Describe writes a shape as NumPy does.
func Describe(shape []int) string {
	if len(shape) == 1 {
		return fmt.Sprintf("(%d,)", shape[0])
	}
	return strings.NewReplacer("[", "(", " ", ", ", "]", ")").Replace(fmt.Sprint(shape))
}

// A Layout gives each position in a shape the number Offset + Σ position[axis] · Strides[axis],
// which is usually where its element lies. An axis of length 1 has the stride 0, so that equal layouts compare equal.
type Layout struct {
	Offset  int
	Strides [MaxRank]int
}

// RowMajor returns the layout without gaps in which the last axis changes fastest.
func RowMajor(shape []int) (l Layout) {
	for axis, stride := len(shape)-1, 1; axis >= 0; axis-- {
		if shape[axis] > 1 {
			l.Strides[axis], stride = stride, stride*shape[axis]
		}
	}
	return l
}

// IsRowMajor allows any offset.
func (l Layout) IsRowMajor(shape []int) bool {
	return Elements(shape) == 0 || l.Strides == RowMajor(shape).Strides
}

// Footprint returns how many positions differ along axes that have a stride.
func (l Layout) Footprint(shape []int) int {
	n := 1
	for axis, length := range shape {
		if l.Strides[axis] != 0 {
			n *= length
		}
	}
	return n
}

// Span returns the distance from the first element to just past the last, where no stride is negative.
func (l Layout) Span(shape []int) int {
	span := min(Elements(shape), 1)
	for axis, length := range shape {
		span += (length - 1) * l.Strides[axis] * min(span, 1)
	}
	return span
}

// A Pick makes one axis of a view from positions Start, Start+Step, … along an axis of its operand.
// With a Step of 0 it repeats one. An axis that has no Pick stays at position 0.
type Pick struct{ Axis, Start, Step int }

// View returns the layout of a view that has the given shape.
func (l Layout) View(picks []Pick, shape []int) Layout {
	viewed := Layout{Offset: l.Offset}
	for axis, p := range picks {
		viewed.Offset += p.Start * l.Strides[p.Axis]
		if shape[axis] > 1 {
			viewed.Strides[axis] = p.Step * l.Strides[p.Axis]
		}
	}
	return viewed
}

// Broadcast returns the layout with so many more axes before its own.
func (l Layout) Broadcast(added int) Layout {
	wider := Layout{Offset: l.Offset}
	copy(wider.Strides[added:], l.Strides[:])
	return wider
}

// Reshape returns the layout that has the same elements in row-major order under another shape, if there is one. Neither shape is empty.
func (l Layout) Reshape(from, to []int) (_ Layout, ok bool) {
	reshaped, old := Layout{Offset: l.Offset}, len(from)-1
	// A run is evenly spaced elements of the old axes that the new ones have not used up.
	run, stride := 1, 0
	for axis := len(to) - 1; axis >= 0; axis-- {
		for ; run%to[axis] != 0; old-- {
			if run == 1 {
				stride = l.Strides[old]
			} else if from[old] > 1 && l.Strides[old] != run*stride {
				return Layout{}, false
			}
			run *= from[old]
		}
		if to[axis] > 1 {
			reshaped.Strides[axis], run, stride = stride, run/to[axis], stride*to[axis]
		}
	}
	return reshaped, true
}

// Matrices describes the last two axes as matrices that lie evenly, which package kernels takes. A step of 0 means one matrix for all.
func (l Layout) Matrices(shape []int) (transposed bool, stride, step int, ok bool) {
	last := len(shape) - 1
	rows, cols := shape[last-1], shape[last]
	if Elements(shape) == 0 {
		return false, 0, 0, true
	}
	flat, ok := l.Reshape(shape, []int{Elements(shape[:last-1]), rows, cols})
	step, down, across := flat.Strides[0], flat.Strides[1], flat.Strides[2]
	if (across == 1 || cols == 1) && (down >= cols || rows == 1) {
		return false, down, step, ok && step >= 0
	}
	return true, across, step, ok && step >= 0 && (down == 1 || rows == 1) && (across >= rows || cols == 1)
}
