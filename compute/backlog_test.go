package compute_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func TestFailedCommandInAChain(t *testing.T) {
	r := newRig(t)
	k, other := r.kernel("add"), must(r.NewQueue())(t)
	for _, q := range []*compute.Queue{r.Queue(), outOfOrderQueue(t, r.Context)} {
		for _, ctx := range []context.Context{t.Context(), context.Background()} {
			y, unrelated, g, host := r.zeros(), r.zeros(), newGate(t, r.Context), allOf(-1)
			launch := must(q.Launch(k, compute.Grid(items).After(g.Event), y, 1))(t)
			fill := must(y.StartFill(2, compute.On(q), compute.After(launch)))(t)
			read := must(y.StartRead(host, compute.On(other), compute.After(fill)))(t)
			marker := must(other.Marker(launch))(t)
			bystander := must(q.Launch(k, compute.Grid(items), unrelated, 3))(t)
			g.fail()

			failed := func(err error) {
				t.Helper()
				if cause, ok := errors.AsType[*compute.DriverError](err); !ok || cause.Code >= 0 {
					t.Errorf("got %v, want the user event's failure", err)
				}
			}
			for _, e := range []*compute.Event{read, marker, fill, launch, g.Event} {
				failed(e.Wait(ctx))
				failed(e.Err())
				failed(k.Run(ctx, compute.Grid(items).After(e), y, 4))
				failed(y.Read(ctx, host, compute.After(e)))
			}
			check(t, bystander.Wait(ctx))
			for _, q := range []*compute.Queue{q, other} {
				failed(q.Finish(ctx))
				check(t, q.Finish(ctx))
			}
			sameElements(t, host, allOf(-1))
			holds(t, y, allOf(0))
			holds(t, unrelated, allOf(3))
		}
	}
}

func TestFailureRacesWithEnqueue(t *testing.T) {
	c := testenv.Context(t)
	y := must(compute.NewBuffer[int32](c, items))(t)
	for round := range 200 {
		g := newGate(t, c)
		var failing sync.WaitGroup
		if failing.Go(g.fail); round%10 == 0 {
			failing.Wait()
		}
		e, err := y.StartFill(1, compute.After(g.Event))
		if errors.Join(err, e.Wait(t.Context())) == nil {
			t.Fatal("the command succeeded")
		}
		failing.Wait()
	}
	holds(t, y, allOf(0))
}

func TestCommandsBehindAUserEventKeepOrderAndArguments(t *testing.T) {
	r := newRig(t)
	k, q, g := r.kernel("reverse"), r.Queue(), newGate(t, r.Context)
	y, other := must(compute.NewBuffer[int32](r.Context, 4))(t), must(r.NewQueue())(t)
	grid, room := compute.Grid(4).Local(4), compute.Local[int32](4)
	must(q.Marker(g.Event))(t)
	must(y.StartWrite(counting(4, 0)))(t)
	for _, a := range []int{10, 200, 3000} {
		check(t, q.Enqueue(k, grid, y, room, a))
	}
	// Another queue is not held up, and uses the kernel meanwhile.
	check(t, must(other.Launch(k, grid, r.zeros(), compute.Local[int32](8), 7))(t).Wait(t.Context()))
	check(t, k.Close())
	time.AfterFunc(5*time.Millisecond, g.open)
	sameElements(t, must(y.Download(context.Background()))(t), []int32{3213, 3212, 3211, 3210})
}

func TestOutOfOrderQueuePassesAUserEvent(t *testing.T) {
	ctx, c := t.Context(), testenv.Context(t)
	q, g := outOfOrderQueue(t, c), newGate(t, c)
	if q.InOrder() {
		t.Skip("the device has no out-of-order queues")
	}
	y := must(compute.NewBuffer[int32](c, items))(t)
	must(y.StartFill(1, compute.On(q), compute.After(g.Event)))(t)
	check(t, y.Fill(ctx, 2, compute.On(q)))
	refused(t, q.Finish(briefly(t)), context.DeadlineExceeded)
	g.open()
	check(t, q.Finish(ctx))
	holds(t, y, allOf(1))
}

func TestCloseDoesNotWaitForAUserEvent(t *testing.T) {
	ctx, c := context.Background(), testenv.Context(t)
	y, q := must(compute.NewBuffer[int32](c, items))(t), must(c.NewQueue())(t)
	late, never := newGate(t, c), newGate(t, c)
	runs := must(y.StartFill(1, compute.On(q), compute.After(late.Event)))(t)
	check(t, q.Close())
	late.open()
	check(t, runs.Wait(ctx))
	holds(t, y, allOf(1))

	stuck := must(y.StartFill(2, compute.After(never.Event)))(t)
	waiting := make(chan error)
	go func() { waiting <- never.Wait(ctx) }()
	check(t, c.Close())
	refused(t, stuck.Wait(ctx), compute.ErrClosed)
	refused(t, <-waiting, compute.ErrClosed)
}
