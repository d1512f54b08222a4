// Package build takes a source to a loaded program, through memory, the cache or
// the compiler. The whole path is Builder.obtain, in this file.
//
// A [Builder] belongs to one context. A [Program] is a driver's program on one
// device, which all callers with the same key share. A [Result] is one caller's
// hold on a Program.
//
// Locks are taken in this order: Program.mu, then the cache's lock on a key, then
// Builder.mu. Nothing waits for a compile, an export or a file under Builder.mu.
package build

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/fingerprint"
	"github.com/clkit/clkit/internal/life"
)

// Config is what a Builder borrows from its context.
type Config struct {
	Context cl.Context
	Traits  driver.Traits
	Cache   *cache.Cache
	Logger  *slog.Logger
	// Parent is the context's resource. Each program and each compile retains it,
	// and so must the caller of a method that returns results.
	Parent *life.Resource
	// Lifetime ends when the context starts to close.
	Lifetime context.Context
	// Strict makes every compile an error.
	Strict bool
	// Recording is nil, or gets a copy of each program that is handed out.
	Recording *cache.Cache
}

// A Builder makes the programs of one context. Many goroutines may use it.
type Builder struct {
	Config
	devices    []*device
	names      sync.Map // from nameID to unrecorded
	flights    singleflight.Group
	background sync.WaitGroup // work on entries, which Close waits for

	mu           sync.Mutex
	programs     map[programID]*Program // the memory tier; nil once closed
	clock        uint64                 // counts the uses of programs, to find the oldest
	logs         []string
	counts       Counts
	lateCompiles error // in a strict context
}

type device struct {
	*devices.Device
	id           cl.Device
	position     int
	fingerprints []cache.Fingerprint // today's, then any that an earlier release gave it
}

// New returns a Builder for the context's devices. Results come in their order.
func New(config Config, list []*devices.Device) *Builder {
	b := &Builder{Config: config, programs: map[programID]*Program{}}
	for i, d := range list {
		b.devices = append(b.devices, &device{d, cl.Device(d.Handle()), i, fingerprint.All(d)})
	}
	return b
}

// Build returns the request's program for each device, and records its name.
// A program that does not compile gives an [*Error].
func (b *Builder) Build(ctx context.Context, request Request) ([]Result, error) {
	resolve := sync.OnceValues(func() (*resolved, error) { return request.resolve(ctx) })
	return b.onEachDevice(ctx, func(d *device) (Result, error) {
		r, err := b.obtain(ctx, d, resolve)
		for next := unsealed(err); next != nil; next = unsealed(err) {
			r, err = b.obtain(ctx, d, next.itself)
		}
		if err == nil {
			b.record(r.asked.ref, r.Program)
			err = b.noteUse(r, r.asked.ref)
		}
		return r, err
	})
}

// obtain is the path from a source to a program on one device. resolve reads the
// source from the caller's files, or finds the one that a name or an entry recorded.
func (b *Builder) obtain(ctx context.Context, d *device, resolve func() (*resolved, error)) (Result, error) {
	// Resolve.
	src, err := resolve()
	if err != nil {
		return Result{}, err
	}

	// Key. A source that has none is compiled for this caller alone.
	key, uncacheable := b.keyOf(d, src)
	if uncacheable != "" && b.Strict {
		return Result{}, wouldCompile(src, d, "it cannot be cached: "+uncacheable)
	} else if uncacheable != "" {
		b.Logger.Debug("clkit: building without the cache", "program", src.label, "device", d, "why", uncacheable)
		return b.unshared(ctx, src, Compiled, func() (*Program, error) { return b.compile(d, src, key, uncacheable, nil) })
	}

	// Memory. If the program is not there, one goroutine does the rest for all who ask.
	return b.shared(ctx, programID{d, key}, src, func() (*Program, Origin, error) {
		// Stores: the directory, layers and bundles, and the remote.
		entry, origin := b.lookUp(d, src, key)

		// Lock, so that one process compiles. It may have finished while this one waited.
		if entry == nil && !b.Strict {
			unlock, err := b.Cache.Lock(b.Lifetime, key)
			if err != nil {
				return nil, 0, errs.Closed("context")
			}
			defer unlock()
			if entry, origin = b.lookOnDisk(key); entry != nil {
				unlock() // so that those who waited load side by side
			}
		}

		// Load, if there is a binary and the driver takes it.
		var rejection error
		for entry != nil && entry.State != cache.Pending {
			var p *Program
			start := time.Now()
			if p, rejection = b.load(d, src, entry, origin); rejection == nil {
				b.Cache.CountHit(entry.CompileTime - time.Since(start)) // some drivers do most of their work on loading
				b.count(origin, 0)
				b.Logger.Debug("clkit: cache hit", "program", src.label, "device", d, "key", key, "from", origin, "state", p.entry.State)
				return p, origin, nil
			} else if errors.Is(rejection, errs.ErrWouldCompile) {
				return nil, 0, rejection
			}
			if entry = nil; origin == FromBundle { // an earlier run may have compiled a replacement
				entry, origin = b.lookOnDisk(key)
			}
		}

		// Compile.
		if b.noteMiss(d, src, key, rejection); b.Strict {
			return nil, 0, wouldCompile(src, d, "the cache missed: "+b.whyMissed(d, src, rejection))
		}
		p, err := b.compile(d, src, key, "", entry)

		// Store.
		if err == nil && b.Lifetime.Err() == nil {
			p.storeFirst(rejection != nil || b.refreshing())
		}
		return p, Compiled, err
	})
}

// onEachDevice returns a result for every device, or for none.
func (b *Builder) onEachDevice(ctx context.Context, get func(*device) (Result, error)) (_ []Result, err error) {
	results := make([]Result, len(b.devices))
	for i, d := range b.devices {
		if err = ctx.Err(); err == nil {
			results[i], err = get(d)
		}
		if err != nil {
			Release(results[:i])
			return nil, err
		}
	}
	return results, nil
}
