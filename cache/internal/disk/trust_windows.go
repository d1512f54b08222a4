package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/clkit/clkit/cache/internal/acl"
)

func dirExposure(path string, _ fs.FileInfo) string { return exposure(acl.OfDir(path)) }

func fileExposure(f File) string { return exposure(acl.OfFile(f.File)) }

// exposure says how another user could change a file and how to stop that, or returns "".
func exposure(others acl.Others, err error) string {
	switch {
	case errors.Is(err, fs.ErrNotExist): // it has just gone, and each file is checked anyway
	case err != nil:
		return fmt.Sprintf("its access list cannot be read (%v); set %s to a directory of your own on NTFS", err, envDir)
	case others.Owner != "":
		return fmt.Sprintf("%s owns it; set %s to a directory of your own", others.Owner, envDir)
	case others.Writer != "":
		return fmt.Sprintf("%s can write to it; take that right away with icacls, or set %s to a new directory on NTFS, which clkit makes private", others.Writer, envDir)
	}
	return ""
}

// hidesFiles is false, since Windows lets users pass through folders that they may not open.
func hidesFiles(fs.FileInfo) bool { return false }

// makeDir does not inherit rights: outside a profile they let every user write.
func (d *Dir) makeDir() error {
	if d.Shared {
		return os.MkdirAll(d.Root, d.dirPerm())
	}
	return acl.MakePrivateDir(d.Root)
}
