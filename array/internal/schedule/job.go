package schedule

import (
	"cmp"
	"math"
	"slices"

	"github.com/clkit/clkit/array/internal/graph"
)

// A job fills one buffer. It is a kernel that may yet be merged with others, and whose shape may have axes of length 1, or it is a call.
type job = Step

// placeOf returns where an entry's elements are, if its formula does nothing but read them.
func (s *scheduler) placeOf(i int) (_ Place, ok bool) {
	t, first := s.tape.Entries[i].Type, s.formulas[i][0]
	p := Place{first.Index, first.Layout}
	if first.Op != Load || t.IsComplex() && s.buffers[p.Buffer].Type != t {
		return Place{}, false
	}
	if t.IsComplex() {
		p.Layout.Offset /= 2
		for axis := range p.Layout.Strides {
			p.Layout.Strides[axis] /= 2
		}
	}
	return p, slices.Equal(s.formulas[i], s.load(t, p))
}

// place has an entry stored, unless it is, and returns where.
func (s *scheduler) place(i int) Place {
	if p, ok := s.placeOf(i); ok {
		return p
	}
	shape := s.tape.Entries[i].Shape
	return s.store(i, following(s.reachable(s.formulas[i]...), shape, 0))
}

// store adds a job that puts an entry in a new buffer, from which its formula then reads it.
func (s *scheduler) store(i int, l graph.Layout) Place {
	e := s.tape.Entries[i]
	p := Place{s.addKernel(i, e.Shape, 0, s.formulas[i], l), l}
	s.formulas[i] = s.load(e.Type, p)
	return p
}

func (s *scheduler) newBuffer(e graph.Entry) int {
	s.buffers = append(s.buffers, Buffer{e.Type, e.Size()})
	return len(s.buffers) - 1
}

func (s *scheduler) addKernel(i int, shape []int, reduced graph.AxisSet, parts []*Value, l graph.Layout) (buffer int) {
	e := s.tape.Entries[i]
	k, buffer := &Kernel{Shape: shape, Reduced: reduced, Values: s.reachable(parts...)}, s.newBuffer(e)
	for part, l := range partLayouts(e.Type, l) {
		k.Stores = append(k.Stores, Store{Place{buffer, l}, parts[part]})
	}
	s.jobs = append(s.jobs, &job{Entry: i, Kernel: k})
	return buffer
}

// MainLayout returns that of the load which reads most, and of several the first that is row-major.
func MainLayout(values []*Value, shape []int) (main graph.Layout) {
	for _, v := range values {
		if v.Op != Load {
			continue
		}
		if more := cmp.Compare(v.Layout.Footprint(shape), main.Footprint(shape)); more > 0 || more == 0 && slices.IsSorted(AxisOrder(v.Layout, shape)) {
			main = v.Layout
		}
	}
	return main
}

// AxisOrder lists the axes longer than 1, from the greatest stride to the least.
func AxisOrder(l graph.Layout, shape []int) (order []int) {
	for axis, length := range shape {
		if length > 1 {
			order = append(order, axis)
		}
	}
	size := func(axis int) int { return cmp.Or(max(l.Strides[axis], -l.Strides[axis]), math.MaxInt) }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(size(b), size(a)) })
	return order
}

// following returns a layout without gaps for the axes that are not reduced. They
// keep the order that they have in memory, so that work on a transpose runs at full speed.
func following(values []*Value, shape []int, reduced graph.AxisSet) (l graph.Layout) {
	main, stride := MainLayout(values, shape), 1
	if main.Footprint(shape) < graph.Elements(shape) {
		main = graph.RowMajor(shape)
	}
	for _, axis := range slices.Backward(AxisOrder(main, shape)) {
		if !reduced.Has(axis) {
			l.Strides[axis], stride = stride, stride*shape[axis]
		}
	}
	return l
}

// reduce adds a reduction's job, and returns the formula that reads its result.
func (s *scheduler) reduce(i int) []*Value {
	e := s.tape.Entries[i]
	operand := s.tape.Entries[e.Operands[0]]
	shape, body, t := operand.Shape, s.formulas[e.Operands[0]], operand.Type.Part()
	var parts []*Value
	switch {
	case e.Op == graph.ArgMin || e.Op == graph.ArgMax:
		row := slices.Clone(shape)
		for axis := range row {
			if !e.Reduced.Has(axis) {
				row[axis] = 1
			}
		}
		position := Definition{Op: Position, Type: graph.Int32, Layout: graph.RowMajor(row)}
		if graph.Elements(row) >= math.MaxInt32 {
			position.Type = graph.Int64
		}
		found := s.apply(Second, position.Type, s.apply(e.Op, t, body[0], s.define(position)))
		parts = []*Value{s.apply(graph.Convert, graph.Int64, found)}
	case e.Op == graph.Fold:
		parts = []*Value{s.goFunc(i, body)}
	case e.Op == graph.Deviations: // its totals have three parts
		parts = []*Value{s.apply(e.Op, t, body[0], body[0], body[0])}
	case e.Op == graph.Prod && e.Type.IsComplex():
		product := s.apply(e.Op, t, body...)
		parts = []*Value{product, s.apply(Second, t, product)}
	default:
		for _, part := range body {
			parts = append(parts, s.rounded(s.apply(e.Op, t, part)))
		}
	}
	l := following(s.reachable(body...), shape, e.Reduced)
	result := Place{Buffer: s.addKernel(i, shape, e.Reduced, parts, l)}
	kept := result.Layout.Strides[:0]
	for axis := range shape {
		if !e.Reduced.Has(axis) {
			kept = append(kept, l.Strides[axis])
		}
	}
	return s.load(e.Type, result)
}

// call adds a call's job, and returns the formula that reads its result.
func (s *scheduler) call(i int) []*Value {
	e := s.tape.Entries[i]
	j := &job{Entry: i}
	for n, operand := range e.Operands {
		shape := s.tape.Entries[operand].Shape
		suits := func(l graph.Layout) bool {
			if e.Call.Matrices {
				_, _, _, ok := l.Matrices(shape)
				return ok
			}
			return l.IsRowMajor(shape)
		}
		p, stored := s.placeOf(operand)
		l := following(s.reachable(s.formulas[operand]...), shape, 0)
		switch rowMajor := graph.RowMajor(shape); {
		case n == 0 && e.Call.InPlace:
			p = Place{s.addKernel(operand, shape, 0, s.formulas[operand], rowMajor), rowMajor}
		case stored && suits(p.Layout):
		case suits(l):
			p = s.store(operand, l)
		default:
			p = s.store(operand, rowMajor)
		}
		j.Operands = append(j.Operands, p)
	}
	if e.Call.InPlace {
		j.Result = j.Operands[0].Buffer
	} else {
		j.Result = s.newBuffer(e)
	}
	s.jobs = append(s.jobs, j)
	return s.load(e.Type, Place{j.Result, graph.RowMajor(e.Shape)})
}
