//go:build unix

package disk

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

func dirExposure(_ string, dir fs.FileInfo) string { return exposure(dir) }

func fileExposure(f File) string { return exposure(f.Info) }

// exposure says how another user could change a file and how to stop that, or
// returns "". Root can change anything, so its files are as good as one's own.
func exposure(stat fs.FileInfo) string {
	if sys, ok := stat.Sys().(*syscall.Stat_t); ok && sys.Uid != 0 && int(sys.Uid) != os.Geteuid() {
		return fmt.Sprintf("user %d owns it; set %s to a directory of your own", sys.Uid, envDir)
	}
	if stat.Mode()&0o022 != 0 {
		return "other users can write to it; run chmod go-w on it"
	}
	return ""
}

// hidesFiles reports whether nobody else can reach the files in dir.
func hidesFiles(dir fs.FileInfo) bool { return dir.Mode()&0o011 == 0 }

func (d *Dir) makeDir() error { return os.MkdirAll(d.Root, d.dirPerm()) }
