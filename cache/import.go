package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/clkit/clkit/cache/internal/bundle"
	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/format"
)

// Import copies a bundle's entries into the directory, and makes names lead
// where the bundle says. With a nil fsys, name is an ordinary path. An entry that
// is already there stays, unless the bundle's is of a higher [State].
//
// The whole bundle is checked first, with its signature if any key is trusted,
// so a bad one changes nothing. Import fails for a bundle above the size cap,
// if eviction takes any of its entries before it ends, and in a mode that does
// not write.
func (c *Cache) Import(ctx context.Context, fsys fs.FS, name string) (done Transferred, err error) {
	defer func() { err = during("importing "+name, err) }()
	if err := c.mustWrite(); err != nil {
		return done, err
	}
	b, err := bundle.Open(fsys, name, c.bundlePolicy())
	if err != nil {
		return done, err
	}
	defer func() { _ = b.Close() }()
	keys, size := b.Keys()
	if size > c.maxSize {
		return done, c.entries.OverCap("the entries' size")
	}
	if err := b.Each(ctx, func(*format.Entry) error { return nil }); err != nil {
		return done, err
	}
	err = b.Each(ctx, func(e *format.Entry) error {
		if old, err := c.retain(e.Key); err == nil && old.State >= e.State {
			done.Present++
			return nil
		}
		err := c.adopt(*e)
		if err == nil {
			done.copied(e.Size)
		}
		return err
	})
	if err != nil {
		return done, err
	}
	for rec, latest := range b.AllRecords {
		if err := ctx.Err(); err != nil {
			return done, err
		}
		changed, err := c.names.Adopt(rec, latest)
		if err != nil {
			return done, err
		}
		if changed {
			done.Names++
		}
	}
	return done, c.checkKept(keys)
}

// Pull copies the remote's entries for the given devices, and their names, into
// the directory. It leaves finished entries that are already there, and makes
// names lead where the remote says.
//
// It goes on past what fails a check, and then reports the first. It stops once
// the entries alone would exceed the size cap. It fails if eviction takes any of
// them before it ends, and in a mode that does not write.
func (c *Cache) Pull(ctx context.Context, devices []Fingerprint) (Transferred, error) {
	if c.remote == nil {
		return Transferred{}, errNoRemote
	}
	if err := c.mustWrite(); err != nil {
		return Transferred{}, err
	}
	p := &pull{batch: c.newBatch()}
	err := p.each(ctx, devices, disk.Entries, p.entry) // entries first, so that no name leads nowhere
	if err == nil {
		err = errors.Join(p.finish(p.each(ctx, devices, disk.Records, p.name)), c.checkKept(p.keys))
	}
	err = p.finish(err)
	return p.done, during("pulling from the "+c.remote.String(), err)
}

type pull struct {
	*batch
	size atomic.Int64
	keys []format.Digest // of the entries copied or present; guarded by mu
}

// each fetches the devices' objects in a folder while it lists them.
func (p *pull) each(ctx context.Context, devices []Fingerprint, f disk.Folder, fetch func(ctx context.Context, device, id format.Digest) error) error {
	return p.Run(ctx, func(ctx context.Context) error {
		digests := convert(devices, Fingerprint.Digest)
		for n, device := range digests {
			if slices.Contains(digests[:n], device) {
				continue
			}
			err := p.Client.List(ctx, device, f, func(id format.Digest) {
				p.Go(func(ctx context.Context) error { return during(f.FileName(id), fetch(ctx, device, id)) })
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (p *pull) entry(ctx context.Context, device, k format.Digest) error {
	if e, err := p.c.retain(k); err == nil && e.State != format.Pending {
		p.size.Add(e.Size)
		p.count(func(n *Transferred) { n.Present, p.keys = n.Present+1, append(p.keys, k) })
		return nil
	}
	e, err := p.Client.FetchEntry(ctx, device, k)
	if err != nil {
		return disk.IgnoreMissing(err) // expired since it was listed
	}
	if p.size.Add(e.Size) > p.c.maxSize {
		return p.c.entries.OverCap("the entries' size")
	}
	if err := p.c.adopt(*e); err != nil {
		return err
	}
	p.count(func(n *Transferred) {
		n.copied(e.Size)
		p.keys = append(p.keys, k)
	})
	return nil
}

func (p *pull) name(ctx context.Context, device, id format.Digest) error {
	rec, err := p.Client.FetchRecord(ctx, device, id)
	if err != nil || !p.c.disk.HasEntry(rec.Key) {
		return disk.IgnoreMissing(err)
	}
	rec.Origin = format.Pulled
	isLatest := true
	if p.c.names.HasOtherLatest(rec) {
		if isLatest, err = p.Client.IsLatest(ctx, rec.Ref, rec.Source, p.c.remotePolicy()); err != nil {
			return err
		}
	}
	changed, err := p.c.names.Adopt(rec, isLatest)
	if changed {
		p.count(func(n *Transferred) { n.Names++ })
	}
	return err
}

func (c *Cache) mustWrite() error {
	if !c.mode.writes() {
		return fmt.Errorf("the cache's mode is %v, which writes nothing; set %s=on", c.mode, envMode)
	}
	return nil
}

// adopt stores an entry from a bundle or the remote. Unlike Put, it leaves Host
// alone and uploads nothing. An entry without its source keeps the stored one's.
func (c *Cache) adopt(e format.Entry) error {
	if e.Created.Equal(format.NoTime) {
		e.Created = c.disk.Now()
	}
	if !c.omitSrc && !e.Parts.Has(format.PartSource) {
		if old, err := c.peek(e.Key); err == nil && old.Parts.Has(format.PartSource) {
			e.Parts = maps.Clone(e.Parts)
			e.Parts[format.PartSource] = old.Parts[format.PartSource]
		}
	}
	return c.put(e, true)
}

// retain reads the directory's entry for k, and marks it as used at once. That puts
// it last in line for eviction, with the entries that are being copied.
func (c *Cache) retain(k Key) (*format.Entry, error) {
	e, err := c.peek(k)
	if err == nil {
		_ = c.entries.MarkUsed(k, c.disk.Now()) // at worst it is evicted, and reported
	}
	return e, err
}

// checkKept finishes the eviction that an import or pull has caused, and fails if that took any of keys.
func (c *Cache) checkKept(keys []format.Digest) error {
	if len(keys) == 0 {
		return nil
	}
	c.entries.Upkeep()
	if evicted := slices.DeleteFunc(keys, c.disk.HasEntry); len(evicted) > 0 {
		return fmt.Errorf("the cache has already evicted %d of the entries, to get a tenth under its cap of %s; raise %s",
			len(evicted), humanize.IBytes(uint64(c.maxSize)), envMax)
	}
	return nil
}
