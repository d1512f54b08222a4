package selftest

import (
	"fmt"

	"golang.org/x/sys/windows"
)

// osRelease returns the version of Windows and its build.
func osRelease() string {
	v := windows.RtlGetVersion()
	return fmt.Sprintf("%d.%d.%d", v.MajorVersion, v.MinorVersion, v.BuildNumber)
}
