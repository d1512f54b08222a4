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

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func TestSignalsStayWithGo(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a driver and compiles in another process")
	}
	early, late := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(early, syscall.SIGUSR1) // in the child, before the driver starts
	defer signal.Stop(early)
	if testenv.Device(t); !inChildWith(t) {
		return
	}
	c := testenv.Context(t)
	k := kernelOf(t, c, "kernel void divide(global int *y, int by) { y[0] = y[1] / by; }", "divide")
	y := must(compute.Upload(t.Context(), c, []int32{0, 12}))(t)
	// The simulator reports the division as the bug that it is.
	if !testenv.Is(t, testenv.Oclgrind) {
		check(t, k.Run(t.Context(), compute.Grid(1), y, 0))
	}
	check(t, k.Run(t.Context(), compute.Grid(1), y, 4))
	holds(t, y, []int32{3, 12})

	signal.Notify(late, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	for sent, received := range map[syscall.Signal]chan os.Signal{syscall.SIGUSR1: early, syscall.SIGINT: late, syscall.SIGTERM: late, syscall.SIGHUP: late} {
		check(t, syscall.Kill(os.Getpid(), sent))
		select {
		case <-received:
		case <-time.After(time.Minute):
			t.Errorf("%v was lost", sent)
		}
	}
	for says, fault := range map[string]func(*int) int{
		"nil pointer":    func(p *int) int { return *p },
		"divide by zero": func(*int) int { return 1 / len(early) },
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
