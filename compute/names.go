package compute

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/fingerprint"
	"github.com/clkit/clkit/internal/source"
)

// Load returns a program without its source files. For each device it is the
// one last built under ref on that device or, failing that, on any. So raise the
// version, or build on every device, when the source changes. The caller's
// bundles are asked first.
//
// Load does not fall back on older code: if that build's entry is gone from every
// tier, it gives [ErrNotFound]. A build that cannot record its name, as in modes
// Off and ReadOnly, is known only to its own context, and logs a warning if
// others would load something else.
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
	var info cache.Info
	r := recordedRecipe(entry, FromDisk)
	if slices.ContainsFunc(c.core.devices, func(d *device) bool { return r.inputsFor(d).Key() != key }) {
		info, _ = c.core.cache.Find(ctx, key.String()) // it reads every record
	}
	return c.assemble(ctx, func(d *device) (part, error) {
		return c.core.obtainRecorded(ctx, d, r, info.Names...)
	})
}

// obtainRecorded is obtain for a recipe that names may have led to.
func (c *core) obtainRecorded(ctx context.Context, d *device, r *recipe, names ...cache.Ref) (part, error) {
	p, err := c.obtain(ctx, d, r)
	if err != nil || r.recorded == nil || r.recorded.Key == r.inputsFor(d).Key() {
		return p, err
	}
	for _, name := range names {
		// A name from a bundle or a layer stays theirs, so that it follows their updates.
		if _, err := c.cache.Resolve(name, d.fingerprint); err == nil || c.inCache(name, d) != nil {
			_ = c.cache.Restore(name, r.inputsFor(d)) // the cache warns
		}
	}
	return p, nil
}

// A nameID finds what this context built under a name that the cache could not
// record or, with displaced, what the cache had under that name at the time.
type nameID struct {
	device    *device
	ref       string
	displaced bool
}

func idsOf(ref cache.Ref, d *device) (built, displaced nameID) {
	text := fmt.Sprintf("%q", ref)
	return nameID{d, text, false}, nameID{d, text, true}
}

// remember makes ref lead to b: in the cache or, where that cannot be, in this context.
func (c *core) remember(ref cache.Ref, b *build) {
	if ref.Name == "" {
		return
	}
	// A build that is not cached is recorded too, so that the name cannot lead to older code.
	inputs := b.recipe.inputsFor(b.device)
	if b.recipe.uncacheable != "" { // its text does not determine it, so no entry of that text may serve
		inputs.Source = sha256.Sum256(inputs.Source[:])
	}
	recorded := c.cache.Record(ref, inputs) == nil && c.writable() && b.uncacheable == ""
	var displaced *recipe
	if !recorded {
		displaced = c.inCache(ref, b.device)
	}
	builtID, displacedID := idsOf(ref, b.device)
	t := &c.builds
	t.mu.Lock()
	defer t.mu.Unlock()
	if recorded {
		delete(t.names, builtID)
		delete(t.names, displacedID)
		return
	}
	if t.names == nil {
		t.names = map[nameID]*recipe{}
	}
	t.names[builtID], t.names[displacedID] = b.recipe, displaced
}

// inCache returns a recipe with only the source digest of ref's last recorded build, or nil.
func (c *core) inCache(ref cache.Ref, d *device) *recipe {
	if digest, ok := c.cache.RecordedSource(ref, d.fingerprint); ok {
		return &recipe{inputs: cache.Inputs{Source: digest}}
	}
	return nil
}

// remembered returns what this context built as ref, unless another has built other code since.
func (c *core) remembered(ref cache.Ref, d *device) *recipe {
	builtID, displacedID := idsOf(ref, d)
	t := &c.builds
	t.mu.Lock()
	built, displaced := t.names[builtID], t.names[displacedID]
	t.mu.Unlock()
	if built == nil {
		return nil
	}
	now := c.inCache(ref, d)
	if now == nil || now.inputs.Source == built.inputs.Source || displaced != nil && now.inputs.Source == displaced.inputs.Source {
		return built
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.names[builtID] == built {
		delete(t.names, builtID)
		delete(t.names, displacedID)
	}
	return nil
}

// recall returns the recipe that ref leads to on d.
func (c *core) recall(ctx context.Context, ref cache.Ref, d *device) (*recipe, error) {
	if r := c.remembered(ref, d); r != nil {
		return r, nil
	}
	entry, tier, err := c.cache.LookupName(ctx, ref, d.fingerprint)
	if err == nil {
		return recordedRecipe(entry, originOf(tier)), nil
	}
	// An earlier release's entry that has no source serves only its own fingerprint.
	if former, changed := fingerprint.Former(d.Device); changed {
		entry, tier, _ = c.cache.LookupName(ctx, ref, former)
		if latest := c.inCache(ref, d); entry != nil && (latest == nil || latest.inputs.Source == entry.Inputs.Source) {
			return recordedRecipe(entry, originOf(tier)), nil
		}
	}
	return nil, err
}
