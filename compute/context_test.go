package compute_test

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/testenv"
)

func TestContextDescribesItself(t *testing.T) {
	c, d := testenv.Context(t), testenv.Device(t)
	if c.Device() != d || !slices.Equal(c.Devices(), []*devices.Device{d}) || c.ByteOrder() != d.ByteOrder() || c.Cache() == nil {
		t.Errorf("devices %v, byte order %v", c.Devices(), c.ByteOrder())
	}
	sameElements(t, c.Extensions(), d.Extensions())
	if q := c.Queue(); !slices.Equal(c.Queues(), []*compute.Queue{q}) || q.Context() != c || q.Device() != d || !q.InOrder() {
		t.Errorf("queues: %v", c.Queues())
	}
	if other := testenv.Context(t); c.ID() == "" || c.ID() != other.ID() {
		t.Errorf("IDs %q and %q", c.ID(), other.ID())
	}
}

func TestContextIDIsTheSameInEveryProcess(t *testing.T) {
	id := testenv.Context(t).ID()
	if inChildWith(t, "CLKIT_TEST_ID="+id) && id != os.Getenv("CLKIT_TEST_ID") {
		t.Errorf("got %s, and the parent %s", id, os.Getenv("CLKIT_TEST_ID"))
	}
}

func TestContextOptions(t *testing.T) {
	d := testenv.Device(t)
	refused(t, failureOf(compute.NewContext(compute.WithDevices())), compute.ErrInvalid)
	refused(t, failureOf(compute.NewContext(compute.WithDevices(nil))), compute.ErrInvalid)
	refused(t, failureOf(compute.NewContext(compute.WithDevices(d, d))), compute.ErrInvalid, "twice")

	t.Setenv("CLKIT_DEVICE", d.Index())
	c := must(compute.NewContext())(t)
	if check(t, c.Close()); c.Device() != d {
		t.Errorf("opened %v", c.Device())
	}
	t.Setenv("CLKIT_LOG", "loud")
	refused := func(err error, words string) {
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	refused(failureOf(compute.NewContext()), "CLKIT_LOG")
	t.Setenv("CLKIT_LOG", "")
	t.Setenv("CLKIT_DEVICE", "abacus")
	refused(failureOf(compute.NewContext()), d.Name())
}

func TestContextProperties(t *testing.T) {
	const contextProperties, interopUserSync = 0x1082, 0x1085
	d := testenv.Device(t)
	err := failureOf(compute.NewContext(compute.WithDevices(d), compute.WithProperty(cl.ContextPlatform, d.Platform().Handle())))
	refused(t, err, compute.ErrInvalid, "0x1084", "twice")
	c, err := compute.NewContext(compute.WithDevices(d), compute.WithProperty(interopUserSync, 1))
	if _, ok := errors.AsType[*compute.DriverError](err); ok {
		t.Skipf("the driver takes no extra property: %v", err)
	}
	check(t, err)
	defer func() { check(t, c.Close()) }()
	got := must(cl.Values[uintptr](cl.Context(c.Handle()).Info(contextProperties)))(t)
	sameElements(t, got, []uintptr{cl.ContextPlatform, d.Platform().Handle(), interopUserSync, 1, 0})
}

func TestClosingAContextClosesWhatItOwns(t *testing.T) {
	var log resourceLog
	ctx, r := t.Context(), newRig(t, log.options()...)
	c, k, y, q := r.Context, r.kernel("add"), r.zeros(), must(r.NewQueue())(t)
	img, sampler := must(compute.NewImage2D[uint8](c, compute.RGBA, 2, 2))(t), must(compute.NewSampler(c, compute.Sampling{}))(t)
	pinned, mapping := must(compute.NewPinned[int32](c, 4))(t), must(r.zeros(compute.Pooled()).Map(ctx, compute.ReadWrite))(t)
	result := make([]int32, items)
	check(t, q.Enqueue(k, compute.Grid(items), y, 3))
	read := must(y.StartRead(result, compute.On(q)))(t)
	check(t, c.Close())
	sameElements(t, result, allOf(3))
	check(t, read.Wait(ctx))

	for _, kind := range []string{"context", "queue", "program", "kernel", "buffer", "image", "sampler", "pinned memory", "mapping"} {
		if made, released := log.count("made "+kind), log.count("released "+kind); made == 0 || made != released {
			t.Errorf("%s: %d made, %d released", kind, made, released)
		}
	}
	for _, err := range []error{
		k.Run(ctx, compute.Grid(1), y, 1), y.Fill(ctx, 1), q.Finish(ctx), c.Queue().Finish(ctx), img.Write(ctx, make([]uint8, 16)),
		failureOf(pinned.Slice()), failureOf(mapping.Slice()), failureOf(r.program.Kernel("add")), failureOf(read.RetainHandle()),
	} {
		refused(t, err, compute.ErrClosed)
	}
	refusesNewObjects(t, c)
	for _, object := range []io.Closer{k, y, q, img, sampler, pinned, mapping, r.program, c} {
		check(t, errors.Join(object.Close(), object.Close()))
	}
}

func refusesNewObjects(t *testing.T, c *compute.Context) {
	t.Helper()
	for _, err := range []error{
		failureOf(compute.NewBuffer[int32](c, 1)), failureOf(compute.Upload(t.Context(), c, []int32{1})), failureOf(compute.NewPinned[int32](c, 1)),
		failureOf(compute.NewImage2D[uint8](c, compute.RGBA, 1, 1)), failureOf(compute.NewSampler(c, compute.Sampling{})), failureOf(c.NewQueue()),
		c.Split(t.Context(), 1, 1, nil), failureOf(compute.Once(t.Context(), c, 0, func() (int, error) { return 0, nil })),
	} {
		refused(t, err, compute.ErrClosed, "context")
	}
}

func nilAndZero[T any]() []*T { return []*T{nil, new(T)} }

func TestNilAndZeroObjects(t *testing.T) {
	ctx := t.Context()
	for i := range 2 {
		c, q, k := nilAndZero[compute.Context]()[i], nilAndZero[compute.Queue]()[i], nilAndZero[compute.Kernel]()[i]
		b, img, m := nilAndZero[compute.Buffer[int32]]()[i], nilAndZero[compute.Image[uint8]]()[i], nilAndZero[compute.Mapping[int32]]()[i]
		p, e := nilAndZero[compute.Program]()[i], nilAndZero[compute.Event]()[i]
		refusesNewObjects(t, c)
		for _, err := range []error{
			failureOf(c.Profile()), q.Finish(ctx), q.Enqueue(k, compute.Grid(1)), k.Run(ctx, compute.Grid(1)), failureOf(k.Limits(nil)),
			failureOf(b.Download(ctx)), b.Write(ctx, nil), b.Fill(ctx, 0), b.CopyFrom(ctx, b), failureOf(b.Slice(0, 0)),
			failureOf(b.Map(ctx, compute.ReadOnly)), failureOf(compute.Cast[byte](b)), img.Read(ctx, nil), img.CopyFrom(ctx, img),
			failureOf(compute.DownloadImage(ctx, img)), failureOf(m.Slice()), failureOf(p.Kernel("f")), failureOf(e.RetainHandle()),
		} {
			refused(t, err, compute.ErrClosed)
		}
		if b.Len() != 0 || b.Context() != nil || b.Address() != 0 || b.Overlaps(b) || b.Access() != compute.ReadWrite || c.Handle()|q.Handle()|img.Handle() != 0 {
			t.Error("an object that was never opened claims to hold something")
		}
		<-e.Done()
		check(t, errors.Join(e.Wait(ctx), e.Err()))
		for _, object := range []io.Closer{c, q, k, b, img, m, p, nilAndZero[compute.Sampler]()[i]} {
			check(t, errors.Join(object.Close(), object.Close()))
		}
	}
}

func TestOnceKeepsOnlySuccess(t *testing.T) {
	type key struct{}
	c, calls := testenv.Context(t), 0
	refused(t, failureOf(compute.Once(t.Context(), c, key{}, func() (int, error) { return 0, io.EOF })), io.EOF)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if n, err := compute.Once(t.Context(), c, key{}, func() (int, error) { calls++; return calls, nil }); n != 1 || err != nil {
				t.Errorf("got %d, %v", n, err)
			}
		})
	}
	group.Wait()
	if text := must(compute.Once(t.Context(), c, key{}, func() (string, error) { return "own", nil }))(t); text != "own" {
		t.Errorf("another type under the same key got %q", text)
	}
}
