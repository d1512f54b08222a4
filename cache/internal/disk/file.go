package disk

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/clkit/clkit/cache/internal/format"
	"github.com/clkit/clkit/internal/sharedfile"
)

// A write starts over when its files are removed under it. The attempts,
// with random pauses between them, outlast a recursive delete.
const (
	writeAttempts = 50
	writePause    = 4 * time.Millisecond
)

var errNotRegular = format.Damaged("it is not a regular file")

// A File is a regular file, open for reading and within its size limit.
type File struct {
	*os.File
	Info fs.FileInfo
}

// A Check can refuse a file before it is read.
type Check func(File) error

// AnyOwner is the Check that refuses nothing.
func AnyOwner(File) error { return nil }

// Read opens path and hands it to read. Errors name the path.
func Read[T any](path string, limit int64, check Check, read func(File) (T, error)) (result T, err error) {
	defer func() {
		if _, named := errors.AsType[*fs.PathError](err); err != nil && !named {
			err = &fs.PathError{Op: "read", Path: path, Err: err}
		}
	}()
	f, err := sharedfile.OpenFile(path, os.O_RDONLY, 0)
	if err != nil {
		if isIrregular(path) {
			err = errNotRegular
		}
		return result, err
	}
	defer func() { _ = f.Close() }()
	stat, err := f.Stat()
	switch {
	case err != nil:
		return result, err
	case !stat.Mode().IsRegular():
		return result, errNotRegular
	case stat.Size() > limit:
		return result, format.Damaged(format.OverLimit("its size", limit).Error())
	}
	if err := check(File{f, stat}); err != nil {
		return result, err
	}
	return read(File{f, stat})
}

// Load is [Read] for a decoder that takes the whole content.
func Load[T any](path string, limit int64, check Check, decode func([]byte, fs.FileInfo) (T, error)) (T, error) {
	return Read(path, limit, check, func(f File) (zero T, _ error) {
		data, err := format.ReadAll(f, f.Info.Size())
		if err != nil {
			return zero, err
		}
		return decode(data, f.Info)
	})
}

// isIrregular reports whether path is a directory, link, pipe or the like.
func isIrregular(path string) bool {
	stat, err := os.Lstat(path)
	return err == nil && !stat.Mode().IsRegular()
}

func (d *Dir) filePerm() fs.FileMode { return d.dirPerm() &^ 0o111 }

func (d *Dir) dirPerm() fs.FileMode {
	if d.Shared {
		return 0o777
	}
	return 0o700
}

// makeWay calls create. If that fails, it makes path's folders, or removes
// whatever is at path and is not a regular file, and calls create again. A
// directory with something in it stays, since that something is not clkit's.
func (d *Dir) makeWay(path string, create func() error) error {
	err := create()
	if err == nil {
		return nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(filepath.Dir(path), d.dirPerm()); err != nil {
			return err
		}
	} else if !isIrregular(path) || sharedfile.Remove(path) != nil {
		return err
	}
	return create()
}

// writeFile opens path with the given flag, creating it if need be, and writes data.
func (d *Dir) writeFile(path string, flag int, data []byte) error {
	return d.makeWay(path, func() error {
		f, err := sharedfile.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, d.filePerm())
		if err != nil {
			return err
		}
		_, err = f.Write(data)
		return errors.Join(err, f.Close())
	})
}

// Overwrite changes a file in place. A read that meets it finds the file damaged.
func (d *Dir) Overwrite(path string, data []byte) error { return d.writeFile(path, os.O_TRUNC, data) }

// RenameTo returns the commit step for a file that readers must never miss.
func (d *Dir) RenameTo(path string) func(temp string) error {
	return func(temp string) error {
		return d.makeWay(path, func() error { return sharedfile.Rename(temp, path) })
	}
}

// RenameEntry moves temp into place as the entry for k. On Windows it succeeds
// even if readers never let go of the old file, though one of them may then miss.
func (d *Dir) RenameEntry(temp string, k format.Digest) error {
	path := d.Path(Entries, k)
	return d.makeWay(path, func() error { return sharedfile.Replace(temp, path, d.tempPath()) })
}

// Publish writes data to a temporary file for commit to rename. It does not
// sync: after a power cut the checksum turns a torn file into a miss.
func (d *Dir) Publish(data []byte, commit func(temp string) error) error {
	for attempt := 1; ; attempt++ {
		err := d.PublishOnce(data, commit)
		if !Vanished(err) || attempt == writeAttempts {
			return err
		}
		time.Sleep(rand.N(writePause))
	}
}

// Vanished reports whether a write failed because someone removed its folder.
// MkdirAll says "exists" of a folder that goes while it looks.
func Vanished(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) }

// PublishOnce is [Dir.Publish] without further attempts.
func (d *Dir) PublishOnce(data []byte, commit func(temp string) error) error {
	if err := d.Prepare(); err != nil {
		return err
	}
	temp := d.tempPath()
	defer func() { _ = sharedfile.Remove(temp) }()
	if err := d.writeFile(temp, os.O_EXCL, data); err != nil {
		return err
	}
	return commit(temp)
}

func (d *Dir) tempPath() string {
	var id format.Digest
	for i := 0; i < len(id); i += 8 {
		binary.LittleEndian.PutUint64(id[i:], rand.Uint64())
	}
	return d.Path(Temp, id)
}
