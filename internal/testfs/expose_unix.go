//go:build unix

package testfs

import "os"

// Expose lets every user write a file or directory.
func Expose(path string) error { return os.Chmod(path, 0o777) }
