package compute

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/fingerprint"
)

// Build returns the program for src on every device, from memory, the cache or
// the compiler. It reads the source and its headers each time, so an edit is
// never missed. A cache that is damaged, full or read-only only costs a compile.
//
// Each Program has its own variables at program scope, with their initial values.
//
// A program that does not compile gives a [*BuildError]. If ctx ends first,
// Build returns at once and the compile goes on in the background.
func (c *Context) Build(ctx context.Context, src Source) (*Program, error) {
	r, err := src.resolve(ctx)
	if err != nil {
		return nil, err
	}
	return c.assemble(ctx, func(d *device) (part, error) {
		p, err := c.core.obtain(ctx, d, r)
		if err == nil {
			c.core.remember(r.ref, p.build)
		}
		return p, err
	})
}

// obtain finds r's build for d in memory, or has one goroutine fetch it for all who ask.
func (c *core) obtain(ctx context.Context, d *device, r *recipe) (p part, err error) {
	if why := c.whyUncacheable(r); why != "" {
		c.logger.Debug("clkit: building without the cache", "program", r.label, "device", d, "why", why)
		p, err = c.buildOnce(ctx, d, r, Compiled, func() (*build, error) {
			b, err := c.compile(d, r, nil)
			if err == nil {
				b.uncacheable = why
			}
			return b, err
		})
	} else {
		key := r.inputsFor(d).Key()
		p, err = c.buildShared(ctx, buildID{d, key}, r, func() (*build, Origin, error) { return c.fetch(d, r, key) })
	}
	if next := r.unsealed(err); next != nil {
		return c.obtain(ctx, d, next)
	} else if err != nil {
		return part{}, err
	}
	return c.withOwnVariables(ctx, p)
}

// fetch is the path of a build that is not in memory: look in the stores, take
// the key's lock, look again, compile, store.
func (c *core) fetch(d *device, r *recipe, key cache.Key) (*build, Origin, error) {
	entry, origin := c.lookUp(d, r, key)
	if entry == nil {
		unlock, err := c.cache.Lock(c.lifetime, key)
		if err != nil {
			return nil, 0, errs.Closed("context")
		}
		defer unlock()
		if entry, origin = c.lookOnDisk(key); entry != nil {
			unlock() // so that those who waited load side by side
		}
	}
	var rejection error
	for entry != nil && entry.State != cache.Pending {
		var b *build
		start := time.Now()
		if b, rejection = c.load(d, r, entry, origin); rejection == nil {
			c.cache.CountHit(entry.CompileTime - time.Since(start)) // some drivers do most of their work on loading
			c.logger.Debug("clkit: cache hit", "program", r.label, "device", d, "key", key, "from", origin, "state", b.entry.State)
			return b, origin, nil
		}
		if entry = nil; origin == FromBundle { // an earlier run may have compiled a replacement
			entry, origin = c.lookOnDisk(key)
		}
	}
	c.noteMiss(d, r, key, rejection)
	b, err := c.compile(d, r, entry)
	if err == nil && c.lifetime.Err() == nil {
		b.storeFirst(rejection != nil || c.cache.Mode() == cache.Refresh)
	}
	return b, Compiled, err
}

// lookUp returns the best entry for key in any store, or nil. The cache warns of what it refuses.
func (c *core) lookUp(d *device, r *recipe, key cache.Key) (*cache.Entry, Origin) {
	refresh := c.cache.Mode() == cache.Refresh
	if e := r.recorded; e != nil && e.Key == key && (!refresh || !r.hasSource()) {
		return e, r.recordedIn
	}
	if refresh {
		return nil, 0
	}
	entry, tier := c.lookInTiers(c.lifetime, d, r)
	if entry != nil && entry.Key != key {
		entry = entry.Clone()
		entry.Inputs.Fingerprint, entry.Key = d.fingerprint, key
		if tier != cache.TierBundle && c.writable() {
			_ = c.cache.Put(entry) // the cache warns
		}
	}
	return entry, originOf(tier)
}

// lookInTiers also looks under the key that an earlier release gave r, which the entry then has.
func (c *core) lookInTiers(ctx context.Context, d *device, r *recipe) (*cache.Entry, cache.Tier) {
	inputs := r.inputsFor(d)
	entry, tier, _ := c.cache.Lookup(ctx, inputs)
	if entry != nil {
		return entry, tier
	}
	var changed bool
	if inputs.Fingerprint, changed = fingerprint.Former(d.Device); changed {
		entry, tier, _ = c.cache.Lookup(ctx, inputs)
	}
	return entry, tier
}

func (c *core) lookOnDisk(key cache.Key) (*cache.Entry, Origin) {
	if c.cache.Mode() == cache.Refresh {
		return nil, 0
	}
	entry, _ := c.cache.Get(key)
	return entry, FromDisk
}

func originOf(tier cache.Tier) Origin {
	switch tier {
	case cache.TierBundle:
		return FromBundle
	case cache.TierRemote:
		return FromRemote
	}
	return FromDisk
}

func (c *core) noteMiss(d *device, r *recipe, key cache.Key, rejection error) {
	c.cache.CountMiss()
	if !c.logger.Enabled(c.lifetime, slog.LevelDebug) {
		return // an explanation may read the whole cache
	}
	why := fmt.Sprint("the driver rejected the entry: ", rejection)
	if rejection == nil {
		explanation, _ := c.cache.Explain(c.lifetime, r.label, r.inputsFor(d))
		why = explanation.String()
	}
	c.logger.Debug("clkit: cache miss", "program", r.label, "device", d, "key", key, "why", why)
}

func (c *core) whyUncacheable(r *recipe) string {
	if r.uncacheable != "" {
		return r.uncacheable
	}
	return c.traits.Uncacheable()
}
