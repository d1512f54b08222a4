//go:build unix

package cl

import (
	"os"
	"os/signal"
	"syscall"
	"testing"
)

// install stands in for a driver, with a harmless C function as its handler.
func install(t *testing.T, s syscall.Signal, function string) (handler uintptr) {
	t.Helper()
	before := actionOf(s)
	t.Cleanup(func() { setAction(s, before) })
	setAction(s, action{libc(function)})
	return libc(function)
}

func wantHandler(t *testing.T, s syscall.Signal, want uintptr) {
	t.Helper()
	if got := actionOf(s)[0]; got != want {
		t.Errorf("the handler of %v is %#x, want %#x", s, got, want)
	}
}

func TestOverlappingCallsKeepTheProgramsHandlers(t *testing.T) {
	ofGo, ofC := actionOf(syscall.SIGUSR1)[0], install(t, syscall.SIGUSR2, "getppid")
	first := keepAllSignals()
	install(t, syscall.SIGUSR1, "getpid")
	install(t, syscall.SIGUSR2, "getpid")
	for _, restore := range []func(){first, keepAllSignals()} {
		restore()
		wantHandler(t, syscall.SIGUSR1, ofGo)
		wantHandler(t, syscall.SIGUSR2, ofC)
	}
}

func TestChangesDuringACompileLast(t *testing.T) {
	ofGo, received := actionOf(syscall.SIGUSR2)[0], make(chan os.Signal, 1)
	defer signal.Stop(received)

	restore := keepAllSignals()
	signal.Ignore(syscall.SIGUSR2)
	restore()
	wantHandler(t, syscall.SIGUSR2, ignoreSignal)

	restore = keepAllSignals()
	signal.Notify(received, syscall.SIGUSR2)
	restore()
	wantHandler(t, syscall.SIGUSR2, ofGo)
}

func TestOnlyAStartingDriverGetsSIGFPE(t *testing.T) {
	compile, start := keepAllSignals(), keepSignals()
	ofDriver := install(t, syscall.SIGFPE, "getppid")
	start()
	install(t, syscall.SIGFPE, "getpid")
	compile()
	wantHandler(t, syscall.SIGFPE, ofDriver)
}
