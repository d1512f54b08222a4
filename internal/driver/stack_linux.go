package driver

import (
	"bytes"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/dl"
)

// largeStack is so far above the usual 8 MiB that even a poor estimate of a
// kernel's need tells what fits. It takes only addresses until a kernel uses it.
const largeStack = 256 << 20

// EnlargeStacks gives the threads that start before restore a large stack. Call it before
// the drivers load, and around the start of each: PoCL keeps the private memory of a whole
// work-group on a worker's stack, and has no setting for its size. Calls must not overlap.
func EnlargeStacks() (restore func()) {
	usual := cl.ThreadStack()
	size := min(max(largeStack, 2*usual), affordableStack())
	// With POCL_ENABLE_UNINIT, PoCL makes new workers for later contexts.
	if size < 2*usual || enlargedStack.Load() == 0 && dl.Loaded("libpocl.so.2") || os.Getenv("POCL_ENABLE_UNINIT") != "" || !cl.SetThreadStack(size) {
		return func() {}
	}
	enlargedStack.Store(size)
	return func() { cl.SetThreadStack(usual) }
}

// affordableStack is the memory for each processor, or 0 where even unused
// addresses count against a limit. PoCL ends the process if it cannot make a thread.
func affordableStack() int64 {
	for _, resource := range []int{unix.RLIMIT_AS, unix.RLIMIT_DATA} {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) != nil || limit.Cur != unix.RLIM_INFINITY {
			return 0
		}
	}
	var system unix.Sysinfo_t
	if overcommit, _ := os.ReadFile("/proc/sys/vm/overcommit_memory"); bytes.HasPrefix(overcommit, []byte("2")) || unix.Sysinfo(&system) != nil {
		return 0
	}
	const wholePages = 1 << 20
	return int64(system.Totalram) * int64(system.Unit) / int64(max(runtime.NumCPU(), 2)) &^ (wholePages - 1)
}
