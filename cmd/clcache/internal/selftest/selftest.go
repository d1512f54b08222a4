// Package selftest runs every built-in algorithm and a cache round trip on a
// device, and compares the results with Go's. Its report can be posted in
// public, so that hardware which clkit's own tests lack is tested by its owners.
//
// Only worker processes load a driver, so a crash or a hang costs one check.
package selftest

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/clkit/clkit/cmd/clcache/internal/worker"
	"github.com/clkit/clkit/internal/driver"
)

// Options say what to test.
type Options struct {
	// Workers leads to [Serve]. Its timeout bounds one check.
	Workers worker.Config
	// Devices are patterns as in CLKIT_DEVICE, or "all". None means the default device.
	Devices []string
	// Checks are some or all of [Checks].
	Checks []string
	// Version is clkit's.
	Version string
	// Progress is called after each check.
	Progress func(done, total int, r Result)
}

// Run tests the devices. If ctx ends first, the report holds the checks that were done.
func Run(ctx context.Context, o Options) Report {
	start, private := time.Now(), newRedactor()
	r := Report{
		Clkit: o.Version, Go: runtime.Version(), OS: runtime.GOOS, Arch: runtime.GOARCH,
		OSRelease: private.redact(osRelease()), Devices: []Device{},
	}
	t := newTester(ctx, o.Workers)
	defer t.process.Close()
	found := t.ask(request{Devices: o.Devices})
	r.Error = private.redact(strings.TrimSpace(found.Message + "\n" + found.Output))
	for i, d := range found.Devices {
		d.redact(private)
		for j, name := range o.Checks {
			result := t.check(d.Index, name)
			if ctx.Err() != nil {
				break
			}
			result.redact(private)
			d.Checks = append(d.Checks, result)
			o.Progress(i*len(o.Checks)+j+1, len(found.Devices)*len(o.Checks), result)
		}
		r.Devices = append(r.Devices, d)
	}
	if ctx.Err() != nil {
		r.Error = "interrupted"
	}
	r.Seconds = secondsSince(start)
	return r
}

func secondsSince(start time.Time) float64 {
	return float64(time.Since(start).Milliseconds()) / 1000
}

// A tester keeps one worker for as long as its checks pass.
type tester struct {
	ctx     context.Context
	process worker.Process[request, reply]
	printed printed
}

func newTester(ctx context.Context, config worker.Config) *tester {
	t := &tester{ctx: ctx}
	t.process.Config, t.process.Noise = config, &t.printed
	return t
}

// ask turns a worker's death into a failure. A driver that has failed once may
// fail everything after, so the next request gets a new worker.
func (t *tester) ask(q request) reply {
	t.printed.take()
	r, err := t.process.Call(t.ctx, q)
	if err != nil {
		r.Status, r.Message = Fail, err.Error()
	}
	if r.Status == Fail {
		t.process.Close() // after which all that it printed has arrived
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
	fresh := newTester(t.ctx, t.process.Config)
	fresh.process.Defaults = slices.Concat(t.process.Defaults, driver.NoCacheSettings())
	for _, q.Stored = range []bool{false, true} {
		q.Cache = dir
		r = fresh.ask(q).Result
		if fresh.process.Close(); r.Status != Pass {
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
