// Package names keeps the records that lead from a program's name to its entry.
//
// A name has a record for each device, and one for its latest build on any
// device. Once a build is recorded, its name never leads to older code: a record
// that cannot be replaced is invalidated, and one whose entry is gone is retired,
// which keeps its source's digest.
package names

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/format"
)

// A Table holds the records of one directory. Reading takes no lock.
type Table struct {
	Dir *disk.Dir
	mu  sync.Mutex // taken with disk.NamesLock
}

func (t *Table) lock() (unlock func()) { return t.Dir.LockBriefly(&t.mu, disk.NamesLock) }

// Get returns r's record for a device, or for any. The record may be retired.
func (t *Table) Get(r format.Ref, device format.Digest) (format.Record, error) {
	check := t.check()
	s := t.status(r, device, check)
	if s.Origin == format.Followed && device != format.AnyDevice {
		s = s.unlessStale(t.status(r, format.AnyDevice, check))
	}
	return s.Record, s.err
}

// Resolve returns the key in r's record for a device. Without one, or if only that
// entry is gone, it returns the key of the latest build.
func (t *Table) Resolve(r format.Ref, device format.Digest) (format.Digest, error) {
	own, latest := t.statuses(r, device)
	own = own.unlessStale(latest)
	switch {
	case own.hasKey() && (t.Dir.HasEntry(own.Key) || !latest.hasKey() || !t.Dir.HasEntry(latest.Key)):
		return own.Key, nil
	case latest.hasKey():
		return latest.Key, nil
	}
	return format.Digest{}, fmt.Errorf("no record of %q: %w", r.Name, cmp.Or(own.lost(), latest.lost(), fs.ErrNotExist))
}

// Source returns the source of r's last build on a device, or else on any. It is
// zero, with ok set, if the record is lost.
func (t *Table) Source(r format.Ref, device format.Digest) (source format.Digest, ok bool) {
	own, latest := t.statuses(r, device)
	for _, s := range []status{own, latest} {
		if s.known() && s.Origin != format.Followed {
			return s.Source, true
		}
	}
	return source, cmp.Or(own.lost(), latest.lost()) != nil
}

// HasOtherLatest reports whether rec's name has a latest build that may not be of rec's source.
func (t *Table) HasOtherLatest(rec format.Record) bool {
	return t.status(rec.Ref, format.AnyDevice, t.check()).differsFrom(rec.Source)
}

// ByKey returns the sorted names of each entry. It skips bad records, which Verify reports.
func (t *Table) ByKey(ctx context.Context) (map[format.Digest][]format.Ref, error) {
	refs := map[format.Digest][]format.Ref{}
	err := t.Dir.Walk(ctx, disk.Records, "", func(id format.Digest) error {
		// Most entries have one name, in two records.
		rec, err := t.read(id, disk.AnyOwner)
		if list := refs[rec.Key]; err == nil && (list == nil || list[0].Compare(rec.Ref) != 0) {
			refs[rec.Key] = append(list, rec.Ref)
		}
		return nil
	})
	for key, list := range refs {
		slices.SortFunc(list, format.Ref.Compare)
		refs[key] = slices.CompactFunc(list, func(a, b format.Ref) bool { return a.Compare(b) == 0 })
	}
	return refs, err
}

// Outgoing returns the names to send with each entry: the devices' records that
// pass check and are not stale.
func (t *Table) Outgoing(ctx context.Context, check disk.Check) (map[format.Digest][]format.Name, error) {
	found := map[format.Digest][]format.Name{}
	return found, t.Dir.Walk(ctx, disk.Records, "", func(id format.Digest) error {
		if rec, err := t.read(id, check); err == nil && rec.Device != format.AnyDevice {
			if latest := t.status(rec.Ref, format.AnyDevice, check); (status{Record: rec}).unlessStale(latest).known() {
				found[rec.Key] = append(found[rec.Key], format.Name{Ref: rec.Ref, Origin: rec.Origin, Latest: !latest.differsFrom(rec.Source)})
			}
		}
		return nil
	})
}

// Verify reads every record and list of retired ones, and reports each outcome.
func (t *Table) Verify(ctx context.Context, report func(path string, err error)) error {
	err := t.Dir.Walk(ctx, disk.Records, "", func(id format.Digest) error {
		_, err := t.read(id, disk.AnyOwner)
		report(t.Dir.Path(disk.Records, id), err)
		return nil
	})
	if err != nil {
		return err
	}
	return t.Dir.Walk(ctx, disk.Retired, "", func(id format.Digest) error {
		_, err := t.readRetired(id, disk.AnyOwner)
		report(t.retiredPath(id), err)
		return nil
	})
}

// Warn warns once for each name, version and source, whatever its options.
func (t *Table) Warn(message string, rec format.Record, attrs ...any) {
	cause := fmt.Sprintf("%q %q %x", rec.Ref.Name, rec.Ref.Version, rec.Source)
	t.Dir.Log.Once(message, cause, append([]any{"name", rec.Ref.Name, "version", rec.Ref.Version}, attrs...)...)
}
