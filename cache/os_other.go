//go:build !unix

package cache

import "io/fs"

const (
	safeOpenFlags      = 0
	noWaitFlag         = 0
	canRemoveOpenFiles = false
)

// exposure finds nothing on Windows, where access lists decide and are not
// read. The default directory inherits the private list of the user's profile.
func exposure(fs.FileInfo) string { return "" }
