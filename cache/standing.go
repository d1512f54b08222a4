package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// errLost means that a directory knows a name, but not what it leads to.
var errLost = errors.New("the name's record cannot be used")

// A standing is what a directory knows of a name on one device, or on any:
//
//   - its record;
//   - only the source, if the record is retired;
//   - only that there is one, if err wraps errLost;
//   - nothing, if err is any other error.
type standing struct {
	record
	err error
}

func (s standing) known() bool  { return s.err == nil }
func (s standing) absent() bool { return !s.known() && s.lost() == nil }
func (s standing) hasKey() bool { return s.known() && !s.retired() }

func (s standing) lost() error {
	if errors.Is(s.err, errLost) {
		return s.err
	}
	return nil
}

func (s standing) leadsTo(source Digest) bool { return s.known() && s.source == source }

// is reports whether writing next would add nothing.
func (s standing) is(next record) bool {
	return s.known() && s.key == next.key && s.origin <= next.origin
}

// under drops a device's record that only followed the latest, once that has moved on.
func (s standing) under(latest standing) standing {
	if s.known() && s.origin == followed && !latest.absent() && !latest.leadsTo(s.source) {
		return standing{err: fs.ErrNotExist}
	}
	return s
}

// like keeps the origin of the record that r replaces.
func (r record) like(old standing) record {
	r.origin = old.origin
	return r
}

func (c *Cache) standings(r Ref, device Digest) (own, latest standing) {
	check := c.recordCheck()
	return c.standing(r, device, check), c.standing(r, anyDevice, check)
}

// recordCheck refuses every record of a directory that is not trusted.
func (c *Cache) recordCheck() fileCheck {
	check, err := c.trustDir()
	if errors.Is(err, ErrUntrusted) {
		return func(storedFile) error { return err }
	} else if err != nil {
		return func(storedFile) error { return fs.ErrNotExist } // made just now
	}
	return check
}

func (c *Cache) standing(r Ref, device Digest, check fileCheck) standing {
	id := recordID(r, device)
	rec, err := c.readRecord(id, check)
	path := c.path(recordFolder, id)
	if errors.Is(err, fs.ErrNotExist) {
		rec, path = record{ref: r, device: device}, c.retiredPath(id)
		rec.source, err = c.retiredSource(id, check)
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return standing{rec, err}
	}
	if _, statErr := os.Lstat(path); statErr == nil {
		err = fmt.Errorf("%w: %w", errLost, err)
	}
	return standing{err: err}
}
