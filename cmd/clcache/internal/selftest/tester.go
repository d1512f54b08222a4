package selftest

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/clkit/clkit/cmd/clcache/internal/worker"
	"github.com/clkit/clkit/internal/driver"
)

// A tester keeps one worker for as long as its checks pass.
type tester struct {
	ctx     context.Context
	config  worker.Config
	process *worker.Process[request, reply] // nil until the first request
	printed printed
}

func (t *tester) stop() {
	if t.process != nil {
		t.process.Close()
	}
}

// ask turns a worker's death into a failure. A driver that has failed once may
// fail everything after, so the next request gets a new worker.
func (t *tester) ask(q request) reply {
	if t.process == nil {
		t.process = &worker.Process[request, reply]{Config: t.config}
		t.process.Noise = &t.printed
	}
	t.printed.take()
	r, err := t.process.Call(t.ctx, q)
	if err != nil {
		r.Status, r.Message = Fail, err.Error()
	}
	if r.Status == Fail {
		t.stop() // after which all that it printed has arrived
		r.Output = t.printed.take()
	}
	if failure, ok := errors.AsType[*worker.Failure](err); ok {
		r.Output = failure.Output // the last words, without Go's stacks
	}
	return r
}

func (t *tester) check(device, name string) (r Result) {
	start, q := time.Now(), request{Devices: []string{device}, Check: name}
	if name == roundTripName {
		r = t.roundTrip(q)
	} else {
		r = t.ask(q).Result
	}
	r.Name, r.Seconds = name, secondsSince(start)
	return r
}

// roundTrip has one process fill a temporary cache and another load from it.
// The driver's own cache is off, or it could stand in for a binary that is no good.
func (t *tester) roundTrip(q request) (r Result) {
	dir, err := os.MkdirTemp("", "clkit-self-test-")
	if err != nil {
		return Result{Status: Fail, Message: err.Error()}
	}
	defer func() { _ = os.RemoveAll(dir) }()
	fresh := tester{ctx: t.ctx, config: t.config}
	fresh.config.Defaults = slices.Concat(t.config.Defaults, driver.NoCacheSettings())
	for _, q.Stored = range []bool{false, true} {
		q.Cache = dir
		r = fresh.ask(q).Result
		if fresh.stop(); r.Status != Pass {
			break
		}
	}
	return r
}

// printed keeps the start of what a worker prints, where a driver says why a call failed.
type printed struct {
	mu   sync.Mutex
	text []byte
}

func (p *printed) Write(more []byte) (int, error) {
	const keep = 4 << 10
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text = append(p.text, more[:min(len(more), keep-len(p.text))]...)
	return len(more), nil
}

func (p *printed) take() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	text := strings.TrimSpace(string(p.text))
	p.text = nil
	return text
}
