//go:build unix

package compute_test

import (
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

const divideSource = "kernel void divide(global int *y, int by) { y[0] = y[1] / by; }"

// lateHandlers has PoCL on amd64 install its handlers when it first compiles, as it does on arm64.
const lateHandlers = "POCL_SIGFPE_HANDLER=0"

func TestSignalsStayWithGo(t *testing.T) {
	early := notified(t, syscall.SIGUSR1) // in the child, before the driver starts
	if testenv.Device(t); !inChildWith(t) {
		return
	}
	c := testenv.Context(t)
	k := kernelOf(t, c, divideSource, "divide")
	y := must(compute.Upload(t.Context(), c, []int32{0, 12}))(t)
	// The simulator reports the division as the bug that it is.
	if !testenv.Is(t, testenv.Oclgrind) {
		check(t, k.Run(t.Context(), compute.Grid(1), y, 0))
	}
	divide(t, c, k)

	goHandles(t, syscall.SIGUSR1, early)
	for _, late := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		goHandles(t, late, notified(t, late))
	}
}

func TestSignalsStayWithGoDuringTheFirstBuild(t *testing.T) {
	if testenv.Device(t); !inChildWith(t, lateHandlers, "POCL_CACHE_DIR="+t.TempDir()) {
		return
	}
	c, received := testenv.Context(t), notified(t, syscall.SIGUSR1)
	built := make(chan error, 1)
	go func() { built <- failureOf(c.Build(t.Context(), compute.Source{Code: divideSource})) }()
	for ; len(built) == 0 && !t.Failed(); time.Sleep(5 * time.Millisecond) {
		goHandles(t, syscall.SIGUSR1, received)
	}
	check(t, <-built)
	goHandles(t, syscall.SIGUSR1, received)
}

// With a hit, the first compile is the one that a launch may need, on a thread of the driver's.
func TestSignalsStayWithGoAfterAHit(t *testing.T) {
	dir, inChild := os.LookupEnv("CLKIT_TEST_SIGNAL_CACHE")
	if !inChild {
		dir = testenv.CacheDir(t)
	}
	c := testenv.Context(t, compute.WithCache(cache.Dir(dir)))
	p := must(c.Build(t.Context(), compute.Source{Code: divideSource}))(t)
	if !inChild {
		check(t, p.Store(t.Context()))
		inChildWith(t, lateHandlers, "POCL_CACHE_DIR="+t.TempDir(), "CLKIT_TEST_SIGNAL_CACHE="+dir)
		return
	}
	if p.Origin() != compute.FromDisk {
		t.Fatalf("the program's origin is %v", p.Origin())
	}
	divide(t, c, must(p.Kernel("divide"))(t))
	goHandles(t, syscall.SIGUSR1, notified(t, syscall.SIGUSR1))
}

func divide(t *testing.T, c *compute.Context, k *compute.Kernel) {
	t.Helper()
	y := must(compute.Upload(t.Context(), c, []int32{0, 12}))(t)
	check(t, k.Run(t.Context(), compute.Grid(1), y, 4))
	holds(t, y, []int32{3, 12})
}

func notified(t *testing.T, s syscall.Signal) <-chan os.Signal {
	received := make(chan os.Signal, 1)
	signal.Notify(received, s)
	t.Cleanup(func() { signal.Stop(received) })
	return received
}

// goHandles checks that a signal reaches its channel, and that faults are panics.
func goHandles(t *testing.T, sent syscall.Signal, received <-chan os.Signal) {
	t.Helper()
	check(t, syscall.Kill(os.Getpid(), sent))
	select {
	case <-received:
	case <-time.After(20 * time.Second):
		t.Errorf("%v was lost", sent)
	}
	for says, fault := range map[string]func(*int) int{
		"nil pointer":    func(p *int) int { return *p },
		"divide by zero": func(*int) int { return 1 / len(received) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, says) {
					t.Errorf("recovered %s, want %s", got, says)
				}
			}()
			t.Log(fault(nil))
		}()
	}
}
