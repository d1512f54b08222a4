//go:build unix

package sharedfile

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// safeFlags keep an open from hanging on a pipe or following a link.
const safeFlags = unix.O_NONBLOCK | unix.O_NOFOLLOW

// Open opens a file that the user named, for reading. It does not hang on a pipe.
func Open(path string) (*os.File, error) { return os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0) }

// OpenFile is [os.OpenFile] for clkit's own files. It neither hangs on a pipe nor follows a link.
func OpenFile(path string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, flag|safeFlags, perm)
}

// Rename puts from in the place of to in one step.
func Rename(from, to string) error { return os.Rename(from, to) }

// Replace is [Rename]. Only Windows needs the spare name.
func Replace(from, to, _ string) error { return os.Rename(from, to) }

// Remove removes a file or an empty directory.
func Remove(path string) error { return os.Remove(path) }

// Touch sets a file's times to now. Only the owner may name a time, so for any
// other user who may write the file, the file system's clock says what now is.
func Touch(path string, now time.Time) error {
	err := os.Chtimes(path, now, now)
	if errors.Is(err, fs.ErrPermission) && unix.Utimes(path, nil) == nil {
		return nil
	}
	return err
}
