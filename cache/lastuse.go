package cache

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/clkit/clkit/internal/sharedfile"
)

// touchInterval is how far an entry's time of last use may lag. It spares nearly
// all hits a write, and eviction needs no finer order.
const touchInterval = time.Hour

func (c *Cache) noteHit(k Key, lastUsed time.Time) {
	// A time in the future, left by a wrong clock, would outlive every eviction.
	now := c.now()
	if !c.mode.writes() || now.Sub(lastUsed).Abs() <= touchInterval {
		return
	}
	c.background(func() {
		if err := c.markUsed(k, now); c.shared && errors.Is(err, fs.ErrPermission) {
			c.warnOnce("clkit: your hits do not keep entries from eviction; let every user write the shared directory's folders, as with umask 002", "", "dir", c.dir, "error", err)
		}
	})
}

// markUsed sets the time by which an entry is evicted. In a shared directory,
// a file that only another user may write gives way to this user's copy.
func (c *Cache) markUsed(k Key, now time.Time) error {
	path := c.Path(k)
	if err := sharedfile.Touch(path, now); !c.shared || !errors.Is(err, fs.ErrPermission) {
		return err
	}
	var original fs.FileInfo
	data, err := readStored(path, maxEntrySize, anyOwner, func(f storedFile) ([]byte, error) {
		original = f.stat
		return f.readAll()
	})
	if err != nil {
		return err
	}
	return c.publishOnce(data, func(temp string) error {
		_, unlock := c.lockLedger()
		defer unlock()
		if current, err := os.Lstat(path); err != nil || !os.SameFile(current, original) || !current.ModTime().Equal(original.ModTime()) {
			return err // it was removed or stored again meanwhile
		}
		return c.renameEntry(temp, k)
	})
}
