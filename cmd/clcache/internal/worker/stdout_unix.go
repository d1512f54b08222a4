//go:build unix

package worker

import (
	"os"

	"golang.org/x/sys/unix"
)

// ReserveStdout returns the standard output as a file that drivers do not know,
// and sends what they print there to stderr. Call it once, before a driver loads.
func ReserveStdout() (*os.File, error) {
	fd, err := unix.FcntlInt(uintptr(unix.Stdout), unix.F_DUPFD_CLOEXEC, unix.Stderr+1)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "stdout"), unix.Dup2(unix.Stderr, unix.Stdout)
}
