package stream_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
	"github.com/clkit/clkit/internal/stream"
	"github.com/clkit/clkit/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a queue and a buffer of one byte.
type rig struct {
	*stream.Queue
	t      *testing.T
	set    *stream.Set
	buffer cl.Mem
}

// newRig lets adjust change the driver's traits.
func newRig(t *testing.T, adjust ...func(*driver.Traits)) rig {
	c := testenv.Context(t)
	handle, traits := cl.Context(c.Handle()), driver.For(c.Device().Platform().Name())
	for _, f := range adjust {
		f(&traits)
	}
	r, owner := rig{t: t}, &life.Owner{Logger: slog.Default()}
	resource := owner.Open("context", 0, func() error { return errors.Join(r.buffer.Release(), r.set.Close()) })
	r.set = stream.NewSet(resource, handle, traits, t.Context().Done(), false)
	var queueErr, bufferErr error
	r.Queue, queueErr = r.set.AddDevice(c.Device())
	r.buffer, bufferErr = handle.NewBuffer(cl.MemReadWrite, 1)
	check(t, errors.Join(queueErr, bufferErr))
	t.Cleanup(func() {
		r.set.Drain()
		r.set.AbandonWrapped()
		check(t, resource.Close())
	})
	return r
}

// fill submits a command that sets the buffer, and counts in freed when it releases what it has retained.
func (r rig) fill(mode stream.Mode, value byte, freed *int, after ...*stream.Event) *stream.Event {
	r.t.Helper()
	resource := r.set.Context.NewChild("buffer", 0, func() error {
		*freed++
		return nil
	})
	c := r.NewCommand("fill", stream.Transfer, 1, mode)
	c.TakeOver(resource)
	check(r.t, resource.Close())
	e, err := c.Submit(after, func(cmd *cl.Command) error { return cmd.Fill(r.buffer, 0, 1, []byte{value}) })
	check(r.t, err)
	return e
}

func (r rig) holds(want byte) {
	r.t.Helper()
	got := []byte{0}
	_, err := r.NewCommand("read", stream.Transfer, 1, stream.BlockingRead).SubmitNow(nil, func(cmd *cl.Command) error {
		return cmd.Read(r.buffer, 0, got)
	})
	if err != nil || got[0] != want {
		r.t.Fatalf("read %d (%v), want %d", got[0], err, want)
	}
}

func TestCommandsReleaseWhatTheyRetainOnceSeenToEnd(t *testing.T) {
	for _, mode := range []stream.Mode{stream.WithEvent, stream.NoEvent} {
		// With FailuresStick, one question to the driver ends a batch of commands.
		for _, sticky := range []bool{false, true} {
			r, freed := newRig(t, func(traits *driver.Traits) { traits.FailuresStick = sticky }), 0
			for i := range byte(40) {
				if e := r.fill(mode, i, &freed); (e == nil) != (mode == stream.NoEvent) {
					t.Fatalf("mode %d gave event %v", mode, e)
				}
			}
			if freed != 0 || r.Idle() {
				t.Fatalf("%d were released before anything looked", freed)
			}
			if mode == stream.NoEvent && sticky { // as Kernel.Run does on a GPU
				check(t, r.Block("fill"))
			} else {
				check(t, r.Finish(context.Background()))
			}
			if freed != 40 || !r.Idle() {
				t.Fatalf("mode %d: %d of 40 were released", mode, freed)
			}
			r.holds(39)
		}
	}
}

func TestCommandsWaitOnTheHostForAUserEvent(t *testing.T) {
	for _, status := range []int32{0, cl.OutOfResources} {
		r := newRig(t)
		user, err := r.set.Handle.NewUserEvent()
		check(t, errors.Join(err, user.Retain()))
		r.fill(stream.WithEvent, 1, new(int))
		e := r.fill(stream.WithEvent, 2, new(int), r.set.WrapEvent(user))

		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
		if err := r.AwaitTurn(ctx, nil); !errors.Is(err, context.DeadlineExceeded) || !r.MustPostpone(nil) {
			t.Errorf("a turn behind a user event gave %v", err)
		}
		cancel()
		check(t, errors.Join(user.SetStatus(status), user.Release()))
		if err := e.Wait(t.Context()); (err == nil) != (status == 0) {
			t.Fatalf("after status %d the command gave %v", status, err)
		}
		if status == 0 {
			r.holds(2)
		} else {
			r.holds(1)
		}
	}
}

func TestAShortageIsRetriedOnceAfterReclaiming(t *testing.T) {
	r := newRig(t)
	var steps []string
	r.set.Reclaim = func() bool {
		steps = append(steps, "reclaim")
		return true
	}
	_, err := r.NewCommand("fill", stream.Transfer, 1, stream.WithEvent).SubmitNow(nil, func(*cl.Command) error {
		steps = append(steps, "enqueue")
		return &cl.Error{Call: "clEnqueueFillBuffer", Code: cl.AllocationFailure}
	})
	if !errors.Is(err, errs.ErrOutOfMemory) || !slices.Equal(steps, []string{"enqueue", "reclaim", "enqueue"}) || !r.Idle() {
		t.Fatalf("got %v after %v", err, steps)
	}
}
