package kernels

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"testing"

	"github.com/clkit/clkit/internal/testenv"
)

// A driver writes to the process's stderr, so a child does the work. PoCL warns the most for the oldest CPU.
func TestNothingIsPrinted(t *testing.T) {
	const inChild = "CLKIT_TEST_SILENCE"
	c := sharedContext(t)
	if os.Getenv(inChild) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), inChild+"=1", "POCL_KERNEL_CACHE=0")
		if runtime.GOARCH == "amd64" {
			child.Env = append(child.Env, "POCL_KERNELLIB_NAME=sse2")
		}
		var stderr bytes.Buffer
		child.Stderr = &stderr
		if stdout, err := child.Output(); err != nil || testenv.WithoutQEMUWarning(stderr.String()) != "" {
			t.Errorf("%v\nstdout: %s\nstderr: %s", err, stdout, &stderr)
		}
		return
	}
	// The last of each file's programs has the widest type.
	built := map[string]bool{}
	for _, source := range slices.Backward(Sources(c.Device())) {
		if !built[source.File] {
			built[source.File] = true
			check(t, must(c.Build(t.Context(), source))(t).Close())
		}
	}
	x := upload(t, c, []int64{1, 2})
	if got := must(MapReduce(t.Context(), Add[int64](), "x & 1 == x << 1 + x || x && 2", Args{"x": x}))(t); got != 2 {
		t.Errorf("got %d, want 2", got)
	}
}
