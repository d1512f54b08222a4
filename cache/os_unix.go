//go:build unix

package cache

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

const (
	// safeOpenFlags keep an open from hanging on a pipe or following a link.
	safeOpenFlags = noWaitFlag | syscall.O_NOFOLLOW
	noWaitFlag    = syscall.O_NONBLOCK

	canRemoveOpenFiles = true
)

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
