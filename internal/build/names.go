package build

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/bridge"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/source"
)

// Load returns for each device the program that was last built under a name.
func (b *Builder) Load(ctx context.Context, name, version string, options []string) ([]Result, error) {
	parsed, err := source.ParseOptions(options)
	if err != nil {
		return nil, fmt.Errorf("loading %q: %w", name, err)
	}
	ref := cache.Ref{Name: name, Version: version, Options: parsed.Identity()}
	return b.onEachDevice(ctx, func(d *device) (Result, error) {
		return b.obtainRecorded(ctx, d, []cache.Ref{ref}, func() (*resolved, error) {
			src, err := b.recall(ctx, ref, d)
			if err != nil {
				err = fmt.Errorf("program %q, version %q, options %q: %w; build it with Source.Name or `clcache warm --name` (%w)",
					name, version, ref.Options, errs.ErrNotFound, err)
			}
			return src, cmp.Or(ctx.Err(), err)
		})
	})
}

// Rebuild builds for each device the source that an entry recorded.
func (b *Builder) Rebuild(ctx context.Context, key cache.Key) ([]Result, error) {
	entry, err := b.Cache.Get(key)
	if err != nil {
		return nil, fmt.Errorf("entry %v: %w (%w)", key, errs.ErrNotFound, err)
	}
	var info cache.Info
	src := recordedSource(entry, FromDisk)
	if slices.ContainsFunc(b.devices, func(d *device) bool { return src.inputsFor(d).Key() != key }) {
		info, _ = b.Cache.Find(ctx, key.String()) // it reads every record, so it runs only if names must move
	}
	return b.onEachDevice(ctx, func(d *device) (Result, error) { return b.obtainRecorded(ctx, d, info.Names, src.itself) })
}

// obtainRecorded is obtain for a source that an entry may have recorded. If the
// program's key is not that entry's, the names are made to lead to the program.
func (b *Builder) obtainRecorded(ctx context.Context, d *device, names []cache.Ref, resolve func() (*resolved, error)) (Result, error) {
	r, err := b.obtain(ctx, d, resolve)
	if err == nil {
		err = b.noteUse(r, names...)
	}
	if err != nil || r.asked.recorded == nil || r.asked.recorded.Key == r.asked.inputsFor(d).Key() {
		return r, err
	}
	for _, name := range names {
		// A name from a bundle or a layer stays theirs, so that it follows their updates.
		if _, err := b.Cache.Resolve(name, d.fingerprints[0]); err == nil || b.recordOf(name, d).exists {
			_ = bridge.CacheOf(b.Cache).Restore(name, r.asked.inputsFor(d)) // the cache warns
		}
	}
	return r, nil
}

// nameID is the key of Builder.names.
func nameID(ref cache.Ref, d *device) string { return fmt.Sprintf("%d %q", d.position, ref) }

// unrecorded is a build whose name the cache could not record, so that only this Builder knows it.
type unrecorded struct {
	source    *resolved
	displaced nameRecord // what the cache had under the name at the time
}

// nameRecord is what the cache last recorded under a name. A damaged record exists, with a zero digest.
type nameRecord struct {
	source cache.Digest
	exists bool
}

func (b *Builder) recordOf(ref cache.Ref, d *device) nameRecord {
	digest, exists := bridge.CacheOf(b.Cache).RecordedSource(ref, d.fingerprints[0])
	return nameRecord{digest, exists}
}

// record makes ref lead to p: in the cache or, where that cannot be, in this Builder.
func (b *Builder) record(ref cache.Ref, p *Program) {
	if ref.Name == "" {
		return
	}
	// A program that is not cached is recorded too, so that the name cannot lead to older code.
	inputs := p.source.inputsFor(p.device)
	if p.source.uncacheable != "" { // its text does not determine it, so no entry of that text may serve
		inputs.Source = sha256.Sum256(inputs.Source[:])
	}
	if b.Cache.Record(ref, inputs) == nil && b.writable() && p.uncacheable == "" {
		b.names.Delete(nameID(ref, p.device))
	} else {
		b.names.Store(nameID(ref, p.device), unrecorded{p.source, b.recordOf(ref, p.device)})
	}
}

// recall returns the source that ref leads to on d.
func (b *Builder) recall(ctx context.Context, ref cache.Ref, d *device) (*resolved, error) {
	if found, ok := b.names.Load(nameID(ref, d)); ok {
		own, now := found.(unrecorded), b.recordOf(ref, d)
		if !now.exists || now.source == own.source.inputs.Source || now == own.displaced {
			return own.source, nil
		}
		b.names.CompareAndDelete(nameID(ref, d), own) // others have built other code under the name since
	}
	entry, tier, err := b.Cache.LookupName(ctx, ref, d.fingerprints[0])
	if err == nil {
		return recordedSource(entry, originOf(tier)), nil
	}
	// An earlier release's entry that has no source is found only under its own fingerprint.
	for _, former := range d.fingerprints[1:] {
		entry, tier, _ = b.Cache.LookupName(ctx, ref, former)
		if latest := b.recordOf(ref, d); entry != nil && (!latest.exists || latest.source == entry.Inputs.Source) {
			return recordedSource(entry, originOf(tier)), nil
		}
	}
	return nil, err
}
