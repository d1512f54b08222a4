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
	"errors"
	"fmt"
	"io/fs"
	"os"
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
	err := t.Dir.Each(ctx, disk.Records, func(id format.Digest, _ string) {
		// Most entries have one name, in two records.
		rec, err := t.read(id, disk.AnyOwner)
		if list := refs[rec.Key]; err == nil && (list == nil || list[0].Compare(rec.Ref) != 0) {
			refs[rec.Key] = append(list, rec.Ref)
		}
	})
	for key, list := range refs {
		slices.SortFunc(list, format.Ref.Compare)
		refs[key] = slices.CompactFunc(list, func(a, b format.Ref) bool { return a.Compare(b) == 0 })
	}
	return refs, err
}

// Outgoing returns the names to send with each entry: the devices' records that
// are trusted and not stale. It also returns the check for the entries' files.
func (t *Table) Outgoing(ctx context.Context) (map[format.Digest][]format.Name, disk.Check, error) {
	check, err := t.Dir.Trust()
	if err != nil {
		return nil, nil, err
	}
	found := map[format.Digest][]format.Name{}
	return found, check, t.Dir.Each(ctx, disk.Records, func(id format.Digest, _ string) {
		if rec, err := t.read(id, check); err == nil && rec.Device != format.AnyDevice {
			if latest := t.status(rec.Ref, format.AnyDevice, check); (status{Record: rec}).unlessStale(latest).known() {
				found[rec.Key] = append(found[rec.Key], format.Name{Ref: rec.Ref, Origin: rec.Origin, Latest: !latest.differsFrom(rec.Source)})
			}
		}
	})
}

// Verify reads every record and list of retired ones, and reports each outcome.
func (t *Table) Verify(ctx context.Context, report func(path string, err error)) error {
	err := t.Dir.Each(ctx, disk.Records, func(id format.Digest, path string) {
		_, err := t.read(id, disk.AnyOwner)
		report(path, err)
	})
	if err != nil {
		return err
	}
	return t.Dir.Each(ctx, disk.Retired, func(id format.Digest, _ string) {
		_, err := t.readRetired(id, disk.AnyOwner)
		report(t.retiredPath(id), err)
	})
}

// Warn warns once for each name, version and source, whatever its options.
func (t *Table) Warn(message string, rec format.Record, attrs ...any) {
	cause := fmt.Sprintf("%q %q %x", rec.Ref.Name, rec.Ref.Version, rec.Source)
	t.Dir.Log.Once(message, cause, append([]any{"name", rec.Ref.Name, "version", rec.Ref.Version}, attrs...)...)
}

// ErrLost means that a directory knows a name, but not what it leads to.
var ErrLost = errors.New("the name's record cannot be used")

// A status is what a directory knows of a name on one device, or on any:
//
//   - its record;
//   - only the source, if the record is retired;
//   - only that there is one, if err wraps ErrLost;
//   - nothing, if err is any other error.
type status struct {
	format.Record
	err error
}

func (s status) known() bool  { return s.err == nil }
func (s status) absent() bool { return !s.known() && s.lost() == nil }
func (s status) hasKey() bool { return s.known() && !s.Retired() }

func (s status) lost() error {
	if errors.Is(s.err, ErrLost) {
		return s.err
	}
	return nil
}

func (s status) leadsTo(source format.Digest) bool { return s.known() && s.Source == source }

// differsFrom reports whether the name is there, and does not lead to source.
func (s status) differsFrom(source format.Digest) bool { return !s.absent() && !s.leadsTo(source) }

// covers reports whether writing next would add nothing.
func (s status) covers(next format.Record) bool {
	return s.known() && s.Key == next.Key && s.Origin <= next.Origin
}

// unlessStale drops a device's record that was made by following the latest
// record, if the latest has since moved to another source.
func (s status) unlessStale(latest status) status {
	if s.known() && s.Origin == format.Followed && latest.differsFrom(s.Source) {
		return status{err: fs.ErrNotExist}
	}
	return s
}

func (t *Table) statuses(r format.Ref, device format.Digest) (own, latest status) {
	check := t.check()
	return t.status(r, device, check), t.status(r, format.AnyDevice, check)
}

// check refuses every record of a directory that is not trusted.
func (t *Table) check() disk.Check {
	check, err := t.Dir.Trust()
	if errors.Is(err, disk.ErrUntrusted) {
		return func(disk.File) error { return err }
	} else if err != nil {
		return func(disk.File) error { return fs.ErrNotExist } // any file has appeared since, unchecked
	}
	return check
}

func (t *Table) status(r format.Ref, device format.Digest, check disk.Check) status {
	id := r.ID(device)
	rec, err := t.read(id, check)
	path := t.Dir.Path(disk.Records, id)
	if errors.Is(err, fs.ErrNotExist) {
		rec, path = format.Record{Ref: r, Device: device}, t.retiredPath(id)
		rec.Source, err = t.retiredSource(id, check)
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return status{rec, err}
	}
	if _, statErr := os.Lstat(path); statErr == nil {
		err = fmt.Errorf("%w: %w", ErrLost, err)
	}
	return status{err: err}
}

func (t *Table) read(id format.Digest, check disk.Check) (format.Record, error) {
	return disk.Load(t.Dir.Path(disk.Records, id), format.MaxRecordSize, check, func(data []byte, stat fs.FileInfo) (format.Record, error) {
		if stat.ModTime().Equal(outdatedTime) {
			return format.Record{}, ErrOutdated
		}
		rec, err := format.DecodeRecord(data)
		if err == nil && rec.Ref.ID(rec.Device) != id {
			return format.Record{}, format.ErrOtherName
		}
		return rec, err
	})
}
