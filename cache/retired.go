package cache

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
)

// A record that outlives its entry is retired: its file goes, and its source
// stays in a list. If the name were forgotten, a layer or the remote could
// answer for it with older code. There is a list for each first byte of the ids.
type retiredList map[Digest]Digest // from a record's id to its source; zero if it was damaged

const (
	retiredItemSize = 2 * len(Digest{})
	// maxRetiredSize is a million records, in each of the 256 lists.
	maxRetiredSize = 64 << 20
)

func (c *Cache) retiredPath(id Digest) string { return c.path(retiredFolder, Digest{id[0]}) }

func (l retiredList) encode() []byte {
	w := retiredMagic.begin()
	for _, id := range slices.SortedFunc(maps.Keys(l), func(a, b Digest) int { return bytes.Compare(a[:], b[:]) }) {
		w.digest(id)
		w.digest(l[id])
	}
	return seal(w.buf)
}

// readRetired returns the list that id belongs in, and what check says of its file.
func (c *Cache) readRetired(id Digest, check fileCheck) (list retiredList, refusal, err error) {
	list, err = readStored(c.retiredPath(id), maxRetiredSize, anyOwner, func(f storedFile) (retiredList, error) {
		refusal = check(f)
		data, err := f.readAll()
		if err != nil {
			return nil, err
		}
		body, err := retiredMagic.unseal(data)
		if err != nil {
			return nil, err
		}
		list := make(retiredList, len(body)/retiredItemSize)
		for r := (reader{buf: body}); len(r.buf) > 0; {
			item, source := r.digest(), r.digest()
			if r.failed || item[0] != id[0] {
				return nil, errMalformed
			}
			list[item] = source
		}
		return list, nil
	})
	return list, refusal, err
}

func (c *Cache) retiredSource(id Digest, check fileCheck) (Digest, error) {
	list, refusal, err := c.readRetired(id, check)
	source, found := list[id]
	switch {
	case err != nil:
		return Digest{}, err
	case !found:
		return Digest{}, fs.ErrNotExist
	case source == Digest{}:
		return Digest{}, damaged("it was removed as such")
	}
	return source, refusal
}

// retireRecords retires the damaged records, and the others that orphan accepts.
func (c *Cache) retireRecords(ctx context.Context, orphan func(rec record, path string) bool) error {
	check, err := c.trustDir()
	if err != nil {
		return nil // nothing may be written there, so the records stay
	}
	due := func(id Digest) (record, bool) {
		rec, err := c.readRecord(id, check)
		return rec, errors.Is(err, ErrDamaged) || err == nil && orphan(rec, c.path(recordFolder, id))
	}
	var (
		batch   []Digest
		failure error
	)
	for id, err := range c.walk(ctx, recordFolder, "") {
		if err != nil {
			return err
		}
		if len(batch) > 0 && batch[0][0] != id[0] {
			failure, batch = cmp.Or(failure, c.retire(batch, due)), batch[:0]
		}
		if _, ok := due(id); ok {
			batch = append(batch, id)
		}
	}
	return cmp.Or(failure, c.retire(batch, due))
}

// retire moves into their one list the records that are still due. It writes
// the list first, so that no reader misses a record in both places.
func (c *Cache) retire(ids []Digest, due func(Digest) (record, bool)) error {
	if len(ids) == 0 {
		return nil
	}
	defer c.lockNames()()
	list, _, err := c.readRetired(ids[0], anyOwner)
	if errors.Is(err, fs.ErrNotExist) {
		list = retiredList{}
	} else if err != nil {
		c.warnOnce("clkit: records of names are piling up; run clcache verify --repair", rootCause(err).Error(), "error", err)
		return nil
	}
	before, keys := maps.Clone(list), map[Digest]Key{}
	for _, id := range ids {
		switch rec, ok := due(id); {
		case !ok:
		case rec.origin != followed:
			list[id], keys[id] = rec.source, rec.key
		default: // what it followed will answer again
			keys[id] = rec.key
			if rec.device != anyDevice && list[id] != rec.source {
				delete(list, id)
			}
		}
	}
	if !maps.Equal(list, before) {
		if err := c.publish(list.encode(), func(temp string) error { return c.rename(temp, c.retiredPath(ids[0])) }); err != nil {
			return unwritable(err)
		}
	}
	var failure error
	for id, key := range keys {
		if rec, ok := due(id); ok && rec.key == key { // a build may have gone on without the lock
			failure = cmp.Or(failure, remove(c.path(recordFolder, id)))
		}
	}
	return failure
}
