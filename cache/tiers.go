package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/clkit/clkit/cache/internal/bundle"
	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/entries"
	"github.com/clkit/clkit/cache/internal/format"
	"github.com/clkit/clkit/cache/internal/names"
	"github.com/clkit/clkit/cache/internal/remote"
)

// A Tier is the kind of place that an entry came from.
type Tier int

const (
	// TierDisk is the cache's directory, or a read-only one.
	TierDisk Tier = iota
	// TierBundle is a [Bundle].
	TierBundle
	// TierRemote is the [Remote].
	TierRemote
)

// String returns "disk", "bundle" or "remote".
func (t Tier) String() string {
	if t < TierDisk || t > TierRemote {
		return fmt.Sprintf("Tier(%d)", int(t))
	}
	return [...]string{"disk", "bundle", "remote"}[t]
}

// A source is a place that has entries and records. It returns [fs.ErrNotExist]
// for what it lacks. If it has a method Close(), [Cache.Close] calls that.
type source interface {
	fmt.Stringer
	Entry(ctx context.Context, device, k format.Digest) (*format.Entry, error)
	// Records returns r's record for a device or, for format.AnyDevice, records of its latest source.
	Records(ctx context.Context, r format.Ref, device format.Digest) ([]format.Record, error)
}

// A tier is a source, and all that lookups need to know about it.
type tier struct {
	source
	kind Tier // what a hit reports
	// A pinned tier ships with the program. It serves in mode Off, decides a name
	// before the directory does, and is asked first for the entries that it names.
	pinned bool
	// A remote tier is slow and may be down. It warns of its own outages, no build
	// waits to check a name against it, and the names that it decides are kept on disk.
	remote bool
}

// addTiers lists the tiers, in the order in which they are asked for an entry.
// To add a tier, write a source and append it here. Lookups need no change.
func (c *Cache) addTiers() error {
	c.own = &tier{source: ownDirectory{directory{c.entries}, c}, kind: TierDisk}
	tiers := []*tier{c.own}
	for _, at := range c.places {
		if at.isDir {
			tiers = append(tiers, &tier{source: directory{c.openDir(at.name, ReadOnly)}, kind: TierDisk})
		} else {
			tiers = append(tiers, &tier{source: &bundle.Layer{FS: at.fsys, Name: at.name, Policy: c.bundlePolicy()}, kind: TierBundle, pinned: true})
		}
	}
	c.layers = slices.Clone(tiers[1:])
	if err := c.openRemote(); err != nil {
		return err
	}
	if c.remote != nil {
		tiers = append(tiers, &tier{source: keptRemote{c.remote, c}, kind: TierRemote, remote: true})
	}

	var unpinned []*tier
	for _, t := range tiers {
		if t == c.own || t.pinned || c.mode != Off {
			c.entryOrder = append(c.entryOrder, t)
		}
		if t.pinned {
			c.nameOrder = append(c.nameOrder, t)
		} else {
			unpinned = append(unpinned, t)
		}
	}
	c.nameOrder = append(c.nameOrder, unpinned...)
	return nil
}

// A directory is a cache directory that is only read.
type directory struct{ store *entries.Store }

func (d directory) String() string { return "directory " + d.store.Dir.Root }

// trust treats a missing directory as a fault, and not as a miss.
func (d directory) trust() (disk.Check, error) {
	check, err := d.store.Dir.Trust()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("it does not exist")
	}
	return check, err
}

func (d directory) Entry(_ context.Context, _, k format.Digest) (*format.Entry, error) {
	check, err := d.trust()
	if err != nil {
		return nil, err
	}
	return d.store.Read(k, check)
}

func (d directory) Records(_ context.Context, r format.Ref, device format.Digest) ([]format.Record, error) {
	rec, err := d.store.Names.Get(r, device)
	if err == nil {
		return []format.Record{rec}, nil
	}
	if errors.Is(err, names.ErrLost) {
		return nil, err
	}
	_, distrust := d.trust()
	return nil, cmp.Or(distrust, err)
}

// ownDirectory is the cache's own. It heeds the mode, and a hit counts as a use.
type ownDirectory struct {
	directory
	c *Cache
}

func (o ownDirectory) Entry(_ context.Context, _, k format.Digest) (*format.Entry, error) {
	return o.c.get(k)
}

func (o ownDirectory) Records(ctx context.Context, r format.Ref, device format.Digest) ([]format.Record, error) {
	if _, err := o.c.trustForReading(); err != nil && !errors.Is(err, ErrUntrusted) {
		return nil, err
	}
	return o.directory.Records(ctx, r, device)
}

// keptRemote is the remote, with each hit kept in the directory.
type keptRemote struct {
	*remote.Client
	c *Cache
}

func (r keptRemote) Entry(ctx context.Context, device, k format.Digest) (*format.Entry, error) {
	e, err := r.Client.Entry(ctx, device, k)
	if err == nil && r.c.mode.writes() {
		_ = r.c.adopt(*e) // it warns
	}
	return e, err
}
