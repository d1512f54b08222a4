//go:build linux

package compute_test

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/testenv"
)

// inChildLimitedTo is inChildWith for a process with other soft limits.
func inChildLimitedTo(t *testing.T, limits map[int]uint64) bool {
	t.Helper()
	for resource, limit := range limits {
		var old unix.Rlimit
		check(t, unix.Getrlimit(resource, &old))
		if err := unix.Setrlimit(resource, &unix.Rlimit{Cur: limit, Max: old.Max}); err != nil {
			t.Skip(err)
		}
		defer func() { check(t, unix.Setrlimit(resource, &old)) }()
	}
	return inChildWith(t)
}

func TestPrivateMemoryUnderOtherLimits(t *testing.T) {
	if !testenv.Is(t, testenv.PoCL) && !testenv.Is(t, testenv.Intel) {
		t.Skip("the driver runs no kernel on the process's stacks")
	}
	// A limit on addresses, however high, leaves PoCL's workers the usual stack.
	const addresses = 1 << 46
	for name, limits := range map[string]map[int]uint64{
		"small stack":   {unix.RLIMIT_STACK: 1 << 20, unix.RLIMIT_AS: addresses},
		"endless stack": {unix.RLIMIT_STACK: unix.RLIM_INFINITY, unix.RLIMIT_AS: addresses}, // for which threads get 2 MiB
	} {
		t.Run(name, func(t *testing.T) {
			if inChildLimitedTo(t, limits) {
				privateMemoryFits(t, false)
			}
		})
	}
}

func TestOnlyTheDriverGetsLargeStacks(t *testing.T) {
	const usual = 1 << 20
	if testenv.Device(t); !inChildLimitedTo(t, map[int]uint64{unix.RLIMIT_STACK: usual}) {
		return
	}
	var limit unix.Rlimit
	check(t, unix.Getrlimit(unix.RLIMIT_STACK, &limit))
	c := testenv.Context(t)
	if got := cl.ThreadStack(); got != usual && limit.Cur == usual { // qemu ignores the limit
		t.Errorf("new threads get a stack of %d bytes, want %d", got, usual)
	}
	if !testenv.Is(t, testenv.PoCL) {
		return
	}
	const n = 4096 // with 4 KiB each
	y := must(compute.NewBuffer[int32](c, n))(t)
	check(t, kernelOf(t, c, privateSource, "across").Run(t.Context(), compute.Grid(n).Local(n), y))
	holds(t, y, counting(n, 1023))
}
