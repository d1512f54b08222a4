package stream

import (
	"bufio"
	"encoding/json"
	"io"
	"time"
)

// A Trace is commands that have ended, with their times.
type Trace []span

type span struct {
	Timing
	name     string
	category Category
	bytes    int
	queue    *Queue
}

// traceEvent is one record of the Trace Event format. Times are in microseconds.
type traceEvent struct {
	Name     string   `json:"name"`
	Category Category `json:"cat,omitempty"`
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

// WriteJSON writes the Trace Event format, with a process for each device and a thread for each queue.
func (t Trace) WriteJSON(w io.Writer) error {
	starts := map[*Device]time.Duration{}
	for _, s := range t {
		if start, seen := starts[s.queue.Device]; !seen || s.Start < start {
			starts[s.queue.Device] = s.Start
		}
	}
	out := bufio.NewWriter(w) // keeps the first error for Flush
	separator := ""
	write := func(q *Queue, e traceEvent) {
		e.Process, e.Thread = q.Device.Index+1, q.Life.ID()
		_, _ = out.WriteString(separator)
		_ = json.NewEncoder(out).Encode(e)
		separator = ","
	}
	label := func(q *Queue, what, name string) {
		e := traceEvent{Name: what, Phase: "M"}
		e.Args.Name = name
		write(q, e)
	}
	_, _ = out.WriteString(`{"traceEvents":[` + "\n")
	labelled := map[*Queue]bool{}
	for _, s := range t {
		if !labelled[s.queue] {
			labelled[s.queue] = true
			label(s.queue, "process_name", s.queue.Device.String())
			label(s.queue, "thread_name", s.queue.Life.Kind())
		}
		e := traceEvent{
			Name: s.name, Category: s.category, Phase: "X",
			Start: float64(s.Start-starts[s.queue.Device]) / 1e3, Duration: float64(s.End-s.Start) / 1e3,
		}
		e.Args.Bytes = s.bytes
		write(s.queue, e)
	}
	_, _ = out.WriteString("]}\n")
	return out.Flush()
}
