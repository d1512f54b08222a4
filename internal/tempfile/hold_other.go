//go:build !unix

package tempfile

import "os"

// Windows neither removes nor renames a file that is open.

func hold(*os.File) {}

func rename(f *os.File, from, to string) error {
	if err := f.Close(); err != nil {
		return err
	}
	return os.Rename(from, to)
}

func removeIfAbandoned(path string) { _ = os.Remove(path) }
