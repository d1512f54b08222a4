package stream

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
	"github.com/clkit/clkit/internal/errs"
)

// Category sorts commands in a profile.
type Category string

// The categories.
const (
	Unrecorded Category = ""
	Kernel     Category = "kernel"
	Transfer   Category = "transfer"
)

// Timing is when a command passed each stage, on its device's clock.
type Timing struct{ Queued, Start, End time.Duration }

// Timing returns the times of a command that has succeeded.
func (e *Event) Timing() (Timing, error) {
	if e == nil || e.set == nil || e.set.profiler == nil {
		return Timing{}, errNotProfiling
	}
	if !e.poll() {
		return Timing{}, errs.Invalid("%s has not ended; wait for it first", e.name)
	}
	if e.verifier != nil {
		return e.verifier.subject.Timing()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.timing == nil {
		return Timing{}, cmp.Or(e.err, errs.Invalid("the driver gave no times for %s", e.name))
	}
	return *e.timing, nil
}

var errNotProfiling = errs.Invalid("profiling is off; make the context with WithProfiling")

// KernelTime sums up the launches of the kernels with one name.
type KernelTime struct {
	Name            string
	Launches        int
	Total, Min, Max time.Duration
}

// maxSpans bounds the memory of a trace. The summary goes on counting.
const maxSpans = 1 << 20

// A profiler collects the times of commands as they end.
type profiler struct {
	mu      sync.Mutex
	kernels map[string]KernelTime
	trace   Trace
}

// record notes a command that has just succeeded.
func (p *profiler) record(e *Event) *Timing {
	var err error
	d := e.set.Devices[0] // for an event of other code
	if e.queue != nil {
		d = e.queue.Device
	}
	at := func(stage uint32) time.Duration {
		return driver.EventTime(d.Platform().Name(), d.Name(), cl.Gather[int64](e.handle.ProfilingInfo(stage), &err))
	}
	t := Timing{at(cl.ProfilingQueued), at(cl.ProfilingStart), at(cl.ProfilingEnd)}
	if err != nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if e.category != Unrecorded && len(p.trace) < maxSpans {
		p.trace = append(p.trace, span{t, e.name, e.category, e.bytes, e.queue})
	}
	if e.category == Kernel {
		took := t.End - t.Start
		k, seen := p.kernels[e.name]
		if !seen {
			k = KernelTime{Name: e.name, Min: took}
		}
		k.Launches++
		k.Total, k.Min, k.Max = k.Total+took, min(k.Min, took), max(k.Max, took)
		p.kernels[e.name] = k
	}
	return &t
}

// Profile returns the commands that have ended since the last call: the kernels,
// with the longest total first, and a trace of all.
func (s *Set) Profile() ([]KernelTime, Trace, error) {
	p := s.profiler
	if p == nil {
		return nil, nil, errNotProfiling
	}
	s.Poll()
	p.mu.Lock()
	defer p.mu.Unlock()
	kernels, trace := p.kernels, p.trace
	p.kernels, p.trace = map[string]KernelTime{}, nil
	return slices.SortedFunc(maps.Values(kernels), func(a, b KernelTime) int {
		return cmp.Or(cmp.Compare(b.Total, a.Total), cmp.Compare(a.Name, b.Name))
	}), trace, nil
}
