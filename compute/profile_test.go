package compute_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func TestProfile(t *testing.T) {
	ctx, r := t.Context(), newRig(t, compute.WithProfiling())
	add, reverse, y, q := r.kernel("add"), r.kernel("reverse"), r.zeros(), must(r.NewQueue())(t)
	check(t, y.Write(ctx, allOf(1)))
	check(t, add.Run(context.Background(), compute.Grid(items), y, 1))
	check(t, add.Run(ctx, compute.Grid(0), y, 1)) // no launch
	check(t, q.Enqueue(add, compute.Grid(items), y, 1))
	g := newGate(t, r.Context)
	e := must(q.Launch(reverse, compute.Grid(8).Local(4).After(g.Event), y, compute.Local[int32](4), 0))(t)
	refused(t, failureOf(e.Timing()), compute.ErrInvalid, "has not ended")
	g.open()
	check(t, e.Wait(ctx))
	timing := must(e.Timing())(t)
	if timing.Queued > timing.Start || timing.Duration() <= 0 {
		t.Errorf("timing: %+v", timing)
	}
	check(t, r.Close())

	profile := must(r.Profile())(t)
	launches := map[string]int{}
	for _, k := range profile.Kernels {
		launches[k.Name] = k.Launches
		if k.Name == "add" && k.Total != k.Min+k.Max || k.Name == "reverse" && k.Total != timing.Duration() || k.Total > profile.Kernels[0].Total {
			t.Errorf("summary: %+v", profile.Kernels)
		}
	}
	if !maps.Equal(launches, map[string]int{"add": 2, "reverse": 1}) || !strings.Contains(profile.String(), timing.Duration().String()) {
		t.Errorf("table:\n%v", profile)
	}

	tracks, spans := map[int]bool{}, map[string]int{}
	for _, record := range traceOf(t, profile) {
		switch {
		case record.Name == "process_name" && record.Args.Name == r.Device().String():
		case record.Name == "thread_name":
			tracks[record.Tid] = true
		case record.Ph == "X" && record.Ts >= 0 && record.Dur >= 0 && tracks[record.Tid]:
			spans[fmt.Sprint(record.Cat, " ", record.Name, " ", record.Args.Bytes)]++
		default:
			t.Errorf("unexpected record %+v", record)
		}
	}
	if !maps.Equal(spans, map[string]int{"kernel add 0": 2, "kernel reverse 0": 1, "transfer write 256": 1}) || len(tracks) != 3 {
		t.Errorf("spans %v on tracks %v", spans, tracks)
	}
	if next := must(r.Profile())(t); len(next.Kernels) != 0 || len(traceOf(t, next)) != 0 {
		t.Errorf("the second profile repeats the first:\n%v", next)
	}
	reader, broken := io.Pipe()
	check(t, reader.Close())
	refused(t, profile.WriteTrace(broken), io.ErrClosedPipe)
}

type traceRecord struct {
	Name, Cat, Ph string
	Ts, Dur       float64
	Tid           int
	Args          struct {
		Name  string
		Bytes int
	}
}

func traceOf(t *testing.T, p *compute.Profile) []traceRecord {
	t.Helper()
	var text bytes.Buffer
	check(t, p.WriteTrace(&text))
	var trace struct{ TraceEvents []traceRecord }
	check(t, json.Unmarshal(text.Bytes(), &trace))
	return trace.TraceEvents
}

func TestProfilingIsOffByDefault(t *testing.T) {
	c := testenv.Context(t)
	refused(t, failureOf(c.Profile()), compute.ErrInvalid, "WithProfiling")
	refused(t, failureOf(must(c.Queue().Marker())(t).Timing()), compute.ErrInvalid, "WithProfiling")
}
