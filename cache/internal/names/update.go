package names

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/format"
	"github.com/clkit/clkit/internal/sharedfile"
)

var (
	// outdatedTime marks a record as out of date. On Windows, a file's time is all that
	// can be changed while another program keeps writers out. The date is arbitrary,
	// but fits FAT and is none that archives and images give their files.
	outdatedTime = time.Date(1991, time.July, 13, 11, 22, 34, 0, time.UTC)

	// ErrOutdated means that a record has that mark.
	ErrOutdated = format.Damaged("it is out of date, and was in use when a later build had to replace it")

	errLongName = errors.New("with its options it is over the limit of 1 MiB and 65,536 options")
)

// Record stores a new build, for its device and as the latest. It reports whether
// the device's record now leads to another key, as Restore and Adopt do.
func (t *Table) Record(rec format.Record) (changed bool, err error) {
	return t.update(rec, func(_, _ status) []format.Record { return withLatest(rec) })
}

// RecordIfAbsent is Record for a name that the directory does not know. It warns of a failure.
func (t *Table) RecordIfAbsent(rec format.Record) {
	_, _ = t.update(rec, func(own, latest status) []format.Record {
		if own.absent() && latest.absent() {
			return withLatest(rec)
		}
		return nil // a build came first
	})
}

// Restore is Record for a program that is not a new build. It leaves a name that
// has moved on to another source, and fails for one whose record is lost.
func (t *Table) Restore(rec format.Record) (changed bool, err error) {
	var lost error
	changed, err = t.update(rec, func(own, latest status) (records []format.Record) {
		isLatest, next := latest.leadsTo(rec.Source), rec
		switch {
		case own.absent() && latest.absent():
			return withLatest(rec)
		case own.leadsTo(rec.Source):
			next.Origin = own.Origin
			records = append(records, next)
		case isLatest && (!own.known() || own.Origin == format.Followed || !t.Dir.HasEntry(own.Key)):
			next.Origin = format.Followed
			records = append(records, next)
		case !own.known() && !latest.known():
			lost = cmp.Or(own.lost(), latest.lost())
		}
		if isLatest {
			next.Device, next.Origin = format.AnyDevice, latest.Origin
			records = append(records, next)
		}
		return records
	})
	return changed, cmp.Or(err, lost)
}

// Adopt stores a record from a bundle or the remote, and warns if that moves the name.
func (t *Table) Adopt(rec format.Record, isLatest bool) (changed bool, err error) {
	moved := false
	changed, err = t.update(rec, func(own, latest status) []format.Record {
		moved = own.known() && own.Source != rec.Source
		// A latest record that kept the old source would serve once this entry is evicted.
		if isLatest || latest.absent() || moved && latest.leadsTo(own.Source) {
			return withLatest(rec)
		}
		return []format.Record{rec}
	})
	if moved && changed {
		t.Warn("clkit: a name was moved to other code, which may be older", rec)
	}
	return changed, err
}

// withLatest returns rec, and its copy as the record of the latest build.
func withLatest(rec format.Record) []format.Record {
	latest := rec
	latest.Device = format.AnyDevice
	return []format.Record{rec, latest}
}

// update gives plan the status of rec's name on its device and on any, and writes
// those of plan's records that change something. It may call plan twice.
func (t *Table) update(rec format.Record, plan func(own, latest status) []format.Record) (changed bool, err error) {
	if t.Dir.ReadOnly {
		return false, nil
	}
	if len(rec.Ref.Options) > format.MaxItems || len(rec.Encode()) > format.MaxRecordSize {
		err := fmt.Errorf("cannot record the name %.80q: %w", rec.Ref.Name, errLongName)
		t.Dir.Warn(err)
		return false, err
	}
	if err := t.Dir.Prepare(); err != nil && !disk.Vanished(err) { // the write makes it again
		return false, t.Dir.WriteFailed(err)
	}
	var own, latest status
	due := func() []format.Record {
		own, latest = t.statuses(rec.Ref, rec.Device)
		return slices.DeleteFunc(plan(own, latest), func(next format.Record) bool {
			if next.Device != format.AnyDevice {
				return own.covers(next)
			}
			// Any entry with the same source serves as the latest. Otherwise two devices
			// would take the record from each other on every hit.
			return latest.covers(next) || latest.leadsTo(next.Source) && latest.Origin <= next.Origin && t.Dir.HasEntry(latest.Key)
		})
	}
	if len(due()) == 0 {
		return false, nil // a hit takes no lock
	}
	defer t.lock()()
	for _, next := range due() {
		if next.Device == format.AnyDevice {
			err = cmp.Or(err, t.write(next, latest))
		} else {
			failure := t.write(next, own)
			changed, err = failure == nil && next.Key != own.Key, cmp.Or(err, failure)
		}
	}
	return changed, err
}

// write replaces old by rec. If it cannot, it invalidates an old record of another source.
func (t *Table) write(rec format.Record, old status) error {
	if errors.Is(old.err, format.ErrNewerFormat) {
		return t.Dir.WriteFailed(old.err)
	}
	path := t.Dir.Path(disk.Records, rec.Ref.ID(rec.Device))
	err := t.Dir.Publish(rec.Encode(), t.Dir.RenameTo(path))
	inUse := errors.Is(err, sharedfile.ErrInUse)
	if inUse { // most programs that read a file still let others write it
		err = t.Dir.Overwrite(path, rec.Encode())
	}
	if err == nil {
		return nil
	}
	if !old.leadsTo(rec.Source) && (inUse || t.empty(path) != nil) {
		_ = sharedfile.Touch(path, outdatedTime) // if this fails too, Cache.Record warns
	}
	return t.Dir.WriteFailed(err)
}

// empty leaves a damaged record, which takes no room on a full disk. With
// none at all, a layer or the remote would answer with what it has.
func (t *Table) empty(path string) error {
	_ = sharedfile.Remove(path) // it may be a hard link to a layer's
	return t.Dir.Overwrite(path, nil)
}
