package compute

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/stream"
)

// Timing is when a command passed each stage, on its device's clock.
type Timing struct{ Queued, Start, End time.Duration }

// Duration returns how long the command ran.
func (t Timing) Duration() time.Duration { return t.End - t.Start }

// Timing returns the device's times for a command that has succeeded, in a
// context made with [WithProfiling].
func (e *Event) Timing() (Timing, error) {
	t, err := e.inner().Timing()
	return Timing(t), err
}

// KernelTime sums up the launches of the kernels with one name.
type KernelTime struct {
	Name            string
	Launches        int
	Total, Min, Max time.Duration
}

// Profile is what a context's devices have done.
type Profile struct {
	Kernels []KernelTime // longest total first
	trace   stream.Trace
}

// Profile returns the commands that have ended since the last call, in a
// context made with [WithProfiling]. It also works after Close.
func (c *Context) Profile() (*Profile, error) {
	if c == nil || c.core == nil {
		return nil, errs.Closed("context")
	}
	kernels, trace, err := c.core.streams.Profile()
	if err != nil {
		return nil, err
	}
	profile := &Profile{trace: trace}
	for _, k := range kernels {
		profile.Kernels = append(profile.Kernels, KernelTime(k))
	}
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

// WriteTrace writes the first million commands as JSON that Perfetto and
// chrome://tracing open, with a process for each device and a track for each
// queue. Devices have clocks of their own, so each starts at its first command.
func (p *Profile) WriteTrace(w io.Writer) error { return p.trace.WriteJSON(w) }
