package schedule

import (
	"slices"

	"github.com/clkit/clkit/array/internal/graph"
)

// formulate sets an entry's formula. Where that would be too large for a kernel, it stores operands first.
func (s *scheduler) formulate(i int) {
	e := s.tape.Entries[i]
	if e.Input >= 0 {
		s.formulas[i] = s.load(e.Type, Place{e.Input, e.Layout})
		return
	}
	switch {
	case e.Op == graph.Library:
		s.formulas[i] = s.call(i)
		return
	case e.Op.Reduces():
		s.formulas[i] = s.reduce(i)
		return
	}
	for {
		s.formulas[i] = s.combine(i, e)
		largest, most := -1, 0
		for _, operand := range e.Operands {
			if _, stored := s.placeOf(operand); !stored {
				if words := parameterWords(s.reachable(s.formulas[operand]...)); words >= most {
					largest, most = operand, words
				}
			}
		}
		if largest < 0 || s.fits(s.reachable(s.formulas[i]...), roomForStores(len(e.Shape))) {
			break
		}
		s.place(largest)
	}
	if e.Op == graph.Copy {
		s.store(i, graph.RowMajor(e.Shape))
	}
}

// load reads elements of type t.
func (s *scheduler) load(t graph.Type, from Place) []*Value {
	parts := make([]*Value, 0, 2)
	for _, l := range partLayouts(t, from.Layout) {
		parts = append(parts, s.define(Definition{Op: Load, Type: t.Part(), Layout: l, Index: from.Buffer}))
	}
	return parts
}

// partLayouts returns l, or where the parts of complex numbers lie.
func partLayouts(t graph.Type, l graph.Layout) []graph.Layout {
	if !t.IsComplex() {
		return []graph.Layout{l}
	}
	l.Offset *= 2
	for axis := range l.Strides {
		l.Strides[axis] *= 2
	}
	return []graph.Layout{l, {Offset: l.Offset + 1, Strides: l.Strides}}
}

func (s *scheduler) combine(i int, e graph.Entry) []*Value {
	switch e.Op {
	case graph.Const:
		return slices.Repeat([]*Value{s.define(Definition{Op: graph.Const, Type: e.Type.Part(), Index: i})}, len(partLayouts(e.Type, graph.Layout{})))
	case graph.Iota:
		return []*Value{s.define(Definition{Op: Position, Type: graph.Int64, Layout: along(e.Axis, e.Shape)})}
	case graph.View:
		return s.moved(s.repeated(e.Operands[0], e), func(l graph.Layout) graph.Layout { return l.View(e.Picks, e.Shape) })
	case graph.Reshape:
		return s.reshape(e.Operands[0], e.Shape)
	case graph.Part:
		l := graph.RowMajor(e.Shape)
		l.Offset = e.Corner[0]
		return s.load(e.Type, Place{s.place(e.Operands[0]).Buffer, l})
	case graph.Copy:
		return s.formulas[e.Operands[0]]
	case graph.Paste:
		return s.paste(e)
	case graph.Take:
		return s.take(i, e)
	case graph.Index:
		return []*Value{s.checked(i, e.Operands[0], e.Length)}
	}
	var args [][]*Value
	for _, operand := range e.Operands {
		args = append(args, s.broadcast(operand, e))
	}
	switch e.Op {
	case graph.Real:
		return args[0][:1]
	case graph.Imag:
		return args[0][1:]
	case graph.Complex:
		return []*Value{args[0][0], args[1][0]}
	case graph.Apply:
		return []*Value{s.goFunc(i, slices.Concat(args...))}
	case graph.Where:
		return s.choose(args[0][0], args[1], args[2])
	}
	return []*Value{s.rounded(s.apply(e.Op, e.Type, slices.Concat(args...)...))}
}

func (s *scheduler) goFunc(i int, args []*Value) *Value {
	e := s.tape.Entries[i]
	d := Definition{Op: e.Op, Type: e.Type, Index: i, Func: e.Func}
	copy(d.Args[:], args)
	return s.define(d)
}

// rounded keeps the result of fused work on halves equal to that of separate steps.
func (s *scheduler) rounded(v *Value) *Value {
	if v.Type == graph.Half {
		return s.apply(RoundToHalf, graph.Half, v)
	}
	return v
}

func (s *scheduler) choose(condition *Value, yes, no []*Value) (parts []*Value) {
	for i := range yes {
		parts = append(parts, s.apply(graph.Where, yes[i].Type, condition, yes[i], no[i]))
	}
	return parts
}

// along returns the layout that gives the position along one axis.
func along(axis int, shape []int) (l graph.Layout) {
	if shape[axis] > 1 {
		l.Strides[axis] = 1
	}
	return l
}

func (s *scheduler) broadcast(operand int, to graph.Entry) []*Value {
	formula, added := s.repeated(operand, to), len(to.Shape)-len(s.tape.Entries[operand].Shape)
	if added == 0 {
		return formula
	}
	return s.moved(formula, func(l graph.Layout) graph.Layout { return l.Broadcast(added) })
}

func (s *scheduler) reshape(operand int, shape []int) []*Value {
	from := s.tape.Entries[operand].Shape
	for {
		parts := s.rewrite(s.formulas[operand], func(d Definition) *Value {
			var ok bool
			if d.Layout, ok = d.Layout.Reshape(from, shape); !ok {
				return nil
			}
			return s.define(d)
		})
		if parts != nil {
			return parts
		}
		s.store(operand, graph.RowMajor(from))
	}
}

func (s *scheduler) paste(e graph.Entry) []*Value {
	// Both operands are computed at every position, and an index or a Go function from outside their shapes could give a false fault.
	for _, operand := range e.Operands {
		if slices.ContainsFunc(s.reachable(s.formulas[operand]...), func(v *Value) bool { return v.Op == Check || v.Func != nil }) {
			s.place(operand)
		}
	}
	var inside *Value
	for axis, length := range s.tape.Entries[e.Operands[1]].Shape {
		if length == e.Shape[axis] {
			continue
		}
		l := along(axis, e.Shape)
		l.Offset = -e.Corner[axis]
		if within := s.define(Definition{Op: Within, Type: graph.Bool, Layout: l, Length: length}); inside == nil {
			inside = within
		} else {
			inside = s.apply(graph.And, graph.Bool, inside, within)
		}
	}
	patch := s.moved(s.formulas[e.Operands[1]], func(l graph.Layout) graph.Layout {
		for axis, start := range e.Corner {
			l.Offset -= start * l.Strides[axis]
		}
		return l
	})
	return s.choose(inside, patch, s.formulas[e.Operands[0]])
}

func (s *scheduler) take(i int, e graph.Entry) (parts []*Value) {
	source := e.Operands[0]
	s.place(source)
	index := s.checked(i, e.Operands[1], s.tape.Entries[source].Shape[e.Axis])
	for _, load := range s.formulas[source] {
		d := load.Definition
		d.Args[0], d.Length, d.Layout.Strides[e.Axis] = index, d.Layout.Strides[e.Axis], 0
		parts = append(parts, s.define(d))
	}
	return parts
}

func (s *scheduler) checked(i, indices, length int) *Value {
	return s.define(Definition{Op: Check, Type: graph.Int64, Args: [graph.MaxOperands]*Value{s.formulas[indices][0]}, Index: i, Length: length})
}
