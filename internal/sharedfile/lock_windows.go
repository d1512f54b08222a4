package sharedfile

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// A Lock is a file that exists only while one caller holds it. A holder that dies frees it.
//
// To have the file open is to hold the lock: Windows lets in no second writer,
// and removes the file when it is closed.
type Lock struct{ file *os.File }

// TryLock returns nil, nil if the lock is busy.
func TryLock(path string, _ fs.FileMode) (*Lock, error) {
	f, err := createFile(path, windows.GENERIC_WRITE|windows.DELETE, windows.FILE_SHARE_READ, windows.OPEN_ALWAYS, windows.FILE_FLAG_DELETE_ON_CLOSE|windows.FILE_FLAG_OPEN_REPARSE_POINT)
	switch {
	case errors.Is(err, ErrInUse), errors.Is(err, errRemoved):
		return nil, nil
	case err != nil:
		return nil, &fs.PathError{Op: "lock", Path: path, Err: err}
	}
	l := &Lock{f}
	l.Touch(time.Now()) // the file may be that of an earlier holder, who seems stuck
	return l, nil
}

// Touch shows waiters that the holder is alive.
func (l *Lock) Touch(now time.Time) {
	t := windows.NsecToFiletime(now.UnixNano())
	_ = windows.SetFileTime(windows.Handle(l.file.Fd()), nil, &t, &t)
}

// Release frees the lock.
func (l *Lock) Release() { _ = l.file.Close() }
