//go:build unix

package selftest

import "golang.org/x/sys/unix"

// osRelease returns the version of the system's kernel.
func osRelease() string {
	var system unix.Utsname
	_ = unix.Uname(&system) // the release then stays empty
	return unix.ByteSliceToString(system.Release[:])
}
