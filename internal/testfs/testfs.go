// Package testfs does for tests what systems do differently with files.
package testfs

import (
	"os"
	"testing"

	"github.com/clkit/clkit/internal/dl"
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

// NeedDriverAccess skips a test in which the driver itself reads a file. Under
// Wine the driver is one for Linux, and cannot follow a Windows path.
func NeedDriverAccess(t testing.TB) {
	t.Helper()
	if ntdll, err := dl.Open("ntdll.dll"); err == nil && ntdll.Symbol("wine_get_version") != 0 {
		t.Skip("under Wine the driver cannot follow a Windows path")
	}
}
