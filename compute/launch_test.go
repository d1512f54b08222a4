package compute_test

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func TestOneKernelFromManyGoroutines(t *testing.T) {
	r := newRig(t)
	k := r.kernel("add")
	var group errgroup.Group
	buffers := make([]*compute.Buffer[int32], 32)
	for i := range buffers {
		y, q := r.zeros(), r.Queue()
		if buffers[i] = y; i%2 == 0 {
			q = must(r.NewQueue())(t)
		}
		group.Go(func() (err error) {
			for range 5 {
				err = errors.Join(err, k.Run(t.Context(), compute.Grid(items), y, i), k.Run(context.Background(), compute.Grid(items), y, i),
					q.Enqueue(k, compute.Grid(items), y, i), q.Finish(t.Context()))
			}
			return err
		})
	}
	check(t, group.Wait())
	for i, y := range buffers {
		holds(t, y, allOf(int32(15*i)))
	}
}

func TestLaunchAllocatesOnce(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector allocates")
	}
	r := newRig(t)
	k, y, q, a := r.kernel("reverse"), r.zeros(), r.Queue(), 1000
	grid, room := compute.Grid(8).Local(4), compute.Local[int32](4)
	for name, launch := range map[string]func() error{
		"Run":     func() error { return k.Run(context.Background(), grid, y, room, a) },
		"Launch":  func() error { return failureOf(q.Launch(k, grid, y, room, a)) },
		"Enqueue": func() error { return q.Enqueue(k, grid, y, room, a) },
	} {
		if n := testing.AllocsPerRun(300, func() { a++; check(t, launch()) }); n > 1 {
			t.Errorf("%s allocates %v times", name, n)
		}
	}
}

func TestEnqueueHoldsWhatItUses(t *testing.T) {
	r := newRig(t)
	k, q, y := r.kernel("add"), r.Queue(), r.zeros()
	const launches = 600 // more than go without an event in a row
	for range launches {
		scratch := r.zeros(compute.Pooled())
		check(t, errors.Join(q.Enqueue(k, compute.Grid(items), scratch, 9), scratch.Close(), q.Enqueue(k, compute.Grid(items), y, 1)))
	}
	check(t, k.Close())
	fresh := r.zeros(compute.Pooled())
	sameElements(t, must(y.Download(context.Background()))(t), allOf(launches))
	holds(t, fresh, allOf(0))
	check(t, errors.Join(y.Close(), fresh.Close(), q.Finish(t.Context())))
	if use := r.MemoryUse(); use.Buffers != 0 {
		t.Errorf("still held: %+v", use)
	}
}

func TestKernelLifetime(t *testing.T) {
	r := newRig(t)
	k, y := r.kernel("add"), r.zeros()
	refused(t, failureOf(r.program.Kernel("ad")), compute.ErrNotFound, "add")
	refused(t, failureOf(testenv.Context(t).Queue().Launch(k, compute.Grid(items), y, 1)), compute.ErrInvalid, "another context")
	refused(t, failureOf(k.Limits(nil)), compute.ErrInvalid)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	refused(t, k.Run(cancelled, compute.Grid(items), y, 100), context.Canceled)

	e := must(r.Queue().Launch(k, compute.Grid(items), y, 1))(t)
	check(t, r.program.Close())
	refused(t, k.Run(t.Context(), compute.Grid(items), y, 1), compute.ErrClosed, "kernel")
	check(t, e.Wait(t.Context()))
	holds(t, y, allOf(1))
}
