//go:build !windows

package cl

import (
	"sync"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/clkit/clkit/internal/dl"
)

// action is room for any platform's struct sigaction. The handler comes first.
type action [32]uintptr

// standardSignals bounds the signals that drivers touch; none takes a real-time one.
const standardSignals = 32

var (
	signalLock sync.Mutex
	sigaction  = sync.OnceValue(func() uintptr { return dl.Library(purego.RTLD_DEFAULT).Symbol("sigaction") })
)

// keepSignals notes the signal handlers and returns a function that puts back
// those that a starting driver has replaced. LLVM, inside PoCL and Intel's
// runtime, would otherwise swallow SIGUSR1 and turn Go's panics into crashes.
func keepSignals() (restore func()) {
	if sigaction() == 0 {
		return func() {}
	}
	signalLock.Lock()
	saved := new([standardSignals]action)
	for signal := uintptr(1); signal < standardSignals; signal++ {
		purego.SyscallN(sigaction(), signal, 0, uintptr(unsafe.Pointer(&saved[signal])))
	}
	return func() {
		defer signalLock.Unlock()
		var now action
		for signal := uintptr(1); signal < standardSignals; signal++ {
			// PoCL needs its SIGFPE handler to survive a kernel that divides by
			// zero, and Go checks its own divisors without one.
			if signal == uintptr(syscall.SIGFPE) {
				continue
			}
			failed, _, _ := purego.SyscallN(sigaction(), signal, 0, uintptr(unsafe.Pointer(&now)))
			if int32(failed) == 0 && now[0] != saved[signal][0] {
				purego.SyscallN(sigaction(), signal, uintptr(unsafe.Pointer(&saved[signal])), 0)
			}
		}
	}
}
