package compute

import (
	"context"
	"fmt"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/source"
)

// Load returns a program without its source files. For each device it is the
// one last built under ref on that device or, failing that, on any. So raise the
// version, or build on every device, when the source changes. The caller's
// bundles are asked first.
//
// Where the entry is pending or the driver has changed, Load compiles the source
// that was recorded. An unknown ref gives [ErrNotFound].
func (c *Context) Load(ctx context.Context, ref Ref) (*Program, error) {
	options, err := source.ParseOptions(ref.Options)
	if err != nil {
		return nil, fmt.Errorf("loading %q: %w", ref.Name, err)
	}
	name := cache.Ref{Name: ref.Name, Version: ref.Version, Options: options.Identity()}
	return c.assemble(ctx, func(d *device) (part, error) {
		r, err := c.core.recall(ctx, name, d)
		if ctx.Err() != nil {
			return part{}, ctx.Err()
		}
		if err != nil {
			return part{}, fmt.Errorf("program %q, version %q, options %q: %w; build it with Source.Name or `clcache warm --name` (%w)",
				name.Name, name.Version, name.Options, ErrNotFound, err)
		}
		return c.core.obtainRecorded(ctx, d, r, name)
	})
}

// Rebuild builds the source that an entry recorded, for this context's devices.
// Names that led to the entry then lead to the result. With [Program.Store] it
// finishes a pending entry, or replaces one that an earlier driver made.
func (c *Context) Rebuild(ctx context.Context, key cache.Key) (*Program, error) {
	if _, err := c.enter(); err != nil {
		return nil, err
	}
	defer c.leave()
	entry, err := c.core.cache.Get(key)
	if err != nil {
		return nil, fmt.Errorf("entry %v: %w (%w)", key, ErrNotFound, err)
	}
	info, _ := c.core.cache.Find(ctx, key.String())
	return c.assemble(ctx, func(d *device) (part, error) {
		return c.core.obtainRecorded(ctx, d, recordedRecipe(entry, FromDisk), info.Names...)
	})
}

// obtainRecorded is obtain for a recipe that names may have led to.
func (c *core) obtainRecorded(ctx context.Context, d *device, r *recipe, names ...cache.Ref) (part, error) {
	p, err := c.obtain(ctx, d, r)
	if err != nil || r.recorded == nil || r.recorded.Key == r.inputsFor(d).Key() {
		return p, err
	}
	for _, name := range names {
		// A name that has moved on to newer source must not be brought back.
		if key, err := c.cache.Resolve(name, d.fingerprint); err == nil && key == r.recorded.Key {
			c.remember(name, p.build)
		}
	}
	return p, nil
}

type nameID struct {
	device *device
	ref    string
}

func idOf(ref cache.Ref, d *device) nameID { return nameID{d, fmt.Sprintf("%q", ref)} }

// remember makes ref lead to b: in the cache or, where that cannot be, in this context.
func (c *core) remember(ref cache.Ref, b *build) {
	if ref.Name == "" {
		return
	}
	// A build that is not cached is recorded too, so that the name cannot lead to older code.
	recorded := c.cache.Record(ref, b.recipe.inputsFor(b.device)) == nil && c.writable() && b.uncacheable == ""
	t := &c.builds
	t.mu.Lock()
	defer t.mu.Unlock()
	if recorded {
		delete(t.names, idOf(ref, b.device))
		return
	}
	if t.names == nil {
		t.names = map[nameID]*recipe{}
	}
	t.names[idOf(ref, b.device)] = b.recipe
}

// recall returns the recipe that ref leads to on d.
func (c *core) recall(ctx context.Context, ref cache.Ref, d *device) (*recipe, error) {
	c.builds.mu.Lock()
	r := c.builds.names[idOf(ref, d)]
	c.builds.mu.Unlock()
	if r != nil {
		return r, nil
	}
	entry, tier, err := c.cache.LookupName(ctx, ref, d.fingerprint)
	if err != nil {
		return nil, err
	}
	return recordedRecipe(entry, originOf(tier)), nil
}
