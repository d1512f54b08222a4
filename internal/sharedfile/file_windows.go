package sharedfile

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sys/windows"
)

const (
	// inUseTimeout outlasts a virus scanner's look at a new file. The go command waits as long.
	inUseTimeout = 2 * time.Second

	firstPause   = time.Millisecond
	longestPause = 32 * time.Millisecond

	shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
)

// errRemoved is for a file that keeps its name until its last reader is done,
// as a removed one does on FAT, on network shares and before Windows 10 1903.
var errRemoved = errors.New("it is being removed")

var lastStatus = windows.NewLazySystemDLL("ntdll.dll").NewProc("RtlGetLastNtStatus")

// retry calls try until it gives something other than ErrInUse, or time is up.
func retry(limit time.Duration, try func() error) error {
	deadline := time.Now().Add(limit)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		if err := try(); !errors.Is(err, ErrInUse) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(rand.N(pause))
	}
}

func isSharingViolation(err error) bool { return errors.Is(err, windows.ERROR_SHARING_VIOLATION) }

// createFile tells a file that is in use or being removed from one that is forbidden.
func createFile(path string, access, share, disposition, flags uint32) (*os.File, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	// Only the thread's last status tells why access was denied. Looking the
	// function up could change that status, so it comes first.
	_ = lastStatus.Addr()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	handle, err := windows.CreateFile(name, access, share, nil, disposition, flags, 0)
	switch {
	case err == nil:
		return os.NewFile(uintptr(handle), path), nil
	case isSharingViolation(err):
		return nil, ErrInUse
	case errors.Is(err, windows.ERROR_ACCESS_DENIED):
		if status, _, _ := lastStatus.Call(); windows.NTStatus(status) == windows.STATUS_DELETE_PENDING {
			return nil, errRemoved
		}
	}
	return nil, err
}

// Open opens a file that the user named, for reading.
func Open(path string) (*os.File, error) { return OpenFile(path, os.O_RDONLY, 0) }

// OpenFile is [os.OpenFile] that lets others replace or remove the file. It is
// for reading or else writing, with O_CREATE, O_EXCL and O_TRUNC.
func OpenFile(path string, flag int, _ fs.FileMode) (f *os.File, err error) {
	var access, disposition, flags uint32 = windows.GENERIC_READ, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS // for a directory
	if flag&os.O_WRONLY != 0 {
		access, flags = windows.GENERIC_WRITE, 0
	}
	if flag&os.O_EXCL != 0 {
		disposition = windows.CREATE_NEW
	} else if flag&os.O_CREATE != 0 {
		disposition = windows.OPEN_ALWAYS
	}
	err = retry(inUseTimeout, func() error {
		f, err = createFile(path, access, shareAll, disposition, flags)
		switch {
		case !errors.Is(err, errRemoved):
			return err
		case flag&os.O_CREATE != 0:
			return ErrInUse
		}
		return windows.ERROR_FILE_NOT_FOUND
	})
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	if flag&os.O_TRUNC != 0 {
		if err := f.Truncate(0); err != nil {
			return nil, errors.Join(err, f.Close())
		}
	}
	return f, nil
}

// Remove removes a file or an empty directory.
func Remove(path string) error {
	err := retry(inUseTimeout, func() error {
		err := unlink(path)
		if errors.Is(err, fs.ErrPermission) {
			if err = mayRemove(path); errors.Is(err, errRemoved) {
				return windows.ERROR_FILE_NOT_FOUND
			} else if err == nil {
				err = unlink(path) // the first try met an older file that was being removed
			}
		}
		if isSharingViolation(err) {
			return ErrInUse
		}
		return err
	})
	if err != nil {
		return &fs.PathError{Op: "remove", Path: path, Err: err}
	}
	return nil
}

// unlink goes through an os.Root, which asks that the name go at once, as on Unix.
func unlink(path string) error {
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return errors.Unwrap(os.Remove(path))
	}
	defer func() { _ = dir.Close() }()
	return errors.Unwrap(dir.Remove(filepath.Base(path)))
}

// mayRemove returns what, if anything, keeps this user from removing path.
func mayRemove(path string) error {
	f, err := createFile(path, windows.DELETE, shareAll, windows.OPEN_EXISTING, windows.FILE_FLAG_OPEN_REPARSE_POINT)
	if err != nil {
		return err
	}
	return f.Close()
}

// Touch sets a file's times to now, whoever has it open.
func Touch(path string, now time.Time) error { return os.Chtimes(path, now, now) }
