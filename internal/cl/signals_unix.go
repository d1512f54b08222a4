//go:build !windows

package cl

import (
	"sync"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/clkit/clkit/internal/dl"
)

// LLVM, inside PoCL and Intel's runtime, installs signal handlers that swallow
// SIGUSR1 and turn Go's panics into crashes. It does so once, when it first
// needs them. So clkit provokes that while the driver starts, and also puts the
// program's handlers back after each call that may run a compiler.

// action is room for any platform's struct sigaction. The handler comes first.
type action [32]uintptr

const (
	// standardSignals bounds the signals that drivers touch; none takes a real-time one.
	standardSignals = 32
	// ignoreSignal is SIG_IGN. Only SIG_DFL is lower, and all that is higher is a function.
	ignoreSignal = 1
)

func libc(name string) uintptr { return dl.Library(purego.RTLD_DEFAULT).Symbol(name) }

var sigaction = sync.OnceValue(func() uintptr { return libc("sigaction") })

func actionOf(signal syscall.Signal) (a action) {
	purego.SyscallN(sigaction(), uintptr(signal), 0, uintptr(unsafe.Pointer(&a)))
	return a
}

func setAction(signal syscall.Signal, a action) {
	purego.SyscallN(sigaction(), uintptr(signal), uintptr(unsafe.Pointer(&a)), 0)
}

// kept holds the program's handlers while calls are in the driver. Calls that
// overlap share it, since a later one might find the driver's already in place.
var kept struct {
	sync.Mutex
	actions       [standardSignals]action
	calls, starts int
}

// keepSignals goes before a call that may start a driver, and restore after it.
// The driver may keep SIGFPE: PoCL needs it to survive a kernel that divides by
// zero, and Go checks its own divisors without one.
func keepSignals() (restore func()) { return keep(1) }

// keepAllSignals is keepSignals for a call that may compile, and keeps SIGFPE too.
func keepAllSignals() (restore func()) { return keep(0) }

func keep(starts int) (restore func()) {
	if sigaction() == 0 {
		return func() {}
	}
	kept.Lock()
	defer kept.Unlock()
	if kept.calls == 0 {
		for signal := syscall.Signal(1); signal < standardSignals; signal++ {
			kept.actions[signal] = actionOf(signal)
		}
	}
	kept.calls++
	kept.starts += starts
	return func() {
		kept.Lock()
		defer kept.Unlock()
		restoreSignals()
		kept.calls--
		kept.starts -= starts
	}
}

func restoreSignals() {
	goHandler := actionOf(syscall.SIGURG)[0] // Go preempts with it, and no driver wants it
	for signal := syscall.Signal(1); signal < standardSignals; signal++ {
		switch now := actionOf(signal); {
		case now[0] == kept.actions[signal][0]:
		case now[0] == goHandler, now[0] <= ignoreSignal, // the program has called os/signal meanwhile
			signal == syscall.SIGFPE && kept.starts > 0:
			kept.actions[signal] = now
		default:
			setAction(signal, kept.actions[signal])
		}
	}
}

// settleSignals has the platform's LLVM install its handlers, and takes them
// away. Left to itself, it would hold them for the length of its first compile,
// or install them on a thread of the driver's during a launch. It does nothing
// where the driver's library does not lead to LLVM's functions.
func (p Platform) settleSignals() {
	driver := dl.Containing(uintptr(p)) // PoCL's and Mesa's platforms are variables of their libraries
	if driver == 0 {
		return
	}
	if install := driver.Symbol("LLVMEnablePrettyStackTrace"); install != 0 {
		defer keepAllSignals()()
		purego.SyscallN(install)
	}
}
