package compute_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/testenv"
)

func TestMapping(t *testing.T) {
	ctx, r := t.Context(), newRig(t)
	k, y := r.kernel("add"), r.zeros()
	m := must(y.Map(ctx, compute.WriteOnly))(t)
	copy(must(m.Slice())(t), counting(items, 0))
	refused(t, k.Run(ctx, compute.Grid(items), y, 1), compute.ErrInvalid, "mapped")
	refused(t, y.Fill(ctx, 1), compute.ErrInvalid, "mapped")
	check(t, m.Close())
	refused(t, failureOf(m.Slice()), compute.ErrClosed, "mapping")

	check(t, r.Queue().Enqueue(k, compute.Grid(items), y, 10))
	m = must(must(y.Slice(3, 6))(t).Map(ctx, compute.ReadWrite))(t)
	part := must(m.Slice())(t)
	sameElements(t, part, []int32{13, 14, 15})
	part[1] = -1
	check(t, m.Close())
	want := counting(items, 10)
	want[4] = -1

	m = must(y.Map(ctx, compute.ReadOnly))(t)
	check(t, y.Close())
	sameElements(t, must(m.Slice())(t), want)
	check(t, m.Close())
	if use := r.MemoryUse(); use.Buffers != 0 {
		t.Errorf("still held: %+v", use)
	}

	m = must(must(compute.NewBuffer[int32](r.Context, 0))(t).Map(ctx, compute.ReadWrite))(t)
	sameElements(t, must(m.Slice())(t), nil)
	check(t, m.Close())
	refused(t, failureOf(r.zeros().Map(ctx, compute.ReadOnly, compute.Rect{})), compute.ErrInvalid)
}

func TestPinnedMemoryOutlivesClose(t *testing.T) {
	var log resourceLog
	ctx, c := t.Context(), testenv.Context(t, log.options()...)
	pinned, b := must(compute.NewPinned[int32](c, 2*items))(t), must(compute.Upload(ctx, c, counting(items, 1)))(t)
	host := must(pinned.Slice())(t)
	check(t, b.Read(ctx, host[items:]))
	sameElements(t, host, append(allOf(0), counting(items, 1)...))

	copy(host[1:], allOf(7))
	g := newGate(t, c)
	e := must(b.StartWrite(host[1:items+1], compute.After(g.Event)))(t)
	check(t, pinned.Close())
	if log.count("released pinned memory") != 0 {
		t.Fatal("released under a transfer")
	}
	refused(t, failureOf(b.StartRead(host[:items])), compute.ErrClosed, "pinned memory")
	g.open()
	check(t, e.Wait(ctx))
	if log.count("released pinned memory") != 1 {
		t.Error("not released after the transfer")
	}
	holds(t, b, allOf(7))

	sameElements(t, must(must(compute.NewPinned[int32](c, 0))(t).Slice())(t), nil)
	refused(t, failureOf(compute.NewPinned[int32](c, -1)), compute.ErrInvalid)
	refused(t, failureOf(compute.NewPinned[string](c, 1)), compute.ErrInvalid, "pointer")
}

func TestSharedVirtualMemoryOnManyGoroutines(t *testing.T) {
	c := testenv.Context(t)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			for range 20 {
				b, err := compute.NewBuffer[int32](c, 1024, compute.SharedVirtual())
				if err := errors.Join(err, b.Close()); err != nil && !errors.Is(err, errors.ErrUnsupported) {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
}

func TestSharedVirtualMemory(t *testing.T) {
	type node struct {
		Next  uint64
		Value int64
	}
	ctx, r := t.Context(), newRig(t)
	nodes, err := compute.NewBuffer[node](r.Context, 4, compute.SharedVirtual())
	if offered, _ := devices.Info[uint64](r.Device(), cl.DeviceSVMCapabilities); offered == 0 {
		refused(t, err, errors.ErrUnsupported, r.Device().Name(), "shared virtual memory")
		return
	}
	skipIfLibraryLacks(t, err)
	check(t, err)
	holds(t, nodes, make([]node, 4))
	at := func(i int) uint64 { return must(nodes.Slice(i, i+1))(t).Address() }
	if at(0) == 0 || at(1) != nodes.Address()+16 || r.zeros().Address() != 0 {
		t.Fatalf("addresses %#x and %#x", at(0), at(1))
	}
	k, out := r.kernel("chase"), must(compute.NewBuffer[int64](r.Context, 1))(t)
	check(t, nodes.Write(ctx, []node{{at(3), 1}, {0, 2}, {at(0), 3}, {at(1), 4}}))
	check(t, k.Run(ctx, compute.Grid(1), nodes, at(2), out))
	holds(t, out, []int64{3142})

	m := must(nodes.Map(ctx, compute.ReadWrite))(t)
	must(m.Slice())(t)[0].Next = at(1)
	check(t, m.Close())
	check(t, r.Queue().Enqueue(k, compute.Grid(1), nodes, at(2), out))
	check(t, nodes.Close())
	holds(t, out, []int64{312})
}
