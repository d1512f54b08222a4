package build_test

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/build"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
	"github.com/clkit/clkit/internal/life"
	"github.com/clkit/clkit/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// request has one kernel, which keeps PoCL's export short.
var request = build.Request{Code: "kernel void one(global int *out) { *out = 1; }"}

// A process is a Builder on the device under test, with nothing in memory.
type process struct {
	*build.Builder
	t     *testing.T
	close func()
}

// start opens a process on a cache directory, with exporter in place of the driver's own.
func start(t *testing.T, dir string, exporter driver.Exporter, opts ...cache.Option) process {
	t.Helper()
	d := testenv.Device(t)
	traits := driver.For(d.Platform().Name())
	traits.Exporter = exporter
	if traits.SingleThreaded {
		cl.Serialize()
	}
	logger := slog.New(slog.DiscardHandler)
	handle := must(cl.Platform(d.Platform().Handle()).NewContext([]cl.Device{cl.Device(d.Handle())}, nil))(t)
	parent := (&life.Owner{Logger: logger}).Open("context", 0, handle.Release)
	store := must(cache.Open(append([]cache.Option{cache.Dir(dir), cache.Logger(logger)}, opts...)...))(t)
	lifetime, cancel := context.WithCancel(context.Background())
	b := build.New(build.Config{Context: handle, Traits: traits, Cache: store, Logger: logger, Parent: parent, Lifetime: lifetime}, []*devices.Device{d})
	end := func() {
		cancel()
		_ = b.Close(context.Background())
		check(t, errors.Join(store.Close(), parent.Close()))
	}
	t.Cleanup(end)
	return process{b, t, end}
}

// build builds the request, and checks where it comes from and that it has its kernel.
func (p process) build(want build.Origin) build.Result {
	p.t.Helper()
	r := must(p.Build(p.t.Context(), request))(p.t)[0]
	p.t.Cleanup(r.Release)
	check(p.t, must(r.Handle.NewKernel("one"))(p.t).Release())
	if r.Origin != want {
		p.t.Errorf("the program is from %v, want %v", r.Origin, want)
	}
	return r
}

// entry returns the request's entry in the directory.
func (p process) entry() *cache.Entry {
	p.t.Helper()
	return must(p.Cache.Get(must(p.Keys(request))(p.t)[0]))(p.t)
}

// fakeExporter gives the real driver's binaries, but describes them as a test likes.
type fakeExporter struct {
	cost                time.Duration
	variants, variables bool
	failure             error
	exports             atomic.Int32
}

func (f *fakeExporter) ExportCost() time.Duration { return f.cost }
func (f *fakeExporter) HoldsVariants() bool       { return f.variants }

func (f *fakeExporter) Export(p driver.Program) ([]byte, error) {
	if f.exports.Add(1); f.failure != nil {
		return nil, f.failure
	}
	return p.Handle.Binary(p.Device)
}

// Variables needs the binary, as NVIDIA's does.
func (f *fakeExporter) Variables(p driver.Program, exported func() ([]byte, error)) func() bool {
	if exported == nil && f.cost == 0 {
		_, _ = f.Export(p)
	}
	return func() bool { return f.variables }
}

// fakeAssembler stands in for NVIDIA. Its "PTX" and its "machine code" are both the real driver's binary.
type fakeAssembler struct {
	fakeExporter
	missing  bool
	refusal  error
	hold     chan struct{} // if set, Assemble waits for it to close
	attempts atomic.Int32
}

func (f *fakeAssembler) HasAssembler() bool { return !f.missing }

func (f *fakeAssembler) Assemble(_ driver.Program, binary []byte) ([]byte, error) {
	if f.attempts.Add(1); f.hold != nil {
		<-f.hold
	}
	if f.missing {
		return nil, driver.ErrNoAssembler
	}
	return binary, f.refusal
}
