package compute

import (
	"context"
	"fmt"
	"runtime"

	"github.com/clkit/clkit/internal/alloc"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
	"github.com/clkit/clkit/internal/stream"
)

// Mapping is memory of the driver's that Go code uses as a slice: a mapped
// buffer, or pinned memory for transfers.
//
// The collector cannot tell when that slice is no longer used, so only Close,
// or closing the context, releases a mapping.
type Mapping[T any] struct {
	streams *stream.Set
	life    *life.Resource
	bytes   []byte
}

// Map lets the host work in the buffer, with no copy on CPUs and integrated
// GPUs. With [WriteOnly] the old content is not fetched, so write every element.
// Commands cannot use any of the buffer until the mapping is closed.
func (b *Buffer[T]) Map(ctx context.Context, access Access, opts ...TransferOption) (*Mapping[T], error) {
	var t transfer
	if !t.setUpFor("map", b.bytes(), access != ReadOnly, opts) {
		return nil, t.err
	}
	if t.rect != nil {
		return nil, errs.Invalid("map: a Rect does not apply")
	}
	defer runtime.KeepAlive(&t)
	if err := t.publicQueue().afterWait(ctx, t.on.AwaitTurn(ctx, t.after)); err != nil {
		return nil, err
	}
	mapped, err := b.view.memory.Map(t.on.Device, access.describe().mapFlags, b.view.offset, b.view.size)
	if err != nil {
		return nil, err
	}
	return newMapping[T](b.view.memory.context, "mapping", mapped, b.view.size), nil
}

// NewPinned allocates n zeroed elements of host memory that a GPU reads and
// writes directly. Transfers of any part of it run at the bus's full speed.
func NewPinned[T any](c *Context, n int) (*Mapping[T], error) {
	co, err := c.enter()
	if err != nil {
		return nil, err
	}
	defer c.leave()
	var pinned alloc.HostMemory
	if err = checkElement[T](); err == nil {
		err = co.allocator.CheckSize(n, cl.SizeOf[T]())
	}
	if err == nil {
		pinned, err = co.allocator.NewPinned(max(n, 1) * cl.SizeOf[T]())
	}
	if err != nil {
		return nil, fmt.Errorf("making pinned memory: %w", err)
	}
	clear(pinned.Bytes)
	return newMapping[T](c, "pinned memory", pinned, n*cl.SizeOf[T]()), nil
}

func newMapping[T any](c *Context, kind string, host alloc.HostMemory, size int) *Mapping[T] {
	m := &Mapping[T]{streams: c.core.streams, bytes: host.Bytes[:size]}
	m.life = c.core.allocator.Register(kind, m.bytes, func() error {
		// The context's cleanup refers to this function for as long as the mapping is
		// open. So the collector cannot close c under a slice that may be in use.
		runtime.KeepAlive(c)
		return host.Free()
	})
	life.CloseWhenDropped(m, m.life, func() error { return nil }) // only logs
	return m
}

// Slice returns the memory. Touching it after Close can crash the program.
func (m *Mapping[T]) Slice() ([]T, error) {
	if m == nil || m.life == nil || m.life.Closed() {
		return nil, errs.Closed("mapping")
	}
	return cl.Elements[T](m.bytes), nil
}

// Close gives the memory back to the driver, once the transfers that use it have ended.
func (m *Mapping[T]) Close() error {
	if m == nil || m.life == nil {
		return nil
	}
	m.streams.Poll()
	defer runtime.KeepAlive(m)
	return m.life.Close()
}
