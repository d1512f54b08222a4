package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/clkit/clkit/internal/tempfile"
)

// ErrUntrusted means that another user could have written a file or the directory.
var ErrUntrusted = errors.New("not trusted")

// Trust checks the directory and returns the check for the files in it. It
// runs on every access, as the directory can appear or be replaced at any time.
func (d *Dir) Trust() (Check, error) {
	if d.Root == "" {
		return nil, ErrNoDir
	}
	dir, err := os.Stat(d.Root)
	switch {
	case err != nil:
		return nil, err
	case !dir.IsDir():
		return nil, fmt.Errorf("%s is not a directory", d.Root)
	case d.Shared:
		return AnyOwner, nil
	}
	if why := dirExposure(d.Root, dir); why != "" {
		return nil, fmt.Errorf("%s: %w", d.Root, untrusted(why))
	}
	if hidesFiles(dir) {
		return AnyOwner, nil
	}
	return func(file File) error {
		if why := fileExposure(file); why != "" {
			return untrusted(why)
		}
		return nil
	}, nil
}

func untrusted(why string) error {
	return fmt.Errorf("%w: %s, or set CLKIT_CACHE_SHARED=true if those users may run code as you", ErrUntrusted, why)
}

// Prepare makes sure that the directory exists and is trusted.
func (d *Dir) Prepare() error {
	_, err := d.Trust()
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := d.makeDir(); err != nil {
		return err
	}
	_, err = d.Trust() // another user may have been quicker
	return err
}

// Probe reports why the directory cannot be used, and the fix. It leaves nothing behind.
func (d *Dir) Probe() error {
	_, err := d.Trust()
	switch {
	case errors.Is(err, ErrUntrusted), errors.Is(err, ErrNoDir):
		return err
	case IgnoreMissing(err) != nil:
		return fmt.Errorf("%w; set %s to a directory of your own", err, envDir)
	case d.ReadOnly:
		return nil
	}
	for _, name := range []string{"", Entries.Name, Records.Name, Locks.Name, Temp.Name} {
		if err := probeWrite(filepath.Join(d.Root, name)); err != nil {
			return Unwritable(err)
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
