// Package warm finds programs and compiles them into the cache in worker processes.
package warm

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing/fstest"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/cmd/clcache/internal/worker"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/gen"
	"github.com/clkit/clkit/kernels"
)

// A Program is a file, one of package kernels' sources, or what an entry recorded.
type Program struct {
	Name, Version, File string
	Options             []string

	Code string // the translation of a Go file

	Builtin  int       // counts from 1 in kernels.Sources
	Recorded cache.Key // the entry to rebuild

	size    int64 // stands for the compile time
	scanned bool  // found in a directory, so perhaps only a header
	err     error // why there is nothing to compile
}

// Label returns what listings call the program.
func (p Program) Label() string {
	return cmp.Or(p.Name, strings.TrimSuffix(filepath.Base(p.File), filepath.Ext(p.File)))
}

// Source returns the program as a build on d takes it. It does not apply to a recorded one.
func (p Program) Source(d *devices.Device) (compute.Source, error) {
	if p.Builtin > 0 {
		return kernels.Sources(d)[p.Builtin-1], nil
	}
	if p.Code != "" { // as its bindings hold it
		name := gen.SourceName(p.File)
		return compute.Source{FS: fstest.MapFS{name: {Data: []byte(p.Code)}}, File: name, Name: p.Name, Version: p.Version, Options: p.Options}, nil
	}
	return compute.Source{File: p.File, Name: p.Name, Version: p.Version, Options: p.Options}, p.err
}

// A Job is one program for one device.
type Job struct {
	Program
	Device *devices.Device
}

// An Outcome is what became of a job. Its strings are raw.
type Outcome struct {
	Key     cache.Key // zero if unknown
	Origin  string    // empty unless the program is stored
	Size    int64     // of the entry
	Took    time.Duration
	Error   string
	Log     string // the compiler's output, or a dead worker's
	Empty   bool   // the program is stored, but has no kernels
	Refused bool   // the compiler found errors
	Skipped bool   // the file turned out to be a header
}

type request struct {
	Program Program
	Device  string // by index
}

// Serve is the whole life of a worker process.
func Serve(opts ...cache.Option) error {
	contexts := NewContexts(append(opts, cache.Logger(worker.Logger()))...)
	return worker.Serve(worker.Handler[request, Outcome]{
		Prepare: func() { _, _ = devices.Platforms() }, // the first request reports a failure
		Handle:  contexts.handle,
		Close:   func() { _ = contexts.Close() }, // the entries are stored; this ends uploads and writes the counters
	})
}

// Contexts holds a context for each device that has been asked for.
type Contexts struct {
	cache []cache.Option
	open  map[string]*compute.Context
}

// NewContexts opens nothing yet.
func NewContexts(opts ...cache.Option) *Contexts {
	return &Contexts{opts, map[string]*compute.Context{}}
}

// On returns the context of the device with the given index.
func (cs *Contexts) On(index string) (*compute.Context, error) {
	if cs.open[index] == nil {
		d, err := devices.Best(devices.Matching(index))
		if err != nil {
			return nil, err
		}
		if cs.open[index], err = compute.NewContext(compute.WithDevices(d), compute.WithCache(cs.cache...)); err != nil {
			return nil, err
		}
	}
	return cs.open[index], nil
}

// Close closes them all.
func (cs *Contexts) Close() (err error) {
	for _, c := range cs.open {
		err = errors.Join(err, c.Close())
	}
	return err
}

func (cs *Contexts) handle(r request) (out Outcome) {
	c, err := cs.On(r.Device)
	if err == nil {
		start := time.Now()
		err = store(c, r.Program, &out)
		out.Took = time.Since(start)
	}
	if err != nil {
		out.Error = err.Error()
	}
	if failure, ok := errors.AsType[*compute.BuildError](err); ok {
		out.Log, out.Refused = failure.Log, true
	}
	return out
}

func store(c *compute.Context, p Program, out *Outcome) error {
	ctx := context.Background() // a job ends early only with its process
	program, err := build(ctx, c, p)
	if err != nil {
		return err
	}
	out.Key = program.Builds()[0].Key
	if err = program.Store(ctx); err == nil {
		out.Origin, out.Log = program.Origin().String(), program.Log()
		out.Size = retain(c.Cache(), out.Key)
		out.Empty = len(program.KernelNames()) == 0
	}
	return errors.Join(err, program.Close())
}

func build(ctx context.Context, c *compute.Context, p Program) (*compute.Program, error) {
	if p.Recorded != (cache.Key{}) {
		return c.Rebuild(ctx, p.Recorded)
	}
	src, err := p.Source(c.Device())
	if err != nil {
		return nil, err
	}
	return c.Build(ctx, src)
}
