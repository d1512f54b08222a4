package engine

import (
	"hash/maphash"
	"sync"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/array/internal/lower"
	"github.com/clkit/clkit/array/internal/schedule"
)

const (
	// maxEntries bounds the tapes whose plans are kept, at a few kilobytes each. A plan is quick to make again, since its programs stay.
	maxEntries = 1 << 14
	// usualValues in a kernel keep its compile short.
	usualValues = 200
	// A loop whose steps keep differing would compile for ever. After so many
	// cuts with new programs it gets kernels of fewValues, of which there are few.
	maxNovelCuts = 6
	fewValues    = 7
)

// A planner makes plans, and keeps the latest.
type planner struct {
	Device lower.Device

	mu        sync.Mutex
	plans     map[planKey]*plan
	entries   int             // of those plans' tapes
	programs  map[uint64]bool // the hashes of all that any plan has had
	novelCuts int             // since the user last asked for a value
}

type planKey struct {
	tape   string
	values int
}

// A plan has the code of its kernels, by step. A kernel with no positions has none.
type plan struct {
	*schedule.Plan
	kernels []*lower.Kernel
}

func (p *planner) planFor(t *graph.Tape) *plan {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.novelCuts = 0; len(p.programs) > maxEntries {
		clear(p.programs)
	}
	return p.find(t, usualValues)
}

// planForCut is planFor for a part of a loop that has not asked for a value.
func (p *planner) planForCut(t *graph.Tape) *plan {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.novelCuts >= maxNovelCuts {
		return p.find(t, fewValues)
	}
	known := len(p.programs)
	found := p.find(t, usualValues)
	if len(p.programs) > known {
		p.novelCuts++
	}
	return found
}

var seed = maphash.MakeSeed()

func (p *planner) find(t *graph.Tape, values int) *plan {
	if found := p.plans[planKey{string(t.Key), values}]; found != nil {
		return found
	}
	made := &plan{Plan: schedule.New(t, schedule.Limits{Row: p.Device.LongRow(), Values: values})}
	made.kernels = make([]*lower.Kernel, len(made.Steps))
	for i, step := range made.Steps {
		if step.Kernel != nil && graph.Elements(step.Kernel.Shape) > 0 {
			made.kernels[i] = lower.New(p.Device, step.Kernel)
			p.programs[maphash.String(seed, made.kernels[i].Program.Prelude)] = true
		}
	}
	if p.entries += len(t.Entries); p.entries > maxEntries {
		clear(p.plans)
		p.entries = len(t.Entries)
	}
	p.plans[planKey{string(t.Key), values}] = made
	return made
}
