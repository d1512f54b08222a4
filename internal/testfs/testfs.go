// Package testfs does for tests what systems do differently with files.
package testfs

import (
	"os"
	"testing"
)

// Symlink makes a symbolic link, or skips the test where there are none.
func Symlink(t testing.TB, target, link string) {
	t.Helper()
	err := os.Symlink(target, link)
	if err == nil {
		_, err = os.Readlink(link) // Wine only pretends to make one
	}
	if err != nil {
		t.Skip("no symbolic links here:", err)
	}
}
