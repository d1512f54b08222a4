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
	Name     string    `json:"name"`
	Category Category  `json:"cat,omitempty"`
	Phase    string    `json:"ph"`
	Start    float64   `json:"ts"`
	Duration float64   `json:"dur"`
	Process  int       `json:"pid"`
	Thread   uint64    `json:"tid"`
	Args     traceArgs `json:"args"`
}

type traceArgs struct {
	Name  string `json:"name,omitempty"`
	Bytes int    `json:"bytes,omitempty"`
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
	_, _ = out.WriteString(`{"traceEvents":[` + "\n")
	labelled := map[*Queue]bool{}
	for _, s := range t {
		if !labelled[s.queue] {
			labelled[s.queue] = true
			write(s.queue, traceEvent{Name: "process_name", Phase: "M", Args: traceArgs{Name: s.queue.Device.String()}})
			write(s.queue, traceEvent{Name: "thread_name", Phase: "M", Args: traceArgs{Name: s.queue.Life.Kind()}})
		}
		write(s.queue, traceEvent{
			Name: s.name, Category: s.category, Phase: "X", Args: traceArgs{Bytes: s.bytes},
			Start: float64(s.Start-starts[s.queue.Device]) / 1e3, Duration: float64(s.End-s.Start) / 1e3,
		})
	}
	_, _ = out.WriteString("]}\n")
	return out.Flush()
}
