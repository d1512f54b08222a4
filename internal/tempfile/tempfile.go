// Package tempfile writes temporary files, outside the cache directory, that do
// not outlive a killed process for long.
package tempfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

const (
	suffix       = ".clkit-tmp"
	randomLength = 26
)

// newName is hidden, and does not grow with the name of the file that it will replace.
func newName() string { return "." + rand.Text()[:randomLength] + suffix }

func isOurs(name string) bool {
	return len(name) == 1+randomLength+len(suffix) && name[0] == '.' && strings.HasSuffix(name, suffix)
}

// Replace leaves the file at path as it was unless write succeeds. Where the
// system allows, the new file has no name until it is whole. Elsewhere a killed
// process leaves one, which the next Replace in that directory removes.
func Replace(path string, write func(io.Writer) error) error {
	if stat, err := os.Stat(path); err == nil && !stat.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	dir, _ := filepath.Split(path) // Dir would resolve "link/.." by its spelling
	sweep(dir)
	return replace(path, write, createUnnamed)
}

func replace(path string, write func(io.Writer) error, unnamed func(dir string) (*os.File, error)) error {
	dir, _ := filepath.Split(path)
	temp := dir + newName()
	f, err := unnamed(cmp.Or(dir, "."))
	named := err != nil
	if named {
		if f, err = os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
		}
	}
	defer func() { _, _ = f.Close(), os.Remove(temp) }() // Sync has reported what Close would
	hold(f)
	if err := write(f); err != nil {
		return err
	}
	err = f.Sync()
	if err == nil && !named {
		err = link(f, temp)
	}
	if err == nil {
		err = rename(f, temp, path)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}

// sweep takes a directory with its last separator, or "".
func sweep(dir string) {
	files, _ := os.ReadDir(cmp.Or(dir, ".")) // the write reports a bad directory
	for _, file := range files {
		if isOurs(file.Name()) && file.Type().IsRegular() {
			removeIfAbandoned(dir + file.Name())
		}
	}
}

// Probe tries a write in dir.
func Probe(dir string) error {
	f, err := createUnnamed(dir)
	if err != nil {
		if f, err = os.OpenFile(filepath.Join(dir, newName()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
			return err
		}
		defer func() { _ = os.Remove(f.Name()) }()
	}
	_, err = f.Write([]byte{0})
	return errors.Join(err, f.Close())
}
