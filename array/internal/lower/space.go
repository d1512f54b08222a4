package lower

import (
	"math"
	"slices"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/array/internal/schedule"
	"github.com/clkit/clkit/internal/algo"
)

// A dimension is one or more of a kernel's axes that every layout steps through as one.
type dimension struct {
	axis, length int // the fastest of them, or -1 for none
	reduced      bool
}

func (d dimension) stride(l graph.Layout) int {
	if d.axis < 0 {
		return 0
	}
	return l.Strides[d.axis]
}

// A space is a kernel's positions. Neighbouring lanes, of a vector or of a work-group, go along one
// dimension. If that is reduced they share a row, and else they have a row each.
type space struct {
	*schedule.Kernel
	lanes int // in a vector
	lane  dimension
	// outer has the other dimensions that are kept and inner those that are reduced, the fastest last.
	outer, inner []dimension
	rows, lines  int // their products
	// transposes is set if a load goes against the grain of the lanes, and with that of the last outer dimension.
	transposes bool
	passes     int
	varies     map[*schedule.Value]variation
}

// A variation says which loops a value belongs in.
type variation struct{ alongLanes, withinRow bool }

func newSpace(d Device, k *schedule.Kernel) *space {
	s := &space{Kernel: k, lanes: 1, varies: map[*schedule.Value]variation{}}
	var layouts []graph.Layout
	widest := 4
	for _, v := range k.Values {
		if s.passes = max(s.passes, v.Pass); v.HasLayout() {
			layouts = append(layouts, v.Layout)
		}
		if v.Pass == 0 && v.Op != graph.Const {
			widest = max(widest, v.Type.Size())
		}
	}
	if d.onCPU {
		s.lanes = max(min(d.Features.VectorBytes/widest, 16), 4) // comparisons of wider vectors are several times slower
	}
	for _, store := range k.Stores {
		layouts = append(layouts, store.Layout)
	}
	main := k.Stores[0].Layout
	if k.Reduced != 0 {
		main = schedule.MainLayout(k.Values, k.Shape)
	}
	dimensions := coalesce(k, schedule.AxisOrder(main, k.Shape), layouts)

	best, least := 0, math.Inf(1)
	for i, dim := range dimensions {
		if cost := s.costAlong(d, dim); cost <= least {
			best, least = i, cost
		}
	}
	s.lane, s.rows, s.lines = dimensions[best], 1, 1
	for _, dim := range slices.Delete(dimensions, best, best+1) {
		if dim.reduced {
			s.inner, s.lines = append(s.inner, dim), s.lines*dim.length
		} else {
			s.outer, s.rows = append(s.outer, dim), s.rows*dim.length
		}
	}
	s.findTransposes(layouts)
	for _, v := range k.Values {
		s.varies[v] = s.variationOf(v)
	}
	return s
}

// coalesce lists the dimensions, of which there is at least one.
func coalesce(k *schedule.Kernel, order []int, layouts []graph.Layout) (list []dimension) {
	for _, axis := range order {
		next := dimension{axis, k.Shape[axis], k.Reduced.Has(axis)}
		if last := len(list) - 1; last >= 0 && list[last].reduced == next.reduced &&
			!slices.ContainsFunc(layouts, func(l graph.Layout) bool { return list[last].stride(l) != next.length*next.stride(l) }) {
			next.length *= list[last].length
			list = list[:last]
		}
		list = append(list, next)
	}
	if list == nil {
		return []dimension{{axis: -1, length: 1}}
	}
	return list
}

// costAlong estimates the cycles for an element if the lanes go along a dimension.
func (s *space) costAlong(d Device, dim dimension) float64 {
	lanes, combining, looping := 8, 8.0, 0.0 // a GPU reads 32 bytes at once
	if d.onCPU {
		lanes, combining, looping = s.lanes, 10, 4
	}
	access := func(l graph.Layout) float64 {
		switch stride := max(dim.stride(l), -dim.stride(l)); {
		case s.Reduced != 0 && !s.spansRow(l): // once for each row
			return 0
		case stride <= 1:
			return 1
		case stride < 2*lanes:
			return float64(lanes) / 2
		}
		return float64(lanes)
	}
	vector, row := 0.0, 0.0
	for _, v := range s.Values {
		switch {
		case v.Op == schedule.Load:
			vector += access(v.Layout) * float64(max(s.passes, 1))
		case v.Op.Reduces():
			vector, row = vector+1, row+combining
		default:
			vector += float64(v.Cost()) / 2
		}
	}
	for _, store := range s.Stores {
		vector += 1.5 * access(store.Layout)
	}
	cost := (vector*float64(algo.CeilDiv(dim.length, lanes)) + looping) / float64(dim.length)
	if dim.reduced {
		for axis, length := range s.Shape {
			if s.Reduced.Has(axis) {
				row /= float64(length)
			}
		}
		cost += row
	}
	return cost
}

// spansRow reports whether a layout differs within a row.
func (s *space) spansRow(l graph.Layout) bool {
	for axis, stride := range l.Strides {
		if stride != 0 && s.Reduced.Has(axis) {
			return true
		}
	}
	return false
}

// findTransposes makes neighbouring rows share the cache lines of which one row uses little.
func (s *space) findTransposes(layouts []graph.Layout) {
	for _, l := range layouts {
		i := slices.IndexFunc(s.outer, func(dim dimension) bool { return dim.stride(l) == 1 })
		if stride := s.lane.stride(l); i >= 0 && max(stride, -stride) >= 8 && s.Reduced == 0 {
			dim := s.outer[i]
			s.outer, s.transposes = append(slices.Delete(s.outer, i, i+1), dim), true
			return
		}
	}
}

// suitsQuads reports whether every access that differs from lane to lane can be of four aligned neighbours.
func (s *space) suitsQuads() bool {
	suits := func(l graph.Layout) bool {
		starts := l.Offset
		for _, dim := range slices.Concat(s.outer, s.inner) {
			starts |= dim.stride(l)
		}
		return s.lane.stride(l) == 0 || s.lane.stride(l) == 1 && starts%4 == 0
	}
	return !slices.ContainsFunc(s.Stores, func(store schedule.Store) bool { return !suits(store.Layout) }) &&
		!slices.ContainsFunc(s.Values, func(v *schedule.Value) bool {
			return v.Op == schedule.Within || v.Op == schedule.Load && s.varies[v].alongLanes && (v.Args[0] != nil || !suits(v.Layout))
		})
}

func (s *space) variationOf(v *schedule.Value) (of variation) {
	if v.Op.Reduces() {
		return variation{alongLanes: !s.lane.reduced}
	}
	of = variation{s.lane.stride(v.Layout) != 0, s.spansRow(v.Layout)}
	for _, arg := range v.Arguments() {
		of = variation{of.alongLanes || s.varies[arg].alongLanes, of.withinRow || s.varies[arg].withinRow}
	}
	return of
}

// canSplit reports whether a row is done with once it has been reduced, so that its parts can be done apart.
func (s *space) canSplit() bool {
	return s.passes == 1 && !slices.ContainsFunc(s.Stores, func(store schedule.Store) bool { return store.Value.Pass > 0 && s.spansRow(store.Layout) })
}
