package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/clkit/clkit/internal/tempfile"
)

// trustDir checks the directory and returns the check for the files in it. It
// runs on every access, as the directory can appear or be replaced at any time.
func (c *Cache) trustDir() (fileCheck, error) {
	if c.dir == "" {
		return nil, errNoDir
	}
	dir, err := os.Stat(c.dir)
	switch {
	case err != nil:
		return nil, err
	case !dir.IsDir():
		return nil, fmt.Errorf("%s is not a directory", c.dir)
	case c.shared:
		return anyOwner, nil
	}
	if why := dirExposure(c.dir, dir); why != "" {
		return nil, fmt.Errorf("%s: %w", c.dir, untrusted(why))
	}
	if hidesFiles(dir) {
		return anyOwner, nil
	}
	return func(file storedFile) error {
		if why := fileExposure(file); why != "" {
			return untrusted(why)
		}
		return nil
	}, nil
}

func untrusted(why string) error {
	return fmt.Errorf("%w: %s, or set %s=true if those users may run code as you", ErrUntrusted, why, envShared)
}

// prepareDir makes sure that the directory exists and is trusted.
func (c *Cache) prepareDir() error {
	_, err := c.trustDir()
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := c.makeDir(); err != nil {
		return err
	}
	_, err = c.trustDir() // another user may have been quicker
	return err
}

// trustForReading is trustDir for lookups, whose errors are misses.
func (c *Cache) trustForReading() (fileCheck, error) {
	if c.mode == Off {
		return nil, errOff
	}
	check, err := c.trustDir()
	switch {
	case errors.Is(err, errNoDir):
		err = fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	case errors.Is(err, ErrUntrusted):
		c.warn(err)
	}
	return check, err
}

// Check reports why the directory cannot serve the cache's mode, and the fix:
// it must be trusted and, unless read-only, be writable or possible to create.
// Check leaves nothing behind.
func (c *Cache) Check() error {
	if c.mode == Off {
		return nil
	}
	_, err := c.trustDir()
	switch {
	case errors.Is(err, ErrUntrusted), errors.Is(err, errNoDir):
		return err
	case ignoreMissing(err) != nil:
		return fmt.Errorf("%w; set %s to a directory of your own", err, envDir)
	case c.mode == ReadOnly:
		return nil
	}
	for _, name := range []string{"", entryFolder.name, recordFolder.name, lockFolder.name, tempFolder.name} {
		if err := probeWrite(filepath.Join(c.dir, name)); err != nil {
			return unwritable(err)
		}
	}
	return nil
}

// probeWrite tries a write in dir, or in its nearest parent that exists.
func probeWrite(dir string) error {
	err := tempfile.Probe(dir)
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		if _, err := os.Lstat(dir); err != nil {
			return probeWrite(parent)
		}
	}
	return err
}
