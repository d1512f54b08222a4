package main

import (
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/clkit/clkit/internal/testenv"
)

// The suite starts this program again as its worker, which must know the faulty cases too.
func TestMain(m *testing.M) {
	faulty := func(name string, call func(r *rig)) kernelCase {
		return kernelCase{name, keysEach, func(r *rig) kernelTrial {
			return kernelTrial{call: func() error { call(r); return nil }, check: func() {}}
		}, lengths, uniformData, nil, nil}
	}
	kernelCases = append([]kernelCase{
		faulty("crashes", func(*rig) { panic("on purpose") }),
		faulty("hangs", func(*rig) { time.Sleep(time.Hour) }),
		faulty("errs", func(r *rig) { r.expect(false, "on purpose") }),
	}, kernelCases...)
	if len(os.Args) > 1 && os.Args[1] == "kernels-worker" {
		main()
		return
	}
	m.Run()
}

func TestKernelsOutliveFailures(t *testing.T) {
	t.Setenv("CLKIT_DEVICE", testenv.Device(t).Index())
	fails := func(args ...string) string {
		return printed(t, func() {
			if runKernels(t.Context(), append(args, "-time=0", "-sizes=1000", "-versus=copy")) == nil {
				t.Error("the run did not fail")
			}
		})
	}
	besidePeer := "sum:uniform of 1000 / copy"
	if runtime.GOOS == "windows" { // whose clock may give the peer no time, and so no ratio
		besidePeer = "GB/s copy "
	}
	wantPrinted(t, fails("-only=^(crashes|errs|sum):uniform$"), "FAILED crashes:uniform of 1000 by clkit", "panic: on purpose",
		"FAILED errs:uniform of 1000 by clkit: wrong result", "\nsum:uniform 1000 ", besidePeer)
	wantPrinted(t, fails("-only=^hangs$", "-timeout=100ms"), "FAILED hangs:uniform of 1000 by clkit: no result after")
}

func TestTotalsCrossTheCoresParts(t *testing.T) {
	for _, shape := range []string{"whole", "ones", "short", "long", "lopsided", "Nx4096", "16xN"} {
		l := kernelJob{variant: variant{shape: shape}, n: 200_001}.layout()
		one := func(int) float64 { return 1 }
		var r rig
		if !r.expectTotals(l, one, func(s, i int, total float64) bool { return s == l.of(i) && int(total) == i-l.start(s)+1 }) {
			t.Errorf("%s: %s", shape, r.reply.Error)
		}
		if r.expectEach(l, func(_, i int) bool { return i != l.n-1 }) {
			t.Errorf("%s: a wrong last element passed", shape)
		}
	}
}

func TestSummaryTellsOrder(t *testing.T) {
	of := func(x ...float32) summary {
		var r rig
		near(&r, exact(&r, x))
		return r.reply.summary
	}
	if of(0.25, 0.5).compare(of(0.25, 0.5)) != nil || of(0.25, 0.5).compare(of(0.5, 0.25)) == nil {
		t.Error("only the same elements in the same order should match")
	}
}
