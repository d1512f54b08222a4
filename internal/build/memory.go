package build

import (
	"context"
	"fmt"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/errs"
)

// maxPrograms is where unused programs start to leave memory. It holds a large
// application whole, and keeps a search over -D values from growing for ever.
const maxPrograms = 256

type programID struct {
	device *device
	key    cache.Key
}

// Lookup returns the request's program for each device if all are in memory.
func (b *Builder) Lookup(ctx context.Context, request Request) ([]Result, error) {
	src, err := request.resolve(ctx)
	if err != nil {
		return nil, err
	}
	return b.onEachDevice(ctx, func(d *device) (Result, error) {
		key, _ := b.keyOf(d, src) // no program has the zero key of an uncacheable source
		if p := b.find(programID{d, key}); p != nil {
			b.count(FromMemory, 0)
			return b.handOut(ctx, Result{p, FromMemory, src})
		}
		if b.Lifetime.Err() != nil {
			return Result{}, errs.Closed("context")
		}
		return Result{}, fmt.Errorf("%s is %w in memory; Build it", src.label, errs.ErrNotFound)
	})
}

// shared returns the program from memory, or from one call of fetch for all who
// ask meanwhile. If ctx ends first, that call goes on.
func (b *Builder) shared(ctx context.Context, id programID, src *resolved, fetch func() (*Program, Origin, error)) (Result, error) {
	for origin := FromMemory; ; {
		if p := b.find(id); p != nil {
			if origin == FromMemory {
				b.count(origin, 0)
				b.Logger.Debug("clkit: already in memory", "program", src.label, "device", id.device, "key", id.key)
			}
			return b.handOut(ctx, Result{p, origin, src})
		}
		if b.Lifetime.Err() != nil {
			return Result{}, errs.Closed("context")
		}
		fetched := FromMemory // stays so for a caller who joins another's flight
		flight := b.flights.DoChan(fmt.Sprint(id.device.position, id.key), func() (_ any, err error) {
			if err := b.Parent.Retain(); err != nil {
				return nil, err
			}
			defer b.Parent.Release()
			p := b.find(id) // an earlier flight may have ended just now
			if p == nil {
				if p, fetched, err = fetch(); err != nil {
					return nil, err
				}
				b.keep(id, p)
			}
			p.Release()
			return nil, nil
		})
		select {
		case <-ctx.Done():
			return Result{}, ctx.Err()
		case result := <-flight:
			if result.Err != nil {
				return Result{}, src.ownError(result.Err)
			}
			origin = fetched
		}
	}
}

// unshared makes a program that only its caller gets, and that never enters memory.
func (b *Builder) unshared(ctx context.Context, src *resolved, origin Origin, produce func() (*Program, error)) (Result, error) {
	var p *Program
	b.Parent.RetainAgain()
	err := Await(ctx, func() (err error) {
		defer b.Parent.Release()
		if p, err = produce(); err == nil {
			b.report(p.Close()) // it lives on until the caller releases it
		}
		return err
	}, func() { p.Release() })
	if err != nil {
		return Result{}, src.ownError(err)
	}
	return Result{p, origin, src}, nil
}

// handOut returns r, unless its program has variables at program scope which an
// earlier caller may have changed. Then it releases r and returns a copy.
func (b *Builder) handOut(ctx context.Context, r Result) (Result, error) {
	if !r.handedOut.Swap(true) || !r.hasVariables() {
		return r, nil
	}
	own, err := b.unshared(ctx, r.asked, r.Origin, func() (*Program, error) {
		defer r.Release()
		r.mu.Lock()
		entry := r.entry
		r.mu.Unlock()
		if entry.State == cache.Pending {
			return b.compile(r.device, r.asked, r.Key, "", entry)
		}
		return b.load(r.device, r.asked, entry, r.Origin)
	})
	if err == nil && own.entry.State == cache.Pending {
		own.Origin = Compiled
	}
	return own, err
}

// Await runs work, which cannot be interrupted, and waits until it or ctx ends.
// If work succeeds after the wait has ended, undo runs.
func Await(ctx context.Context, work func() error, undo func()) error {
	result := make(chan error, 1)
	go func() { result <- work() }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		go func() {
			if <-result == nil {
				undo()
			}
		}()
		return ctx.Err()
	}
}

// find returns the program, retained for the caller, or nil.
func (b *Builder) find(id programID) *Program {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.programs[id]
	if p != nil {
		p.RetainAgain()
		b.clock++
		p.lastUsed = b.clock
	}
	return p
}

// keep puts a new program in memory, and starts to assemble it if it needs that.
func (b *Builder) keep(id programID, p *Program) {
	var exported func() ([]byte, error)
	if entry := p.entry; entry.Has(cache.PartBinary) {
		exported = func() ([]byte, error) { return entry.Part(cache.PartBinary) }
	}
	p.hasVariables = b.Traits.Exporter.Variables(p.forDriver(), exported)
	p.loadedVariants = p.variants()
	assemble := p.awaitsAssembly(b.Traits.Exporter)

	b.mu.Lock()
	defer b.mu.Unlock()
	if b.programs == nil {
		b.report(p.Close())
		return
	}
	for len(b.programs) >= maxPrograms && b.evictOne() {
	}
	b.clock++
	b.programs[id], p.lastUsed = p, b.clock
	if assemble {
		p.RetainAgain()
		b.background.Go(func() {
			defer p.Release()
			p.improveIfCheap(context.Background())
		})
	}
}

// evictOne retires the program that has been unused for longest. The caller holds b.mu.
func (b *Builder) evictOne() bool {
	var oldest *Program
	for _, p := range b.programs {
		if p.Unused() && (oldest == nil || p.lastUsed < oldest.lastUsed) {
			oldest = p
		}
	}
	if oldest != nil {
		delete(b.programs, programID{oldest.device, oldest.Key})
		b.background.Go(func() { oldest.retire(b.Lifetime) })
	}
	return oldest != nil
}

// Close empties memory for good, and finishes the entries that are worth it and that ctx leaves time for.
// Call it once the queues are idle. It does not wait for a compile. Only a strict context has an error.
func (b *Builder) Close(ctx context.Context) error {
	b.mu.Lock()
	all := b.programs
	b.programs = nil
	b.mu.Unlock()
	b.background.Wait()
	for _, p := range all {
		p.retire(ctx)
	}
	b.report(b.Recording.Close())
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.lateCompiles
}

// retire is for a program that has left memory. Those who retain it can still use it.
func (p *Program) retire(ctx context.Context) {
	p.checkVariants()
	p.improveIfCheap(ctx)
	p.builder.report(p.Close())
}

func (b *Builder) report(err error) { b.Parent.Owner().Report(err) }
