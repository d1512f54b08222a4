package compute_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

// countdown is a context that ends once it has been asked so many times, which needs no clock.
type countdown struct {
	context.Context
	left int
}

func (*countdown) Deadline() (time.Time, bool) { return time.Now(), true }

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestALargeTransferStopsWhenItsContextEnds(t *testing.T) {
	if !testenv.Device(t).UnifiedMemory() {
		t.Skip("the transfer would be staged, which has its own test")
	}
	c := testenv.Context(t)
	ones := slices.Repeat([]int32{1}, 12<<20)
	b, stoppedPartWay := must(compute.NewBuffer[int32](c, len(ones)))(t), false
	for asks := 0; ; asks++ {
		err := b.Write(&countdown{t.Context(), asks}, ones)
		if err == nil {
			break
		}
		refused(t, err, context.DeadlineExceeded)
		got := must(b.Download(context.Background()))(t)
		if stoppedPartWay = slices.Contains(got, 0) && slices.Contains(got, 1); stoppedPartWay {
			break
		}
	}
	if !stoppedPartWay {
		t.Error("a write that had begun was never cut short")
	}
}

func TestLargeTransfersByEveryRoute(t *testing.T) {
	c := testenv.Context(t)
	const n = 5<<20 + 3
	b, got := must(must(compute.NewBuffer[int32](c, n+1))(t).Slice(1, n+1))(t), make([]int32, n)
	for i, ctx := range []context.Context{context.Background(), t.Context(), &countdown{t.Context(), math.MaxInt}} {
		want := counting(n, int32(i))
		check(t, errors.Join(b.Write(ctx, want), must(b.StartRead(got))(t).Wait(ctx)))
		sameElements(t, got, want)
		slices.Reverse(want)
		check(t, errors.Join(failureOf(b.StartWrite(want)), b.Read(ctx, got)))
		sameElements(t, got, want)
	}
}

func TestTransfersPassAnotherQueuesWork(t *testing.T) {
	r := newRig(t)
	slow := must(r.NewQueue())(t)
	g, y := newGate(t, r.Context), r.zeros()
	held := must(r.zeros().StartWrite(allOf(1), compute.On(slow), compute.After(g.Event)))(t)
	keepBusy(t, must(r.NewQueue())(t))
	check(t, y.Write(t.Context(), counting(items, 5)))
	holds(t, y, counting(items, 5))
	g.open()
	check(t, held.Wait(t.Context()))
}

func TestShutdown(t *testing.T) {
	r := newRig(t)
	y := r.zeros()
	check(t, r.Shutdown(t.Context()))
	refused(t, y.Fill(t.Context(), 1), compute.ErrClosed)
	check(t, errors.Join(r.Shutdown(t.Context()), r.Close(), (*compute.Context)(nil).Shutdown(t.Context())))
}

func TestShutdownDoesNotWaitForALongKernel(t *testing.T) {
	c := testenv.Context(t, compute.WithCache(cache.Off))
	running := keepBusy(t, c.Queue())
	refused(t, c.Shutdown(briefly(t)), context.DeadlineExceeded)
	refused(t, failureOf(compute.NewBuffer[int32](c, 1)), compute.ErrClosed)
	check(t, c.Close())
	<-running.Done()
}

func TestShutdownLeavesAnEntryThatWouldTakeTooLong(t *testing.T) {
	onlyOnPlatform(t, testenv.PoCL)
	u, src := newCacheUser(t), compute.Source{Code: answerCode("", "18")}
	c := u.open()
	u.expect(c, must(c.Build(t.Context(), src))(t), compute.Compiled, 18)
	soon, cancel := context.WithTimeout(t.Context(), 700*time.Millisecond) // less than it allows for one kernel
	defer cancel()
	check(t, c.Shutdown(soon))
	if u.stats().Pending != 1 {
		t.Errorf("got %+v, want a pending entry", u.stats())
	}
}
