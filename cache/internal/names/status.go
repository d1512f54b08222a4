package names

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/format"
)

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
