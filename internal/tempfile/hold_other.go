//go:build !unix

package tempfile

import (
	"os"
	"path/filepath"

	"github.com/clkit/clkit/internal/sharedfile"
)

// Windows neither removes nor renames a file that package os has open.

func hold(*os.File) {}

func rename(f *os.File, from, to string) error {
	if err := f.Close(); err != nil {
		return err
	}
	dir, _ := filepath.Split(from)
	return sharedfile.Replace(from, to, dir+newName())
}

func removeIfAbandoned(path string) { _ = os.Remove(path) }
