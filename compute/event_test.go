package compute_test

import (
	"context"
	"math"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func TestEventsInSelect(t *testing.T) {
	r := newRig(t)
	k, y, g := r.kernel("add"), r.zeros(), newGate(t, r.Context)
	events := make([]*compute.Event, 100) // more than have a thread to wait in
	for i := range events {
		events[i] = must(r.Queue().Launch(k, compute.Grid(items).After(g.Event), y, 1))(t)
		select {
		case <-events[i].Done():
			t.Fatal("ended before what it follows")
		default:
			check(t, events[i].Err())
		}
	}
	refused(t, compute.Wait(briefly(t), events...), context.DeadlineExceeded)
	g.open()
	for _, e := range events {
		<-e.Done()
		check(t, e.Err())
	}
	check(t, compute.Wait(t.Context(), events...))
	<-must(r.Queue().Launch(k, compute.Grid(items), y, 1))(t).Done()
	holds(t, y, allOf(101))
}

func TestCancelledCallsLeaveMemoryAlone(t *testing.T) {
	r := newRig(t)
	k, y, g := r.kernel("add"), r.zeros(), newGate(t, r.Context)
	img := must(compute.NewImage2D[int32](r.Context, compute.RGBA, 4, 4))(t)
	host := allOf(-1)
	refused(t, k.Run(briefly(t), compute.Grid(items).After(g.Event), y, 5), context.DeadlineExceeded)
	for _, err := range []error{
		y.Read(briefly(t), host), y.Write(briefly(t), host), img.Read(briefly(t), host), r.Queue().Finish(briefly(t)),
		y.Read(briefly(t), host, compute.On(must(r.NewQueue())(t)), compute.After(g.Event)), failureOf(y.Map(briefly(t), compute.ReadOnly)),
	} {
		refused(t, err, context.DeadlineExceeded)
	}
	g.open()
	check(t, r.Queue().Finish(t.Context()))
	sameElements(t, host, allOf(-1))
	holds(t, y, allOf(5)) // cancelling ended the wait, not the kernel
}

func TestCancelWhileTheDeviceIsBusy(t *testing.T) {
	if testenv.Is(t, testenv.Oclgrind) {
		t.Skip("the simulator runs a kernel inside the call that starts it")
	}
	c := testenv.Context(t)
	k := kernelOf(t, c, "kernel void slow(global uint *y, uint n) { uint x = 1; while (n--) x = x * x + n; *y = x | 1; }", "slow")
	y, host := must(compute.NewBuffer[uint32](c, 1))(t), []uint32{0}
	for n := uint(1 << 24); n <= math.MaxUint32/2; n *= 2 {
		e := must(c.Queue().Launch(k, compute.Grid(1), y, n))(t)
		host[0] = 0
		err := y.Read(briefly(t), host)
		if check(t, e.Wait(t.Context())); err == nil {
			continue // the kernel was too quick
		}
		refused(t, err, context.DeadlineExceeded)
		check(t, c.Queue().Finish(t.Context()))
		sameElements(t, host, []uint32{0})
		return
	}
	t.Error("no read was cancelled")
}
