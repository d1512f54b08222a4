package compute_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/testenv"
)

// outOfOrderQueue returns such a queue where the device has them, and otherwise an ordinary one.
func outOfOrderQueue(t *testing.T, c *compute.Context) *compute.Queue {
	t.Helper()
	q, err := c.NewQueue(compute.OutOfOrder())
	if must(devices.Info[uint64](c.Device(), cl.DeviceQueueProperties))(t)&cl.QueueOutOfOrder == 0 {
		refused(t, err, errors.ErrUnsupported, c.Device().Name(), "out-of-order")
		return must(c.NewQueue())(t)
	}
	if check(t, err); q.InOrder() {
		t.Error("the queue claims to be in order")
	}
	return q
}

func TestEventsOrderQueues(t *testing.T) {
	ctx, r := t.Context(), newRig(t)
	k, x, y := r.kernel("add"), r.zeros(), r.zeros()
	queues := []*compute.Queue{r.Queue(), must(r.NewQueue())(t), outOfOrderQueue(t, r.Context)}
	last := must(x.StartWrite(counting(items, 0), compute.On(queues[2])))(t)
	for i := range 100 {
		last = must(queues[i%3].Launch(k, compute.Grid(items).After(last, nil), x, 1))(t)
		last = must(y.StartCopyFrom(x, compute.On(queues[i%2+1]), compute.After(last)))(t)
		x, y = y, x
	}
	sameElements(t, must(x.Download(ctx, compute.On(queues[2]), compute.After(last)))(t), counting(items, 100))
}

func TestFinishAndCloseWait(t *testing.T) {
	r := newRig(t)
	k := r.kernel("add")
	for name, wait := range map[string]func(*compute.Queue) error{
		"Finish": func(q *compute.Queue) error { return q.Finish(t.Context()) },
		"Marker": func(q *compute.Queue) error { return must(q.Marker(nil))(t).Wait(context.Background()) },
		"Close":  (*compute.Queue).Close,
	} {
		for _, q := range []*compute.Queue{must(r.NewQueue())(t), outOfOrderQueue(t, r.Context)} {
			buffers := []*compute.Buffer[int32]{r.zeros(), r.zeros(), r.zeros()}
			for _, y := range buffers {
				check(t, q.Enqueue(k, compute.Grid(items), y, 4))
			}
			if err := wait(q); err != nil {
				t.Fatal(name, err)
			}
			for _, y := range buffers {
				holds(t, y, allOf(4))
			}
			check(t, q.Close())
			refused(t, q.Enqueue(k, compute.Grid(items), buffers[0], 1), compute.ErrClosed, "queue")
			refused(t, buffers[0].Write(t.Context(), allOf(1), compute.On(q)), compute.ErrClosed, "queue")
		}
	}
	check(t, r.Queue().Close()) // the context's own stays open
	check(t, r.Queue().Finish(t.Context()))
	refused(t, failureOf(r.NewQueue(compute.ForDevice(nil))), compute.ErrInvalid)
}

func TestCloseDuringTransfers(t *testing.T) {
	want := counting(1<<16, 1)
	for round := range 12 {
		c := testenv.Context(t)
		b, q := must(compute.Upload(t.Context(), c, want))(t), must(c.NewQueue())(t)
		var group errgroup.Group
		var running sync.WaitGroup
		for worker := range 4 {
			running.Add(1)
			group.Go(func() error {
				started := sync.OnceFunc(running.Done)
				defer started()
				got := make([]int32, len(want))
				for ; ; started() {
					clear(got)
					var e *compute.Event
					var err error
					if worker%2 == 0 {
						e, err = b.StartRead(got, compute.On(q))
					} else {
						err = b.Read([]context.Context{t.Context(), context.Background()}[worker/2], got, compute.On(q))
					}
					if errors.Is(err, compute.ErrClosed) {
						return nil
					}
					if err = errors.Join(err, e.Wait(t.Context())); err != nil || !slices.Equal(got, want) {
						return errors.Join(err, errors.New("a read that was accepted did not deliver"))
					}
				}
			})
		}
		running.Wait()
		check(t, []io.Closer{b, q, c}[round%3].Close())
		check(t, errors.Join(group.Wait(), c.Close()))
	}
}

// Without OutOfOrderHangs, Intel's runtime stops in about one round of a thousand.
func TestShortLivedOutOfOrderQueues(t *testing.T) {
	if !testenv.Is(t, testenv.Intel) || testing.Short() {
		t.Skip("only Intel's runtime needs so many rounds")
	}
	r := newRig(t)
	add, buffers := r.kernel("add"), []*compute.Buffer[int32]{r.zeros(), r.zeros(), r.zeros()}
	for range 3000 {
		queues := []*compute.Queue{r.Queue(), must(r.NewQueue())(t), must(r.NewQueue(compute.OutOfOrder()))(t)}
		var all errgroup.Group
		for i, q := range queues {
			all.Go(func() error {
				e, err := buffers[i].StartFill(0, compute.On(q))
				for n := 0; n < 3 && err == nil; n++ {
					e, err = q.Launch(add, compute.Grid(items).After(e), buffers[i], 1)
				}
				return cmp.Or(err, e.Wait(t.Context()), q.Close())
			})
		}
		check(t, all.Wait())
	}
	if got := must(buffers[2].Download(t.Context()))(t); got[0] != 3 {
		t.Errorf("got %v", got)
	}
}
