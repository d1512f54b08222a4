package work_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/work"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func Example() {
	// The kernel leaves each group's sum in one element.
	sums := func(it work.Item, out, x []int32) {
		total := work.Reduce(it, x[it.Global(0)], work.Add)
		if it.Local(0) == 0 {
			out[it.Group(0)] = total
		}
	}
	x, out := []int32{1, 2, 3, 4, 5, 6}, make([]int32, 2)
	err := work.Run(context.Background(), compute.Grid(6).Local(3), func(it work.Item) { sums(it, out, x) })
	fmt.Println(out, err)
	// Output: [6 15] <nil>
}

func TestEachItemRunsOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dims := rapid.IntRange(1, 3).Draw(t, "dims")
		size := rapid.SliceOfN(rapid.IntRange(0, 11), dims, dims).Draw(t, "size")
		offset := rapid.SliceOfN(rapid.IntRange(0, 5), dims, dims).Draw(t, "offset")
		grid, syncs, items := compute.Grid(size...).Offset(offset...), rapid.Bool().Draw(t, "syncs"), 1
		if rapid.Bool().Draw(t, "grouped") {
			group := rapid.SliceOfN(rapid.IntRange(1, 4), dims, dims).Draw(t, "group")
			grid = grid.Local(group...).RoundUp()
			for dim, n := range group {
				size[dim] = (size[dim] + n - 1) / n * n
			}
		}
		for _, n := range size {
			items *= n
		}
		runs := make([]int32, items)
		err := work.Run(t.Context(), grid, func(it work.Item) {
			flat, arrivals := 0, work.MakeLocal[int32](it, 1)
			for dim := range dims {
				if flat = flat*size[dim] + it.Global(dim) - offset[dim]; it.Global(dim) != offset[dim]+it.Group(dim)*it.LocalSize(dim)+it.Local(dim) {
					panic("the IDs do not add up")
				}
			}
			group := int32(it.LocalSize(0) * it.LocalSize(1) * it.LocalSize(2))
			if work.AtomicAdd(&arrivals[0], 1) > group {
				panic("another group has used this memory")
			}
			if syncs {
				if it.Barrier(); arrivals[0] != group {
					panic("the barrier let one through")
				}
			}
			runs[flat]++
		})
		if err != nil || slices.ContainsFunc(runs, func(n int32) bool { return n != 1 }) {
			t.Fatal(err, runs)
		}
	})
}

func TestFailures(t *testing.T) {
	for want, misbehave := range map[string]func(work.Item){
		"index out of range [5]": func(it work.Item) { _ = make([]int, 2)[it.Local(0)] },
		"EOF":                    func(work.Item) { panic(io.EOF) },
		"ended its goroutine":    func(work.Item) { runtime.Goexit() },
		"call MakeLocal alike":   func(it work.Item) { work.MakeLocal[int8](it, 1) },
	} {
		for _, syncs := range []bool{false, true} {
			err := work.Run(t.Context(), compute.Grid(64).Local(8), func(it work.Item) {
				if it.Global(0) == 21 {
					misbehave(it)
				}
				if work.MakeLocal[int](it, 1); syncs {
					it.Barrier()
				}
			})
			e, ok := errors.AsType[*work.PanicError](err)
			if !ok || e.File != "run_test.go" || e.Item[0]/8 != 2 || !strings.Contains(e.Message, want) || errors.Is(err, io.EOF) != (want == "EOF") {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

func TestOnlySomeReachABarrier(t *testing.T) {
	for absent := range 4 {
		err := work.Run(t.Context(), compute.Grid(4).Local(4), func(it work.Item) {
			if it.Local(0) != absent {
				it.Barrier()
			}
		})
		if err == nil || !strings.Contains(err.Error(), "only some") {
			t.Errorf("without work-item %d: %v", absent, err)
		}
	}
}

func TestCancelling(t *testing.T) {
	for _, syncs := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		err := work.Run(ctx, compute.Grid(1<<30, 1<<20), func(it work.Item) {
			for cancel(); syncs; {
				it.Barrier()
			}
		})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}

func TestBadGrids(t *testing.T) {
	for _, grid := range []compute.Range{
		{}, compute.Grid(-1), compute.Grid(1, 1, 1, 1), compute.Grid(10).Local(4), compute.Grid(4).Local(0), compute.Grid(4).Local(2, 2),
		compute.Grid(1<<40, 1<<40), compute.Grid(1 << 20).Local(1 << 20), compute.Grid(1<<63 - 1).Local(8).RoundUp(),
	} {
		if err := work.Run(t.Context(), grid, func(work.Item) { t.Error("it ran") }); !errors.Is(err, compute.ErrInvalid) {
			t.Errorf("%v: got %v", grid, err)
		}
	}
}

// Only a child can have a race without failing this test.
func TestRaceDetectorSeesAMissingBarrier(t *testing.T) {
	if os.Getenv("CLKIT_TEST_RACE_CHILD") != "" {
		_ = work.Run(t.Context(), compute.Grid(2).Local(2), func(it work.Item) {
			room := work.MakeLocal[int](it, 2)
			it.Barrier()
			room[it.Local(0)] = room[1-it.Local(0)] + 1
			it.Barrier()
		})
		return
	}
	if !work.RaceDetector {
		t.Skip("it needs -race")
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	child.Env = append(os.Environ(), "CLKIT_TEST_RACE_CHILD=1")
	if out, _ := child.CombinedOutput(); !strings.Contains(string(out), "DATA RACE") {
		t.Errorf("got %s", out)
	}
}
