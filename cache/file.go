package cache

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/clkit/clkit/internal/sharedfile"
)

const (
	// streamedCheckSize is the size above which a file is checked before it is
	// loaded, so that a large bad one costs no memory. Good ones this large are
	// rare enough to be read twice.
	streamedCheckSize = 16 << 20

	// A write starts over when its files are removed under it. The attempts,
	// with random pauses between them, outlast a recursive delete.
	writeAttempts = 50
	writePause    = 4 * time.Millisecond
)

var errNotRegular = damaged("it is not a regular file")

// A storedFile is a regular file, open for reading and within its size limit.
type storedFile struct {
	*os.File
	stat fs.FileInfo
}

// A fileCheck can refuse a file before it is read.
type fileCheck func(storedFile) error

func anyOwner(storedFile) error { return nil }

// readStored opens path and hands it to read. Errors name the path.
func readStored[T any](path string, limit int64, check fileCheck, read func(storedFile) (T, error)) (result T, err error) {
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
		return result, damaged(overLimit("its size", uint64(limit)).Error())
	}
	if err := check(storedFile{f, stat}); err != nil {
		return result, err
	}
	return read(storedFile{f, stat})
}

func (f storedFile) readAll() ([]byte, error) {
	size := f.stat.Size()
	if size > streamedCheckSize {
		if err := checkTrailer(f, size); err != nil {
			return nil, err
		}
	}
	return readAt(f, 0, size)
}

// isIrregular reports whether path is a directory, link, pipe or the like.
func isIrregular(path string) bool {
	stat, err := os.Lstat(path)
	return err == nil && !stat.Mode().IsRegular()
}

func (c *Cache) filePerm() fs.FileMode { return c.dirPerm() &^ 0o111 }

func (c *Cache) dirPerm() fs.FileMode {
	if c.shared {
		return 0o777
	}
	return 0o700
}

// makeWay calls create, and once more if it could clear the way to path: by
// making its folders, or by removing what is there and is no file. A directory
// with something in it stays, since that something is not clkit's.
func (c *Cache) makeWay(path string, create func() error) error {
	err := create()
	if err == nil {
		return nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(filepath.Dir(path), c.dirPerm()); err != nil {
			return err
		}
	} else if !isIrregular(path) || sharedfile.Remove(path) != nil {
		return err
	}
	return create()
}

func (c *Cache) create(path string) (f *os.File, err error) {
	err = c.makeWay(path, func() error {
		f, err = sharedfile.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, c.filePerm())
		return err
	})
	return f, err
}

// rename is for a file that readers must never miss.
func (c *Cache) rename(temp, path string) error {
	return c.makeWay(path, func() error { return sharedfile.Rename(temp, path) })
}

// renameEntry also gets past readers that leave rename no moment, at the price of a miss.
func (c *Cache) renameEntry(temp string, k Key) error {
	return c.makeWay(c.Path(k), func() error { return sharedfile.Replace(temp, c.Path(k), c.path(tempFolder, randomID())) })
}

// publish writes data to a temporary file for commit to rename. It does not
// sync: after a power cut the checksum turns a torn file into a miss.
func (c *Cache) publish(data []byte, commit func(temp string) error) error {
	for attempt := 1; ; attempt++ {
		err := c.publishOnce(data, commit)
		if !vanished(err) || attempt == writeAttempts {
			return err
		}
		time.Sleep(rand.N(writePause))
	}
}

// vanished reports whether a write failed because someone removed its folder.
// MkdirAll says "exists" of a folder that goes while it looks.
func vanished(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) }

func (c *Cache) publishOnce(data []byte, commit func(temp string) error) error {
	if err := c.prepareDir(); err != nil {
		return err
	}
	temp := c.path(tempFolder, randomID())
	f, err := c.create(temp)
	if err != nil {
		return err
	}
	defer func() { _ = sharedfile.Remove(temp) }()
	if err := writeAndClose(f, data); err != nil {
		return err
	}
	return commit(temp)
}

func writeAndClose(f *os.File, data []byte) error {
	_, err := f.Write(data)
	return errors.Join(err, f.Close())
}

func randomID() (id Digest) {
	for i := 0; i < len(id); i += 8 {
		binary.LittleEndian.PutUint64(id[i:], rand.Uint64())
	}
	return id
}
