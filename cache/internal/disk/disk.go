// Package disk handles the files of a cache directory that many processes share:
// where each one goes, whether other users could have written it, writing it in
// one step, and locks. It does not know what the files hold.
//
// Any process may be killed, and any file removed, at any time.
package disk

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/clkit/clkit/cache/internal/format"
	"github.com/clkit/clkit/cache/internal/warn"
	"github.com/clkit/clkit/internal/sharedfile"
)

// envDir is the variable that error messages tell the user to set.
const envDir = "CLKIT_CACHE_DIR"

// ErrNoDir means that no directory was given and the user has no home.
var ErrNoDir = errors.New("there is no cache directory; set " + envDir + ", XDG_CACHE_HOME or HOME")

// A Dir is a cache directory, which need not exist.
type Dir struct {
	Root     string // absolute, or empty if there is none
	Shared   bool   // other users may write it
	ReadOnly bool   // builds and hits write nothing; a purge or repair still does
	Log      *warn.Log
	Timeouts LockTimeouts
	Now      func() time.Time
}

// New returns a handle on root. It creates nothing.
func New(root string, shared, readOnly bool, log *warn.Log) *Dir {
	return &Dir{root, shared, readOnly, log, defaultTimeouts, time.Now}
}

// Warn logs, once for each cause, that the directory cannot cache.
func (d *Dir) Warn(err error) {
	d.Log.Once("clkit: compiled kernels are not being cached", warn.Cause(err), "dir", d.Root, "error", err)
}

// WriteFailed adds the fix to a failed write, and warns of it.
func (d *Dir) WriteFailed(err error) error {
	err = Unwritable(err)
	d.Warn(err)
	return err
}

// Unwritable adds the fix to a failed write.
func Unwritable(err error) error {
	if errors.Is(err, ErrUntrusted) || errors.Is(err, ErrNoDir) || errors.Is(err, format.ErrNewerFormat) {
		return err // these name their own fix
	}
	if errors.Is(err, sharedfile.ErrInUse) {
		return fmt.Errorf("cannot write to the cache: %w; close that program, or have it leave the directory alone", err)
	}
	return fmt.Errorf("cannot write to the cache: %w; make room, fix its permissions or set %s to another directory", err, envDir)
}

// A Folder holds one kind of file, each named by a digest and a suffix. Nothing
// else in the directory is clkit's, the ledger aside.
type Folder struct {
	Name, Suffix string
	sharded      bool // by the first byte, which keeps directories small
}

// The folders.
var (
	Entries = Folder{"entries", ".entry", true}
	Records = Folder{"names", ".name", true}
	Retired = Folder{"retired", ".names", false}
	Locks   = Folder{"locks", ".lock", false}
	Temp    = Folder{"tmp", ".clkit-tmp", false}
)

const (
	shardWidth = 2 // hexadecimal digits
	// AbandonedAfter is the age at which a temporary file, or a record without its
	// entry, can no longer belong to a write in progress.
	AbandonedAfter = time.Hour
)

// FileName returns the name of the file for id.
func (f Folder) FileName(id format.Digest) string { return hex.EncodeToString(id[:]) + f.Suffix }

// Parse undoes FileName.
func (f Folder) Parse(name string) (id format.Digest, ours bool) {
	stem, found := strings.CutSuffix(name, f.Suffix)
	if !found || len(stem) != 2*len(id) || !IsHex(stem) {
		return id, false
	}
	_, err := hex.Decode(id[:], []byte(stem))
	return id, err == nil
}

// IsHex reports whether s has only lower-case hexadecimal digits.
func IsHex(s string) bool { return strings.Trim(s, "0123456789abcdef") == "" }

// Path returns the path of the file for id, or "" if there is no directory.
func (d *Dir) Path(f Folder, id format.Digest) string {
	if d.Root == "" {
		return ""
	}
	name, shard := f.FileName(id), ""
	if f.sharded {
		shard = name[:shardWidth]
	}
	return filepath.Join(d.Root, f.Name, shard, name)
}

// LedgerPath returns the path of the ledger.
func (d *Dir) LedgerPath() string { return filepath.Join(d.Root, "clkit.ledger") }

// HasEntry reports whether there may be a file for k. It does not read the file.
func (d *Dir) HasEntry(k format.Digest) bool {
	_, err := os.Lstat(d.Path(Entries, k))
	return !errors.Is(err, fs.ErrNotExist)
}

// Walk visits, in order, each of clkit's files in f whose name starts with prefix.
// It follows no symbolic link, and stops at the first error.
func (d *Dir) Walk(ctx context.Context, f Folder, prefix string, visit func(id format.Digest) error) error {
	shards, err := d.shards(f, prefix)
	if err = errors.Join(ctx.Err(), err); err != nil {
		return err
	}
	for _, shard := range shards {
		files, err := readRealDir(filepath.Join(d.Root, f.Name, shard))
		if err != nil {
			return err
		}
		for _, file := range files {
			name, err := file.Name(), ctx.Err()
			if id, ours := f.Parse(name); err == nil && ours && strings.HasPrefix(name, shard) && strings.HasPrefix(name, prefix) {
				err = visit(id)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Each is Walk over a whole folder, for a visitor that cannot fail.
func (d *Dir) Each(ctx context.Context, f Folder, visit func(id format.Digest, path string)) error {
	return d.Walk(ctx, f, "", func(id format.Digest) error {
		visit(id, d.Path(f, id))
		return nil
	})
}

// shards lists the subfolders of f that can hold ids with the prefix.
func (d *Dir) shards(f Folder, prefix string) ([]string, error) {
	if d.Root == "" {
		return nil, nil
	}
	if !f.sharded {
		return []string{""}, nil
	}
	dirs, err := readRealDir(filepath.Join(d.Root, f.Name))
	var shards []string
	for _, dir := range dirs {
		name := dir.Name()
		if len(name) == shardWidth && IsHex(name) && strings.HasPrefix(name, prefix[:min(len(prefix), shardWidth)]) {
			shards = append(shards, name)
		}
	}
	return shards, err
}

// readRealDir takes a link, a file or nothing at path for an empty directory.
func readRealDir(path string) ([]fs.DirEntry, error) {
	stat, err := os.Lstat(path)
	if err != nil || !stat.IsDir() {
		return nil, IgnoreMissing(err)
	}
	files, err := os.ReadDir(path)
	return files, IgnoreMissing(err)
}

// Abandoned reports whether the file at path is older than [AbandonedAfter].
func (d *Dir) Abandoned(path string) bool {
	stat, err := os.Lstat(path)
	return err == nil && d.Now().Sub(stat.ModTime()) > AbandonedAfter
}

// Sweep removes abandoned temporary files, and lock files that nobody holds. It
// goes on past a file that will not go.
func (d *Dir) Sweep(ctx context.Context) error {
	var failure error
	err := d.Each(ctx, Temp, func(_ format.Digest, path string) {
		if d.Abandoned(path) {
			failure = cmp.Or(failure, Remove(path))
		}
	})
	return errors.Join(cmp.Or(err, failure), d.Each(ctx, Locks, func(_ format.Digest, path string) {
		if held, _ := d.tryLock(path); held != nil {
			held.Release()
		}
	}))
}

// Remove removes a file, if it is there.
func Remove(path string) error { return IgnoreMissing(sharedfile.Remove(path)) }

// IgnoreMissing returns err, or nil if that is an [fs.ErrNotExist].
func IgnoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
