package worker

import (
	"os"

	"golang.org/x/sys/windows"
)

// ReserveStdout returns the standard output as a file that drivers do not know,
// and sends what they print there to stderr. Call it once, before a driver loads.
func ReserveStdout() (*os.File, error) {
	return os.Stdout, windows.SetStdHandle(windows.STD_OUTPUT_HANDLE, windows.Stderr)
}
