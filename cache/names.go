package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

// Record makes r lead to the entry for in. Call it after every successful build,
// hits included: it writes only what has changed. Record a build that is not
// cached too, so that the name does not lead to older code. With a [Remote], a
// change is uploaded once its entry is finished.
//
// Record writes nothing in modes Off and ReadOnly, or for a Ref with no name. A
// record that it cannot update it tries to spoil, which makes lookups fail. It
// logs a warning if r still leads to another source, as it does when a [Bundle]
// has one.
func (c *Cache) Record(r Ref, in Inputs) error {
	if r.Name == "" {
		return nil
	}
	rec := recordOf(r, in, built)
	changed, err := c.updateName(rec, func(_, _ standing) []record { return []record{rec, rec.asLatest()} })
	if changed {
		c.queueUpload(rec.key, false)
	}
	c.warnIfOutranked(rec, err == nil && c.mode.writes())
	return err
}

// Restore is [Cache.Record] for a program that is not a new build of r: one that
// is stored again, or was compiled from a recorded source. It leaves a name that
// has moved on to another source, and fails for one whose record is damaged.
func (c *Cache) Restore(r Ref, in Inputs) error {
	if r.Name == "" {
		return nil
	}
	rec := recordOf(r, in, built)
	var lost error
	changed, err := c.updateName(rec, func(own, latest standing) (records []record) {
		isOwn, isLatest := own.leadsTo(in.Source), latest.leadsTo(in.Source)
		switch {
		case own.absent() && latest.absent():
			return []record{rec, rec.asLatest()}
		case isOwn:
			records = append(records, rec.like(own))
		case isLatest && (!own.known() || own.origin == followed || !c.hasEntry(own.key)):
			records = append(records, recordOf(r, in, followed))
		case !own.known() && !latest.known():
			lost = cmp.Or(own.lost(), latest.lost())
		}
		if isLatest {
			records = append(records, rec.asLatest().like(latest))
		}
		return records
	})
	if changed {
		c.queueUpload(rec.key, false)
	}
	return cmp.Or(err, lost)
}

// updateName writes what plan makes of the standing of rec's name on its device
// and on any. It reports whether the device's record leads to another key.
func (c *Cache) updateName(rec record, plan func(own, latest standing) []record) (changed bool, err error) {
	if !c.mode.writes() {
		return false, nil
	}
	if len(rec.ref.Options) > maxItems || len(rec.encode()) > maxRecordSize {
		err := fmt.Errorf("cannot record the name %.80q: %w", rec.ref.Name, errLongName)
		c.warn(err)
		return false, err
	}
	if err := c.prepareDir(); err != nil && !vanished(err) { // the write makes it again
		return false, c.writeFailed(err)
	}
	var own, latest standing
	due := func() []record {
		own, latest = c.standings(rec.ref, rec.device)
		return slices.DeleteFunc(plan(own, latest), func(next record) bool {
			if next.device != anyDevice {
				return own.is(next)
			}
			// Any entry with the same source serves as the latest. Otherwise two devices
			// would take the record from each other on every hit.
			return latest.is(next) || latest.leadsTo(next.source) && latest.origin <= next.origin && c.hasEntry(latest.key)
		})
	}
	if len(due()) == 0 {
		return false, nil // a hit takes no lock
	}
	defer c.lockNames()()
	for _, next := range due() {
		old := latest
		if next.device != anyDevice {
			old = own
		}
		failure := c.writeRecord(next, old)
		changed = changed || failure == nil && next.device != anyDevice && next.key != own.key
		err = cmp.Or(err, failure)
	}
	return changed, err
}

func (c *Cache) lockNames() (unlock func()) { return c.lockBriefly(&c.namesMu, namesLock) }

func (c *Cache) hasEntry(k Key) bool {
	_, err := os.Lstat(c.Path(k))
	return !errors.Is(err, fs.ErrNotExist)
}

// Resolve returns the key that r was last recorded with on f. Failing that, or
// if only that entry is gone, it returns the key of r's latest build on any
// device, whose source the caller can compile. Every error wraps [ErrMiss].
func (c *Cache) Resolve(r Ref, f Fingerprint) (Key, error) {
	if _, err := c.trustForReading(); err != nil {
		return Key{}, miss(err)
	}
	own, latest := c.standings(r, f.Digest())
	own = own.under(latest)
	switch {
	case own.hasKey() && (c.hasEntry(own.key) || !latest.hasKey() || !c.hasEntry(latest.key)):
		return own.key, nil
	case latest.hasKey():
		return latest.key, nil
	}
	return Key{}, miss(fmt.Errorf("no record of %q: %w", r.Name, cmp.Or(own.lost(), latest.lost(), fs.ErrNotExist)))
}

// RecordedSource returns the source of r's last build on f or, failing that, on
// any device. Removing entries does not change it, so a change means a later
// build or import. The digest is zero if the record is damaged, and ok is false
// if the directory has none or the mode is Off.
func (c *Cache) RecordedSource(r Ref, f Fingerprint) (source Digest, ok bool) {
	if c.mode == Off {
		return Digest{}, false
	}
	own, latest := c.standings(r, f.Digest())
	for _, s := range []standing{own, latest} {
		if s.known() && s.origin != followed {
			return s.source, true
		}
	}
	return Digest{}, cmp.Or(own.lost(), latest.lost()) != nil
}

// namesByKey reads every record. It skips the bad ones, which Verify reports.
func (c *Cache) namesByKey(ctx context.Context) (map[Key][]Ref, error) {
	names := map[Key][]Ref{}
	for id, err := range c.walk(ctx, recordFolder, "") {
		if err != nil {
			return nil, err
		}
		// Most entries have one name, in two records.
		rec, err := c.readRecord(id, anyOwner)
		if list := names[rec.key]; err == nil && (list == nil || compareRefs(list[0], rec.ref) != 0) {
			names[rec.key] = append(list, rec.ref)
		}
	}
	for key, list := range names {
		slices.SortFunc(list, compareRefs)
		names[key] = slices.CompactFunc(list, func(a, b Ref) bool { return compareRefs(a, b) == 0 })
	}
	return names, nil
}
