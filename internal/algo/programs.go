package algo

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/life"
)

// maxPrograms is how many a context keeps open, so that a service whose expressions keep changing does not grow.
// One that is needed again comes from the cache.
const maxPrograms = 256

// programTable has a context's open programs.
type programTable struct {
	clock atomic.Uint64 // counts the programs that have been opened

	mu   sync.Mutex
	open map[Program]*openProgram
}

// An openProgram is closed once it has left the table and no call retains it.
type openProgram struct {
	*life.Resource
	program  *compute.Program
	lastUsed atomic.Uint64

	mu      sync.Mutex
	kernels map[string]*compute.Kernel
}

func newProgramTable() (*programTable, error) {
	return &programTable{open: map[Program]*openProgram{}}, nil
}

// get returns a program, retained for the caller.
func (t *programTable) get(ctx context.Context, c *compute.Context, p Program) (*openProgram, error) {
	t.mu.Lock()
	found := t.open[p]
	t.mu.Unlock()
	if found != nil && t.retain(found) {
		return found, nil
	}
	return t.build(ctx, c, p, p.Source())
}

func (t *programTable) build(ctx context.Context, c *compute.Context, p Program, src compute.Source) (*openProgram, error) {
	built, err := c.Build(ctx, src) // which compiles once for all who ask
	if err != nil {
		return nil, err
	}
	o := &openProgram{program: built, kernels: map[string]*compute.Kernel{}}
	o.Resource = (&life.Owner{Logger: slog.Default()}).Open("program", 0, built.Close)
	o.RetainAgain()
	o.lastUsed.Store(t.clock.Add(1))
	for _, old := range t.add(p, o) {
		err = errors.Join(err, old.Close())
	}
	return o, err
}

func (t *programTable) retain(o *openProgram) bool {
	if now := t.clock.Load(); o.lastUsed.Load() != now {
		o.lastUsed.Store(now)
	}
	return o.Retain() == nil
}

// add returns the programs that leave the table.
func (t *programTable) add(p Program, o *openProgram) (leaving []*openProgram) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if twin := t.open[p]; twin != nil {
		leaving = append(leaving, twin)
	} else if len(t.open) == maxPrograms {
		oldest, since := p, t.clock.Load()+1
		for key, other := range t.open {
			if used := other.lastUsed.Load(); used < since {
				oldest, since = key, used
			}
		}
		leaving = append(leaving, t.open[oldest])
		delete(t.open, oldest)
	}
	t.open[p] = o
	return leaving
}

func (o *openProgram) kernel(name string) (k *compute.Kernel, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if k = o.kernels[name]; k == nil {
		if k, err = o.program.Kernel(name); err == nil {
			o.kernels[name] = k
		}
	}
	return k, err
}

type kernelID struct {
	name string
	Program
}

type openKernel struct {
	*compute.Kernel
	of *openProgram
}

// kernel returns one of p's kernels, whose program the caller releases. After a failure it has none.
func (c *Call) kernel(p Program, name string) (k openKernel) {
	id, recent := kernelID{name, p}, &c.space.kernels
	known := recent.find(id)
	if known != nil && c.state.programs.retain(known.of) {
		return *known
	}
	var err error
	if k.of, err = c.state.programs.get(c.ctx, c.context, p); err == nil {
		k.Kernel, err = k.of.kernel(name)
	}
	switch {
	case c.Fail(c.explain(err)):
		if k.of != nil {
			k.of.Release()
		}
		return openKernel{}
	case known != nil:
		*known = k
	default:
		recent.add(id, k)
	}
	return k
}

// Builds reports whether the driver takes a program that the algorithm can do without. A context tries once.
func (c *Call) Builds(p Program) bool {
	type tried Program
	builds, err := compute.Once(c.ctx, c.context, tried(p), func() (bool, error) {
		o, err := c.state.programs.get(c.ctx, c.context, p)
		if o != nil {
			o.Release()
		}
		if _, refused := errors.AsType[*compute.BuildError](err); refused {
			return false, nil
		}
		return true, err
	})
	return !c.Fail(err) && builds
}

// Substitute has the context run another program in p's place, so that tests can simulate instructions.
func (c *Call) Substitute(p, other Program) error {
	o, err := c.state.programs.build(c.ctx, c.context, p, other.Source())
	if o != nil {
		o.Release()
	}
	return err
}
