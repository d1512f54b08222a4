package schedule

import (
	"slices"

	"github.com/clkit/clkit/array/internal/graph"
)

const (
	// maxCandidates is how many of the latest steps a job tries to join, besides the one that it follows.
	maxCandidates = 8
	// shortRow is the most elements that a kernel goes over again where they lie apart, so that each takes a cache line.
	shortRow = 256
)

// A merger adds one job after another to the steps.
type merger struct {
	*scheduler
	steps  []*Step
	writer []int // by buffer: the last step that wrote it, or -1
	// readers counts, by buffer, the results and jobs that read it, apart from those that have joined its writer.
	readers []int
	// stored has, by step, every store of its jobs. Its kernel lists only those that have readers.
	stored [][]Store
}

// merge returns the steps that do the jobs.
func (s *scheduler) merge(results []Place) []*Step {
	m := &merger{scheduler: s, writer: slices.Repeat([]int{-1}, len(s.buffers)), readers: make([]int, len(s.buffers))}
	for _, result := range results {
		m.readers[result.Buffer]++
	}
	for _, j := range s.jobs {
		for _, b := range j.Reads() {
			m.readers[b]++
		}
	}
	for _, j := range s.jobs {
		step := m.add(j)
		for _, b := range j.Writes() {
			m.writer[b] = step
		}
	}
	return m.steps
}

// add puts a job in the earliest step that it gains from, which is none before its operands are ready.
func (m *merger) add(j *job) (step int) {
	if j.Kernel == nil || graph.Elements(j.Kernel.Shape) == 0 {
		m.steps, m.stored = append(m.steps, j), append(m.stored, nil)
		return len(m.steps) - 1
	}
	ready := -1
	for _, b := range j.Reads() {
		ready = max(ready, m.writer[b])
	}
	if ready >= 0 && m.join(ready, j) {
		return ready
	}
	for step := max(ready+1, len(m.steps)-maxCandidates); step < len(m.steps); step++ {
		if m.join(step, j) {
			return step
		}
	}
	k := &Kernel{Shape: slices.DeleteFunc(slices.Clone(j.Kernel.Shape), func(length int) bool { return length == 1 })}
	m.steps, m.stored = append(m.steps, &Step{Kernel: k}), append(m.stored, nil)
	m.join(len(m.steps)-1, j)
	return len(m.steps) - 1
}

// join adds a job to a step's kernel, if it can and they share a value. Any job joins an empty kernel.
func (m *merger) join(step int, j *job) bool {
	k := m.steps[step].Kernel
	if k == nil {
		return false
	}
	axes, reduced, perRow, ok := embed(j.Kernel, k)
	if !ok {
		return false
	}
	stores, ok := m.embedStores(step, j, axes)
	if !ok {
		return false
	}

	merged := &Kernel{Shape: k.Shape, Reduced: reduced}
	absorbed := slices.DeleteFunc(j.Reads(), func(b int) bool { return m.writer[b] != step })
	words := len(k.Shape)
	for _, store := range slices.Concat(m.stored[step], stores) {
		if readers := m.readers[store.Buffer]; readers > 1 || readers == 1 && !slices.Contains(absorbed, store.Buffer) || slices.Contains(stores, store) {
			merged.Stores, words = append(merged.Stores, store), words+2+layoutWords(store.Layout)
		}
	}
	merged.Values = m.reachable(valuesOf(merged.Stores)...)
	if len(k.Stores) > 0 {
		own := m.reachable(valuesOf(stores)...)
		shares := len(absorbed) > 0 || slices.ContainsFunc(own, func(v *Value) bool {
			return v.Op == Load && v.Layout.Footprint(k.Shape) > 1 && slices.Contains(k.Values, v)
		})
		// The job has no reduction of its own unless it is one, so any further pass is for the step's.
		again := !perRow && slices.ContainsFunc(stores, func(s Store) bool { return s.Value.Pass > min(int(j.Kernel.Reduced), 1) })
		if !shares || !m.fits(merged.Values, words) || again && !m.rowsFit(merged) {
			return false
		}
	}
	for _, b := range absorbed {
		m.readers[b]--
	}
	m.steps[step].Kernel, m.steps[step].Entry, m.stored[step] = merged, j.Entry, append(m.stored[step], stores...)
	return true
}

func valuesOf(stores []Store) (values []*Value) {
	for _, store := range stores {
		values = append(values, store.Value)
	}
	return values
}

// embed finds for each axis of a job the kernel's, or -1 if it has length 1. The job
// has the kernel's whole shape, or one element for each row. It also returns what both then reduce.
func embed(j, k *Kernel) (axes []int, reduced graph.AxisSet, perRow, ok bool) {
	for _, skipped := range []graph.AxisSet{0, k.Reduced} {
		var shape, from []int
		for axis, length := range k.Shape {
			if !skipped.Has(axis) {
				shape, from = append(shape, length), append(from, axis)
			}
		}
		axes, reduced, ok = nil, 0, true
		for axis, length := range j.Shape {
			switch {
			case length == 1:
				axes = append(axes, -1)
			case len(shape) > 0 && shape[0] == length:
				if j.Reduced.Has(axis) {
					reduced |= 1 << from[0]
				}
				axes, shape, from = append(axes, from[0]), shape[1:], from[1:]
			default:
				ok = false
			}
		}
		if ok && len(shape) == 0 {
			return axes, reduced | k.Reduced, skipped != 0, reduced == 0 || k.Reduced == 0 || reduced == k.Reduced
		}
	}
	return nil, 0, false, false
}

// embedStores moves a job to a step's axes, and has it take from the step the values that it would
// read from the step's buffers. That fails if it reads them at other positions than they are computed at.
func (m *merger) embedStores(step int, j *job, axes []int) (stores []Store, ok bool) {
	move := func(l graph.Layout) graph.Layout {
		moved := graph.Layout{Offset: l.Offset}
		for axis, to := range axes {
			if to >= 0 {
				moved.Strides[to] = l.Strides[axis]
			}
		}
		return moved
	}
	values := m.rewrite(valuesOf(j.Kernel.Stores), func(d Definition) *Value {
		if d.Layout = move(d.Layout); d.Op != Load || m.writer[d.Index] != step {
			return m.define(d)
		}
		for _, store := range m.stored[step] {
			if store.Place == (Place{d.Index, d.Layout}) && d.Args[0] == nil {
				return store.Value
			}
		}
		return nil
	})
	for i, v := range values {
		to := j.Kernel.Stores[i]
		stores = append(stores, Store{Place{to.Buffer, move(to.Layout)}, v})
	}
	return stores, values != nil
}

// rowsFit reports whether a kernel's rows stay on the chip from one pass to the next.
func (m *merger) rowsFit(k *Kernel) bool {
	return RowsFit(k.Shape, MainLayout(k.Values, k.Shape), k.Reduced, m.limits.Row)
}

// RowsFit reports whether a layout's rows stay on a chip that holds so many neighbouring elements.
func RowsFit(shape []int, l graph.Layout, reduced graph.AxisSet, most int) bool {
	length, order := reduced.Elements(shape), AxisOrder(l, shape)
	return length <= shortRow || length <= most && reduced.Has(order[len(order)-1])
}
