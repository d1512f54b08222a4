package cache

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// A folder holds one kind of file, each named by a digest and a suffix. Nothing
// else in the directory is clkit's, the ledger aside.
type folder struct {
	name, suffix string
	sharded      bool // by the first byte, which keeps directories small
}

var (
	entryFolder   = folder{"entries", ".entry", true}
	recordFolder  = folder{"names", ".name", true}
	retiredFolder = folder{"retired", ".names", false}
	lockFolder    = folder{"locks", ".lock", false}
	tempFolder    = folder{"tmp", ".clkit-tmp", false}
)

const (
	ledgerName = "clkit.ledger"
	shardWidth = 2 // hexadecimal digits
)

func (c *Cache) path(f folder, id Digest) string {
	if c.dir == "" {
		return ""
	}
	name, shard := id.String(), ""
	if f.sharded {
		shard = name[:shardWidth]
	}
	return filepath.Join(c.dir, f.name, shard, name+f.suffix)
}

func (c *Cache) ledgerPath() string { return filepath.Join(c.dir, ledgerName) }

// walk yields, in order, the id of each of clkit's files in f that starts with
// prefix. It follows no symbolic link. An error is the last thing it yields.
func (c *Cache) walk(ctx context.Context, f folder, prefix string) iter.Seq2[Digest, error] {
	return func(yield func(Digest, error) bool) {
		shards, err := c.shards(f, prefix)
		if err = errors.Join(ctx.Err(), err); err != nil {
			yield(Digest{}, err)
			return
		}
		for _, shard := range shards {
			files, err := readRealDir(filepath.Join(c.dir, f.name, shard))
			if err != nil {
				yield(Digest{}, err)
				return
			}
			for _, file := range files {
				if err := ctx.Err(); err != nil {
					yield(Digest{}, err)
					return
				}
				name := file.Name()
				id, ours := f.parse(name)
				if ours && strings.HasPrefix(name, shard) && strings.HasPrefix(name, prefix) && !yield(id, nil) {
					return
				}
			}
		}
	}
}

// shards lists the subfolders of f that can hold ids with the prefix.
func (c *Cache) shards(f folder, prefix string) ([]string, error) {
	if c.dir == "" {
		return nil, nil
	}
	if !f.sharded {
		return []string{""}, nil
	}
	dirs, err := readRealDir(filepath.Join(c.dir, f.name))
	var shards []string
	for _, dir := range dirs {
		name := dir.Name()
		if len(name) == shardWidth && isHex(name) && strings.HasPrefix(name, prefix[:min(len(prefix), shardWidth)]) {
			shards = append(shards, name)
		}
	}
	return shards, err
}

func (f folder) parse(name string) (id Digest, ours bool) {
	stem, found := strings.CutSuffix(name, f.suffix)
	ours = found && isHex(stem) && id.UnmarshalText([]byte(stem)) == nil
	return id, ours
}

func isHex(s string) bool { return strings.Trim(s, "0123456789abcdef") == "" }

// readRealDir takes a link, a file or nothing at path for an empty directory.
func readRealDir(path string) ([]fs.DirEntry, error) {
	stat, err := os.Lstat(path)
	if err != nil || !stat.IsDir() {
		return nil, ignoreMissing(err)
	}
	files, err := os.ReadDir(path)
	return files, ignoreMissing(err)
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
