package main

import (
	"context"
	"errors"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/clkit/clkit/internal/testenv"
)

// printed returns what print writes, with single spaces between the cells.
func printed(t *testing.T, print func()) string {
	t.Helper()
	var text strings.Builder
	output = &text
	defer func() { output = os.Stdout }()
	print()
	var lines []string
	for line := range strings.Lines(text.String()) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return strings.Join(lines, "\n")
}

func wantPrinted(t *testing.T, text string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(text, piece) {
			t.Errorf("%q is not in:\n%s", piece, text)
		}
	}
}

func TestMedian(t *testing.T) {
	for want, values := range map[float64][]float64{0: nil, 2: {9, 1, 2}, 3: {100, 4, 1, 2}} {
		if got := median(values); got != want {
			t.Errorf("median(%v) = %v, want %v", values, got, want)
		}
	}
}

func TestReportJudgesFigures(t *testing.T) {
	r := newReport("Title", "Device", "", "time")
	r.row("row", formatTime(1234567*time.Nanosecond))
	r.ratio("equal", 1.2, atMost(1.2))
	r.ratio("barely over", 1.201, atMost(1.2))
	r.ratio("under", 2, atLeast(3))
	r.ratio("no number", math.NaN(), atLeast(3))
	r.ratio("other device", 2, atLeast(3).onlyIf(false))
	r.missing("peer", errors.New("not installed"))
	wantPrinted(t, printed(t, r.print), "Title on Device", "row 1.23 ms",
		"equal 1.20× ≤ 1.2× met", "barely over 1.20× ≤ 1.2× MISSED", "under 2.00× ≥ 3× MISSED",
		"no number NaN× ≥ 3× MISSED", "other device 2.00×\n", "peer - missing: not installed")
}

func TestStartupJudgesLikeWithLike(t *testing.T) {
	took := func(ms time.Duration) startupResult {
		return startupResult{Build: ms * time.Millisecond, First: ms * time.Millisecond}
	}
	r := newReport("", "")
	startupMedians{
		{startupHit, false}: took(113), {startupBinary, false}: took(100), {startupBoost, false}: took(200),
		{startupHit, true}: took(15), {startupBinary, true}: took(10),
	}.judgeHits(r)
	text := printed(t, r.print)
	wantPrinted(t, text, "first result (empty) 1.00× ≤ 1× met", "first result (warm) 1.07× ≤ 1× MISSED", "Boost.Compute, first result (empty)")
	if strings.Contains(text, startupPyOpenCL) || strings.Contains(text, "Boost.Compute, first result (warm)") {
		t.Errorf("a row that did not run is judged:\n%s", text)
	}
}

func TestAlternateDropsTheFirstRound(t *testing.T) {
	var clock time.Duration
	tick := func() (time.Duration, error) { clock++; return clock, nil }
	medians, err := alternate(t.Context(), 3, tick, tick)
	if err != nil || medians[0] != 5 || medians[1] != 6 {
		t.Errorf("got %d, %v; want the medians of 3, 5, 7 and 4, 6, 8", medians, err)
	}
}

func TestLostLaunchFails(t *testing.T) {
	lossy := launchRound(func(int) (time.Duration, uint32, error) { return 1, launchFirstValue * launchFactor, nil })
	if _, err := lossy.checked(5)(); err == nil {
		t.Error("five launches passed with the total of one")
	}
}

func runTiny(t *testing.T, run func(context.Context, []string) error, args ...string) string {
	t.Helper()
	t.Setenv("CLKIT_DEVICE", testenv.Device(t).Index())
	return printed(t, func() {
		if err := run(t.Context(), args); err != nil {
			t.Fatal(err)
		}
	})
}

func TestLaunch(t *testing.T) {
	testenv.NeedCCompiler(t)
	wantPrinted(t, runTiny(t, runLaunch, "-rounds=1", "-count=5"), "Queue.Enqueue / C, no event", "Queue.Launch, allocations")
}

func TestLaunchNamesAMissingPeer(t *testing.T) {
	wantPrinted(t, runTiny(t, runLaunch, "-rounds=1", "-count=5", "-peers", t.TempDir()), "Kernel.Run", "C - missing:")
}

func TestTransfer(t *testing.T) {
	wantPrinted(t, runTiny(t, runTransfer, "-rounds=1", "-max=16384"),
		"upload 4 B, cancellable, time / bare", "download 16 KiB pinned, speed / bare", "Pooled, zeroed")
}
