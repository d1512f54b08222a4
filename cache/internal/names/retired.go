package names

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/format"
	"github.com/clkit/clkit/cache/internal/warn"
)

// retiredPath returns the list that id belongs in. There is one for each first byte.
func (t *Table) retiredPath(id format.Digest) string {
	return t.Dir.Path(disk.Retired, format.Digest{id[0]})
}

func (t *Table) readRetired(id format.Digest, check disk.Check) (format.RetiredList, error) {
	return disk.Load(t.retiredPath(id), format.MaxRetiredSize, check, func(data []byte, _ fs.FileInfo) (format.RetiredList, error) {
		return format.DecodeRetired(data, id[0])
	})
}

// retiredSource reads even a list that check refuses, so that only the names in it are lost.
func (t *Table) retiredSource(id format.Digest, check disk.Check) (format.Digest, error) {
	var refusal error
	list, err := t.readRetired(id, func(f disk.File) error {
		refusal = check(f)
		return nil
	})
	source, found := list[id]
	switch {
	case !found:
		return source, cmp.Or(err, fs.ErrNotExist)
	case source == format.Digest{}:
		return source, format.Damaged("it was removed as such")
	}
	return source, refusal
}

// Retire removes the files of the damaged records, and of those that orphan
// accepts, and keeps their sources in a list. If a name were forgotten, a layer or
// the remote could answer for it with older code.
func (t *Table) Retire(ctx context.Context, orphan func(key format.Digest, path string) bool) error {
	check, err := t.Dir.Trust()
	if err != nil {
		return nil // nothing may be written there, so the records stay
	}
	due := func(id format.Digest) (format.Record, bool) {
		rec, err := t.read(id, check)
		return rec, errors.Is(err, format.ErrDamaged) || err == nil && orphan(rec.Key, t.Dir.Path(disk.Records, id))
	}
	var batch []format.Digest
	var failure error
	err = t.Dir.Each(ctx, disk.Records, func(id format.Digest, _ string) {
		if len(batch) > 0 && batch[0][0] != id[0] {
			failure, batch = cmp.Or(failure, t.retire(batch, due)), batch[:0]
		}
		if _, ok := due(id); ok {
			batch = append(batch, id)
		}
	})
	if err != nil {
		return err
	}
	return cmp.Or(failure, t.retire(batch, due))
}

// retire takes ids that belong in one list, and retires those that are still due.
// It writes the list first, so that no reader misses a record in both places.
func (t *Table) retire(ids []format.Digest, due func(format.Digest) (format.Record, bool)) error {
	if len(ids) == 0 {
		return nil
	}
	defer t.lock()()
	list, err := t.readRetired(ids[0], disk.AnyOwner)
	if errors.Is(err, fs.ErrNotExist) {
		list = format.RetiredList{}
	} else if err != nil {
		t.Dir.Log.Once("clkit: records of names are piling up; run clcache verify --repair", warn.Cause(err), "error", err)
		return nil
	}
	before, keys := maps.Clone(list), map[format.Digest]format.Digest{}
	for _, id := range ids {
		switch rec, ok := due(id); {
		case !ok:
		case rec.Origin != format.Followed:
			list[id], keys[id] = rec.Source, rec.Key
		default: // it needs no place in the list: the record that it followed will answer again
			keys[id] = rec.Key
			if rec.Device != format.AnyDevice && list[id] != rec.Source {
				delete(list, id)
			}
		}
	}
	if !maps.Equal(list, before) {
		if err := t.Dir.Publish(list.Encode(), t.Dir.RenameTo(t.retiredPath(ids[0]))); err != nil {
			return disk.Unwritable(err)
		}
	}
	var failure error
	for id, key := range keys {
		if rec, ok := due(id); ok && rec.Key == key { // a build may have gone on without the lock
			failure = cmp.Or(failure, disk.Remove(t.Dir.Path(disk.Records, id)))
		}
	}
	return failure
}
