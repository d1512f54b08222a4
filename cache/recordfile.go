package cache

import (
	"errors"
	"os"
	"time"

	"github.com/clkit/clkit/internal/sharedfile"
)

// voidTime marks a record as out of date. On Windows, a file's time is all that
// can be changed while another program keeps writers out. The date is arbitrary,
// but fits FAT and is none that archives and images give their files.
var voidTime = time.Date(1991, time.July, 13, 11, 22, 34, 0, time.UTC)

var errVoid = damaged("it is out of date, and was in use when a later build had to replace it")

// writeRecord leaves no record of another source in force, even if it fails.
func (c *Cache) writeRecord(rec record, old standing) error {
	if errors.Is(old.err, ErrNewerFormat) {
		return c.writeFailed(old.err)
	}
	path := c.path(recordFolder, recordID(rec.ref, rec.device))
	err := c.publish(rec.encode(), func(temp string) error { return c.rename(temp, path) })
	inUse := errors.Is(err, sharedfile.ErrInUse)
	if inUse { // most programs that read a file still let others write it
		err = c.overwrite(path, rec.encode())
	}
	if err == nil {
		return nil
	}
	if !old.leadsTo(rec.source) && (inUse || c.emptyRecord(path) != nil) {
		_ = sharedfile.Touch(path, voidTime) // if this fails too, Record warns
	}
	return c.writeFailed(err)
}

// emptyRecord leaves a damaged record, which takes no room on a full disk. With
// none at all, a layer or the remote would answer with what it has.
func (c *Cache) emptyRecord(path string) error {
	_ = sharedfile.Remove(path) // it may be a hard link to a layer's
	return c.overwrite(path, nil)
}

// overwrite changes a file in place. A read that meets it finds the file damaged.
func (c *Cache) overwrite(path string, data []byte) error {
	return c.makeWay(path, func() error {
		f, err := sharedfile.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, c.filePerm())
		if err != nil {
			return err
		}
		return writeAndClose(f, data)
	})
}
