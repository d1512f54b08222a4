//go:build unix

package sharedfile

import (
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// A Lock is a file that exists only while one caller holds it. A holder that dies frees it.
type Lock struct{ file *flock.Flock }

// TryLock returns nil, nil if the lock is busy.
func TryLock(path string, perm fs.FileMode) (*Lock, error) {
	// NFS locks only files that are open for writing.
	l := &Lock{flock.New(path, flock.SetFlag(os.O_RDWR|os.O_CREATE|safeFlags), flock.SetPermissions(perm))}
	if locked, err := l.file.TryLock(); !locked {
		if _, cannotOpen := err.(*fs.PathError); err != nil && !cannotOpen { //nolint:errorlint // only an unwrapped one is from the open
			_ = os.Remove(path) // the file system has no locks, so nobody holds it
		}
		return nil, err
	}
	if !l.atPath() { // its last holder removed it between our open and our lock
		return nil, l.file.Unlock()
	}
	return l, nil
}

// atPath reports whether the locked file is still the one that others open.
func (l *Lock) atPath() bool {
	held, err := l.file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Lstat(l.file.Path())
	return err == nil && os.SameFile(held, named)
}

// Touch shows waiters that the holder is alive.
func (l *Lock) Touch(now time.Time) {
	if l.atPath() {
		_ = Touch(l.file.Path(), now)
	}
}

// Release ignores errors: a file that stays is used again.
func (l *Lock) Release() {
	if l.atPath() {
		_ = os.Remove(l.file.Path())
	}
	_ = l.file.Unlock()
}
