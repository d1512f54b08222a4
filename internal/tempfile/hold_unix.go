//go:build unix

package tempfile

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// hold marks f as in use until it is closed, or its process ends.
func hold(f *os.File) { _ = unix.Flock(int(f.Fd()), unix.LOCK_EX) } // without locks, nothing is swept

// rename keeps f open, and so held.
func rename(_ *os.File, from, to string) error { return os.Rename(from, to) }

func removeIfAbandoned(path string) {
	f, err := os.OpenFile(path, os.O_WRONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0) // NFS locks only for writers
	if err != nil {
		return
	}
	defer func() { _ = f.Close() }()
	stat, err := f.Stat()
	if err != nil || stat.Size() == 0 && time.Since(stat.ModTime()) < time.Minute {
		return // its writer may be about to hold it
	}
	if unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
		_ = os.Remove(path)
	}
}
