package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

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
			done.add(Transferred{Entries: 1, Bytes: e.Size})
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
	b := c.newBatch()
	err := b.pullFolder(ctx, devices, disk.Entries, b.pullEntry) // entries first, so that no name leads nowhere
	if err == nil {
		err = errors.Join(b.finish(b.pullFolder(ctx, devices, disk.Records, b.pullName)), c.checkKept(b.keys))
	}
	err = b.finish(err)
	return b.done, during("pulling from the "+c.remote.String(), err)
}

// pullFolder fetches the devices' objects in a folder while it lists them.
func (b *batch) pullFolder(ctx context.Context, devices []Fingerprint, f disk.Folder, fetch func(ctx context.Context, device, id format.Digest) error) error {
	return b.Run(ctx, func(ctx context.Context) error {
		digests := convert(devices, Fingerprint.Digest)
		for n, device := range digests {
			if slices.Contains(digests[:n], device) {
				continue
			}
			err := b.Client.List(ctx, device, f, func(id format.Digest) {
				b.Go(func(ctx context.Context) error { return during(f.FileName(id), fetch(ctx, device, id)) })
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (b *batch) pullEntry(ctx context.Context, device, k format.Digest) error {
	if e, err := b.c.retain(k); err == nil && e.State != format.Pending {
		b.size.Add(e.Size)
		b.count(Transferred{Present: 1}, k)
		return nil
	}
	e, err := b.Client.FetchEntry(ctx, device, k, b.Client.Accept)
	if err != nil {
		return disk.IgnoreMissing(err) // expired since it was listed
	}
	if b.size.Add(e.Size) > b.c.maxSize {
		return b.c.entries.OverCap("the entries' size")
	}
	if err := b.c.adopt(*e); err != nil {
		return err
	}
	b.count(Transferred{Entries: 1, Bytes: e.Size}, k)
	return nil
}

func (b *batch) pullName(ctx context.Context, device, id format.Digest) error {
	rec, err := b.Client.FetchRecord(ctx, device, id, b.Client.Accept)
	if err != nil || !b.c.disk.HasEntry(rec.Key) {
		return disk.IgnoreMissing(err)
	}
	rec.Origin = format.Pulled
	isLatest := true
	if b.c.names.HasOtherLatest(rec) {
		if isLatest, err = b.Client.IsLatest(ctx, rec.Ref, rec.Source, b.Client.Accept); err != nil {
			return err
		}
	}
	changed, err := b.c.names.Adopt(rec, isLatest)
	if changed {
		b.count(Transferred{Names: 1})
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
