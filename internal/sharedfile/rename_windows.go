package sharedfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// readTime is how long Replace waits for the moment when a file has no reader.
const readTime = 250 * time.Millisecond

// Rename puts from in the place of to in one step. A file that is open here
// gives way on NTFS; on FAT, network shares and Wine it is in use.
func Rename(from, to string) error {
	return renameError(from, to, retry(inUseTimeout, func() error { return rename(from, to) }))
}

// Replace is [Rename] for a file that may be missing for a moment. One that
// stays open moves to spare, an unused name on its volume, and goes from there
// when its last reader is done.
func Replace(from, to, spare string) error {
	err := retry(readTime, func() error { return rename(from, to) })
	if errors.Is(err, ErrInUse) {
		err = retry(inUseTimeout-readTime, func() error { return displace(from, to, spare) })
	}
	return renameError(from, to, err)
}

func displace(from, to, spare string) error {
	if err := mayRemove(from); err != nil { // a scanner has the new file, so leave the old one
		return err
	}
	if os.Rename(to, spare) != nil {
		return rename(from, to)
	}
	err := rename(from, to)
	if err != nil {
		_ = os.Link(spare, to) // unlike a rename, it leaves a file that another writer has put there
		if _, missing := os.Lstat(to); missing != nil && os.Rename(spare, to) != nil {
			return err
		}
	}
	_ = unlink(spare)
	return err
}

// rename tells a file that is in use from one that is forbidden, since Windows
// denies access to both.
func rename(from, to string) error {
	for tries := 1; ; tries++ {
		err := errors.Unwrap(os.Rename(from, to))
		switch {
		case isSharingViolation(err):
			return ErrInUse
		case !errors.Is(err, fs.ErrPermission):
			return err
		}
		why := errors.Join(mayRemove(from), mayRemove(to))
		switch {
		case why == nil:
			return renameOverReaders(from, to)
		case errors.Is(why, ErrInUse), errors.Is(why, errRemoved):
			return ErrInUse
		case errors.Is(why, fs.ErrPermission), tries == 3: // else the file in the way may just have gone
			return err
		}
	}
}

// renameOverReaders goes through an os.Root, which asks for the rules of Unix.
func renameOverReaders(from, to string) error {
	if stat, err := os.Lstat(to); err == nil && stat.Mode()&0o200 == 0 {
		_ = os.Chmod(to, 0o600) // on Unix a read-only file gives way too
	}
	for dir := filepath.Dir(from); ; dir = filepath.Dir(dir) {
		if target, err := filepath.Rel(dir, to); err == nil && filepath.IsLocal(target) {
			source, _ := filepath.Rel(dir, from)
			return renameIn(dir, source, target)
		}
		if dir == filepath.Dir(dir) {
			return ErrInUse
		}
	}
}

func renameIn(dir, from, to string) error {
	root, err := os.OpenRoot(dir)
	if err == nil {
		err = root.Rename(from, to)
		_ = root.Close()
	}
	if err != nil {
		return ErrInUse
	}
	return nil
}

func renameError(from, to string, err error) error {
	if err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}
