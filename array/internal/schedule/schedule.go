// Package schedule turns a tape into a few kernels and calls.
//
// First each entry becomes a formula over buffers (formula.go). A view only changes the layouts by
// which a formula reads them, so element-wise work and views fuse by themselves. An entry that
// must be in memory, or that is cheaper so, becomes a job (job.go). Then jobs over one shape are merged
// into kernels (merge.go), which drops every buffer that only its own kernel reads.
package schedule

import (
	"slices"

	"github.com/clkit/clkit/array/internal/graph"
)

// A Plan computes a tape, or any other with the same key.
type Plan struct {
	// Buffers starts with the tape's inputs.
	Buffers []Buffer
	Steps   []*Step
	// Results has a place for each of the tape's.
	Results []Place
}

// A Buffer is an input, or memory that a step fills.
type Buffer struct {
	Type graph.Type
	Size int // in bytes; 0 for an input
}

// A Place is where an entry's elements are. In an input, its layout counts from the base.
type Place struct {
	Buffer int
	Layout graph.Layout
}

// A Step is a kernel, or else its entry's call.
type Step struct {
	Entry  int // the last that it computes
	Kernel *Kernel
	// Operands and Result are those of a call.
	Operands []Place
	Result   int
	// Makes lists the buffers that are first used here, and Frees those that nothing needs afterwards.
	Makes, Frees []int
}

// A Kernel stores values for the positions of a shape, which has no axis of length 1. A row is
// the positions that differ only along the reduced axes, and a reduction combines each row.
type Kernel struct {
	Shape   []int
	Reduced graph.AxisSet
	Stores  []Store
	// Values has all that the stores need, each after its arguments.
	Values []*Value
}

// A Store puts a value in a buffer: once for each row, if its layout has no stride along the reduced axes.
type Store struct {
	Place
	Value *Value
}

type scheduler struct {
	values
	tape     *graph.Tape
	limits   Limits
	buffers  []Buffer
	formulas [][]*Value // by entry: one value, or the two parts of a complex number
	jobs     []*job
}

// Limits bound a kernel.
type Limits struct {
	Row    int // the elements, side by side, of a row that it goes over again
	Values int // unless one operation needs more
}

// New plans a tape.
func New(t *graph.Tape, limits Limits) *Plan {
	s := &scheduler{values: values{known: map[Definition]*Value{}}, tape: t, limits: limits, formulas: make([][]*Value, len(t.Entries))}
	for _, in := range t.Inputs {
		s.buffers = append(s.buffers, Buffer{Type: in.Type})
	}
	users := make([]int, len(t.Entries))
	for _, e := range t.Entries {
		for i, operand := range e.Operands {
			if !slices.Contains(e.Operands[:i], operand) {
				users[operand]++
			}
		}
	}
	for i := range t.Entries {
		if s.formulate(i); slices.Contains(t.Results, i) || s.isWorthStoring(i, users[i]) {
			s.place(i)
		}
	}
	p := new(Plan)
	for _, i := range t.Results {
		place := s.place(i)
		if place.Buffer < len(t.Inputs) && t.Inputs[place.Buffer].Borrowed {
			place = s.store(i, graph.RowMajor(t.Entries[i].Shape))
		}
		p.Results = append(p.Results, place)
	}
	p.Steps, p.Buffers = s.merge(p.Results), s.buffers
	p.findLifetimes(len(t.Inputs))
	return p
}

// Reads lists the buffers that a step reads.
func (s *Step) Reads() (buffers []int) {
	for _, operand := range s.Operands {
		buffers = append(buffers, operand.Buffer)
	}
	if s.Kernel != nil {
		buffers = loadedBy(s.Kernel.Values)
	}
	return buffers
}

// Writes lists the buffers that a step writes.
func (s *Step) Writes() (buffers []int) {
	if s.Kernel == nil {
		return []int{s.Result}
	}
	for _, store := range s.Kernel.Stores {
		buffers = appendNew(buffers, store.Buffer)
	}
	return buffers
}

func loadedBy(values []*Value) (buffers []int) {
	for _, v := range values {
		if v.Op == Load {
			buffers = appendNew(buffers, v.Index)
		}
	}
	return buffers
}

func appendNew(list []int, x int) []int {
	if slices.Contains(list, x) {
		return list
	}
	return append(list, x)
}

func (p *Plan) findLifetimes(inputs int) {
	last := make([]*Step, len(p.Buffers))
	for _, step := range p.Steps {
		for _, b := range step.Writes() {
			if last[b] == nil {
				step.Makes = append(step.Makes, b)
			}
			last[b] = step
		}
		for _, b := range step.Reads() {
			last[b] = step
		}
	}
	for _, result := range p.Results {
		last[result.Buffer] = nil
	}
	for b, step := range last {
		if step != nil && b >= inputs {
			step.Frees = append(step.Frees, b)
		}
	}
}
