package testenv

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

// NeedCCompiler skips a test, outside CI, unless cc builds for the processor that the test was built for.
func NeedCCompiler(t *testing.T) {
	t.Helper()
	machine, err := exec.CommandContext(t.Context(), "cc", "-dumpmachine").Output()
	if os.Getenv("CI") == "" && (err != nil || strings.HasPrefix(string(machine), "x86_64") != (runtime.GOARCH == "amd64")) {
		t.Skip("there is no C compiler for this processor")
	}
}
