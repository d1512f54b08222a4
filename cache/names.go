package cache

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

// maxRecordSize is far above any real name with its options.
const maxRecordSize = 1 << 20

// A Ref asks for a program by name, without its source. Options are compared as
// they are: compute spells each definition -DNAME=VALUE and leaves out -I.
type Ref struct {
	Name    string   `json:"name"`
	Version string   `json:"version"`
	Options []string `json:"options,omitempty"`
}

func compareRefs(a, b Ref) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version), slices.Compare(a.Options, b.Options))
}

// A record leads from a Ref on one device, or on any, to a key.
type record struct {
	ref    Ref
	device Digest // of the fingerprint, or anyDevice
	key    Key
	source Digest
}

// anyDevice marks the record of a Ref's latest build, wherever that was.
var anyDevice Digest

func recordID(r Ref, device Digest) Digest {
	var w writer
	w.string(recordScheme)
	w.ref(r)
	w.digest(device)
	return sha256.Sum256(w.buf)
}

func (r record) encode() []byte {
	w := recordMagic.begin()
	w.ref(r.ref)
	w.digest(r.device)
	w.digest(Digest(r.key))
	w.digest(r.source)
	return seal(w.buf)
}

var errOtherName = damaged("it belongs to another name")

func parseRecord(data []byte) (record, error) {
	body, err := recordMagic.unseal(data)
	if err != nil {
		return record{}, err
	}
	r := reader{buf: body}
	rec := record{ref: r.ref(), device: r.digest(), key: Key(r.digest()), source: r.digest()}
	if r.failed {
		return record{}, errMalformed
	}
	return rec, nil
}

func decodeRecord(data []byte, id Digest) (record, error) {
	rec, err := parseRecord(data)
	if err == nil && recordID(rec.ref, rec.device) != id {
		return record{}, errOtherName
	}
	return rec, err
}

func (c *Cache) readRecord(id Digest, check fileCheck) (record, error) {
	return readStored(c.path(recordFolder, id), maxRecordSize, check, func(f storedFile) (record, error) {
		data, err := f.readAll()
		if err != nil {
			return record{}, err
		}
		return decodeRecord(data, id)
	})
}

// Record makes r lead to the entry for in. Call it after every successful build,
// hits included: it writes only what has changed. A record that it cannot update
// it tries to remove. Record a build that is not cached too, so that the name
// does not lead to older code. It does nothing in modes Off and ReadOnly, or for a Ref
// with no name. With a [Remote], a change is uploaded once its entry is finished.
func (c *Cache) Record(r Ref, in Inputs) error {
	changed, err := c.record(r, in)
	if changed {
		c.queueUpload(in.Key(), false)
	}
	return err
}

func (c *Cache) record(r Ref, in Inputs) (changed bool, err error) {
	if !c.mode.writes() || r.Name == "" {
		return false, nil
	}
	if err := c.prepareDir(); err != nil {
		return false, c.writeFailed(err)
	}
	check, err := c.trustDir()
	if errors.Is(err, fs.ErrNotExist) {
		check = func(fs.FileInfo) error { return fs.ErrNotExist } // removed just now: write afresh
	} else if err != nil {
		return false, c.writeFailed(err)
	}
	own := record{ref: r, device: in.Fingerprint.Digest(), key: in.Key(), source: in.Source}
	latest := own
	latest.device = anyDevice
	changed, err = c.updateRecord(own, check)
	_, latestErr := c.updateRecord(latest, check)
	return changed, errors.Join(err, latestErr)
}

func (c *Cache) updateRecord(rec record, check fileCheck) (changed bool, err error) {
	id := recordID(rec.ref, rec.device)
	old, err := c.readRecord(id, check)
	if errors.Is(err, ErrNewerFormat) {
		return false, err
	}
	// Any entry with the same source serves as the latest. Otherwise two devices
	// would take the record from each other on every hit.
	if err == nil && (old.key == rec.key || rec.device == anyDevice && old.source == rec.source && c.hasEntry(old.key)) {
		return false, nil
	}
	path, data := c.path(recordFolder, id), rec.encode()
	if len(data) > maxRecordSize || len(rec.ref.Options) > maxItems {
		return false, fmt.Errorf("cannot record the name: %w", overLimit("with its options it", maxRecordSize))
	}
	if err := c.publish(data, func(temp string) error { return c.rename(temp, path) }); err != nil {
		_ = os.Remove(path) // no record is better than a stale one
		return false, c.writeFailed(err)
	}
	return true, nil
}

func (c *Cache) hasEntry(k Key) bool {
	_, err := os.Lstat(c.Path(k))
	return !errors.Is(err, fs.ErrNotExist)
}

// Resolve returns the key that r was last recorded with on f. Failing that, or
// if only that entry is gone, it returns the key of r's latest build on any
// device, whose source the caller can compile. Every error wraps [ErrMiss].
func (c *Cache) Resolve(r Ref, f Fingerprint) (Key, error) {
	check, err := c.trustForReading()
	if err != nil {
		return Key{}, miss(err)
	}
	own, ownErr := c.readRecord(recordID(r, f.Digest()), check)
	if ownErr == nil && c.hasEntry(own.key) {
		return own.key, nil
	}
	latest, err := c.readRecord(recordID(r, anyDevice), check)
	switch {
	case err == nil && (ownErr != nil || c.hasEntry(latest.key)):
		return latest.key, nil
	case ownErr == nil:
		return own.key, nil
	}
	return Key{}, miss(fmt.Errorf("no record of %q: %w", r.Name, cmp.Or(ignoreMissing(ownErr), err)))
}

// namesByKey reads every record. It skips the bad ones, which Verify reports.
func (c *Cache) namesByKey(ctx context.Context) (map[Key][]Ref, error) {
	names := map[Key][]Ref{}
	for id, err := range c.walk(ctx, recordFolder, "") {
		if err != nil {
			return nil, err
		}
		rec, err := c.readRecord(id, anyOwner)
		if err != nil {
			continue
		}
		if at, found := slices.BinarySearchFunc(names[rec.key], rec.ref, compareRefs); !found {
			names[rec.key] = slices.Insert(names[rec.key], at, rec.ref)
		}
	}
	return names, nil
}
