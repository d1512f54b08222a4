package compute

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
	"github.com/clkit/clkit/internal/errs"
)

// category sorts commands in a profile.
type category string

const (
	categoryNone     category = "" // not recorded
	categoryKernel   category = "kernel"
	categoryTransfer category = "transfer"
)

// Timing is when a command passed each stage, on its device's clock.
type Timing struct{ Queued, Start, End time.Duration }

// Duration returns how long the command ran.
func (t Timing) Duration() time.Duration { return t.End - t.Start }

// Timing returns the device's times for a command that has succeeded, in a
// context made with [WithProfiling].
func (e *Event) Timing() (Timing, error) {
	if e == nil || e.core == nil || e.core.profiler == nil {
		return Timing{}, errNotProfiling
	}
	if !e.poll() {
		return Timing{}, errs.Invalid("%s has not ended; wait for it first", e.name)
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

// Profile is what a context's devices have done.
type Profile struct {
	Kernels []KernelTime // longest total first
	spans   []span
}

type span struct {
	Timing
	name     string
	category category
	bytes    int
	queue    *queue
}

// maxSpans bounds the memory of a trace. The summary goes on counting.
const maxSpans = 1 << 20

type profiler struct {
	mu      sync.Mutex
	kernels map[string]KernelTime
	spans   []span
}

func newProfiler() *profiler { return &profiler{kernels: map[string]KernelTime{}} }

// record notes a command that has just succeeded.
func (p *profiler) record(e *Event) *Timing {
	var err error
	d := e.core.devices[0] // for an event of other code
	if e.queue != nil {
		d = e.queue.device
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
	if e.category != categoryNone && len(p.spans) < maxSpans {
		p.spans = append(p.spans, span{t, e.name, e.category, e.bytes, e.queue})
	}
	if e.category == categoryKernel {
		k, seen := p.kernels[e.name]
		if !seen {
			k = KernelTime{Name: e.name, Min: t.Duration()}
		}
		k.Launches++
		k.Total, k.Min, k.Max = k.Total+t.Duration(), min(k.Min, t.Duration()), max(k.Max, t.Duration())
		p.kernels[e.name] = k
	}
	return &t
}

// Profile returns the commands that have ended since the last call, in a
// context made with [WithProfiling]. It also works after Close.
func (c *Context) Profile() (*Profile, error) {
	if c == nil || c.core == nil {
		return nil, errs.Closed("context")
	}
	p := c.core.profiler
	if p == nil {
		return nil, errNotProfiling
	}
	c.core.queues.poll()
	p.mu.Lock()
	defer p.mu.Unlock()
	profile := &Profile{spans: p.spans}
	for _, k := range p.kernels {
		profile.Kernels = append(profile.Kernels, k)
	}
	slices.SortFunc(profile.Kernels, func(a, b KernelTime) int {
		return cmp.Or(cmp.Compare(b.Total, a.Total), cmp.Compare(a.Name, b.Name))
	})
	p.spans = nil
	clear(p.kernels)
	return profile, nil
}

// String returns the kernels' times as a table.
func (p *Profile) String() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(w, "kernel\tlaunches\ttotal\tmin\tmax")
	for _, k := range p.Kernels {
		_, _ = fmt.Fprintf(w, "%s\t%d\t%v\t%v\t%v\n", k.Name, k.Launches, k.Total, k.Min, k.Max)
	}
	_ = w.Flush()
	return text.String()
}

// traceEvent is one record of the Trace Event format. Times are in microseconds.
type traceEvent struct {
	Name     string   `json:"name"`
	Category category `json:"cat,omitempty"`
	Phase    string   `json:"ph"`
	Start    float64  `json:"ts"`
	Duration float64  `json:"dur"`
	Process  int      `json:"pid"`
	Thread   uint64   `json:"tid"`
	Args     struct {
		Name  string `json:"name,omitempty"`
		Bytes int    `json:"bytes,omitempty"`
	} `json:"args"`
}

// WriteTrace writes the first million commands as JSON that Perfetto and
// chrome://tracing open, with a process for each device and a track for each
// queue. Devices have clocks of their own, so each starts at its first command.
func (p *Profile) WriteTrace(w io.Writer) error {
	starts := map[*device]time.Duration{}
	for _, s := range p.spans {
		if start, seen := starts[s.queue.device]; !seen || s.Start < start {
			starts[s.queue.device] = s.Start
		}
	}
	out := bufio.NewWriter(w) // keeps the first error for Flush
	separator := ""
	write := func(q *queue, e traceEvent) {
		e.Process, e.Thread = q.device.position+1, q.ID()
		_, _ = out.WriteString(separator)
		_ = json.NewEncoder(out).Encode(e)
		separator = ","
	}
	label := func(q *queue, what, name string) {
		e := traceEvent{Name: what, Phase: "M"}
		e.Args.Name = name
		write(q, e)
	}
	_, _ = out.WriteString(`{"traceEvents":[` + "\n")
	labelled := map[*queue]bool{}
	for _, s := range p.spans {
		if !labelled[s.queue] {
			labelled[s.queue] = true
			label(s.queue, "process_name", s.queue.device.String())
			label(s.queue, "thread_name", s.queue.Kind())
		}
		e := traceEvent{
			Name: s.name, Category: s.category, Phase: "X",
			Start: float64(s.Start-starts[s.queue.device]) / 1e3, Duration: float64(s.Duration()) / 1e3,
		}
		e.Args.Bytes = s.bytes
		write(s.queue, e)
	}
	_, _ = out.WriteString("]}\n")
	return out.Flush()
}
