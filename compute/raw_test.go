package compute_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/testenv"
)

// The parameters that ask for a reference count.
const (
	contextReferences = 0x1080
	queueReferences   = 0x1092
	memoryReferences  = 0x1105
	programReferences = 0x1160
)

// awaitReferences allows for drivers that let go of a command's objects on another thread.
func awaitReferences(t *testing.T, q cl.Query, want uint32) {
	t.Helper()
	waitUntil(t, fmt.Sprint("the reference count is ", want), func() bool { return must(cl.Value[uint32](q))(t) == want })
}

func TestWrappedObjects(t *testing.T) {
	ctx, d, live := t.Context(), testenv.Device(t), cl.LiveObjects()
	id := cl.Device(d.Handle())
	rawContext := must(cl.Platform(d.Platform().Handle()).NewContext([]cl.Device{id}, nil))(t)
	rawQueue, rawBuffer := must(rawContext.NewQueue(id, 0))(t), must(rawContext.NewBuffer(cl.MemReadWrite, 4*items))(t)
	rawProgram := must(rawContext.ProgramFromSource("kernel void add(global int *y, int a) { y[get_global_id(0)] += a; }"))(t)
	contextCount := must(cl.Value[uint32](rawContext.Info(contextReferences)))(t)

	c := must(compute.WrapContext(uintptr(rawContext)))(t)
	refused(t, failureOf(compute.WrapProgram(c, uintptr(rawProgram))), compute.ErrInvalid, "not built")
	must(rawProgram.Build(id, "-cl-kernel-arg-info"))(t)
	q, y := must(compute.WrapQueue(c, uintptr(rawQueue)))(t), must(compute.WrapBuffer[int32](c, uintptr(rawBuffer)))(t)
	p := must(compute.WrapProgram(c, uintptr(rawProgram)))(t)
	awaitReferences(t, rawQueue.Info(queueReferences), 2)
	awaitReferences(t, rawBuffer.Info(memoryReferences), 2)
	awaitReferences(t, rawProgram.Info(programReferences), 2)
	if handle, offset := must(y.Slice(2, 3))(t).Handle(); handle != uintptr(rawBuffer) || offset != 8 || y.Len() != items ||
		c.Device() != d || c.Handle() != uintptr(rawContext) || q.Handle() != uintptr(rawQueue) || p.Handle(d) != uintptr(rawProgram) {
		t.Error("the wrappers do not give back what they were given")
	}

	// Other code's commands and ours take turns, by events and by the queue's order.
	cmd := cl.NewCommand(rawQueue)
	defer cmd.Free()
	cmd.Signal = true
	check(t, cmd.Fill(rawBuffer, 0, 4*items, cl.Bytes([]int32{7})))
	filled := must(compute.WrapEvent(c, uintptr(cmd.Event)))(t)
	check(t, cmd.Event.Release())
	k := must(p.Kernel("add"))(t)
	refused(t, k.Run(ctx, compute.Grid(items), y, float32(1)), compute.ErrInvalid)
	added := cl.Event(must(must(c.Queue().Launch(k, compute.Grid(items).After(filled), y, 1))(t).RetainHandle())(t))
	cmd.Signal, cmd.Wait = false, append(cmd.Wait, added)
	check(t, errors.Join(cmd.Fill(rawBuffer, 0, 4, cl.Bytes([]int32{-1})), added.Release()))
	want := append([]int32{-1}, allOf(8)[1:]...)
	sameElements(t, must(y.Download(ctx, compute.On(q)))(t), want)

	check(t, c.Close())
	if handle, _ := y.Handle(); handle|c.Handle()|q.Handle()|p.Handle(d) != 0 {
		t.Error("a closed object lends its handle")
	}
	got := make([]int32, items)
	cmd.Blocking, cmd.Wait = true, cmd.Wait[:0]
	check(t, cmd.Read(rawBuffer, 0, cl.Bytes(got)))
	sameElements(t, got, want)
	awaitReferences(t, rawProgram.Info(programReferences), 1)
	awaitReferences(t, rawBuffer.Info(memoryReferences), 1)
	awaitReferences(t, rawContext.Info(contextReferences), contextCount)
	check(t, errors.Join(rawProgram.Release(), rawBuffer.Release(), rawQueue.Release(), rawContext.Release()))
	// The goroutine that sees a command end wakes its waiters first, and then releases the event.
	waitUntil(t, "no reference is kept", func() bool { return cl.LiveObjects() <= live })
}

func TestWrappedSubBuffer(t *testing.T) {
	ctx, r := t.Context(), newRig(t)
	step := max(r.Device().Limits().Alignment/4, items)
	want := counting(3*step, 0)
	whole := must(compute.Upload(ctx, r.Context, want))(t)
	handle, _ := whole.Handle()
	raw := must(cl.Mem(handle).SubBuffer(4*step, 8*step))(t)
	tail := must(compute.WrapBuffer[int32](r.Context, uintptr(raw)))(t)
	check(t, raw.Release())
	if !tail.Overlaps(whole) || tail.Overlaps(must(whole.Slice(0, step))(t)) {
		t.Error("Overlaps is wrong")
	}
	check(t, r.kernel("add").Run(ctx, compute.Grid(items), must(tail.Slice(step, step+items))(t), 1000))
	copy(want[2*step:], counting(items, int32(2*step+1000)))
	holds(t, whole, want)
	check(t, tail.Close())
}

func TestBadHandles(t *testing.T) {
	c, other := testenv.Context(t), testenv.Context(t)
	handle, _ := must(compute.NewBuffer[int32](c, 3))(t).Handle()
	for _, err := range []error{
		failureOf(compute.WrapContext(0)), failureOf(compute.WrapQueue(c, 0)), failureOf(compute.WrapBuffer[byte](c, 0)),
		failureOf(compute.WrapProgram(c, 0)), failureOf(compute.WrapEvent(c, 0)),
		failureOf(compute.WrapContext(c.Handle(), compute.WithProperty(1, 1))), failureOf(compute.WrapContext(c.Handle(), compute.WithDevices())),
		failureOf(compute.WrapQueue(other, c.Queue().Handle())), failureOf(compute.WrapBuffer[byte](other, handle)),
		failureOf(compute.WrapEvent(other, uintptr(newGate(t, c).raw))),
		failureOf(compute.WrapBuffer[int64](c, handle)), failureOf(compute.WrapBuffer[struct{}](c, handle)),
		failureOf(compute.WrapBuffer[byte](c, must(compute.NewImage2D[uint8](c, compute.RGBA, 2, 2))(t).Handle())),
	} {
		refused(t, err, compute.ErrInvalid)
	}
	awaitReferences(t, cl.Mem(handle).Info(memoryReferences), 1)
}

func TestRetainedEventsKeepTheOutcome(t *testing.T) {
	c := testenv.Context(t)
	for _, fails := range []bool{false, true} {
		g := newGate(t, c)
		e := must(c.Queue().Marker(g.Event))(t)
		early := cl.Event(must(e.RetainHandle())(t))
		if status := must(early.Status())(t); status <= 0 {
			t.Errorf("status %d before the command could start", status)
		}
		if fails {
			g.fail()
		} else {
			g.open()
		}
		<-e.Done()
		for _, raw := range []cl.Event{early, cl.Event(must(e.RetainHandle())(t))} {
			if err := must(compute.WrapEvent(c, uintptr(raw)))(t).Wait(t.Context()); (err != nil) != fails {
				t.Errorf("got %v from a command whose outcome is %v", err, e.Err())
			}
			check(t, raw.Release())
		}
	}
}
