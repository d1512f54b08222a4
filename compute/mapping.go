package compute

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
)

// Mapping is memory of the driver's that Go code uses as a slice: a mapped
// buffer, or pinned memory for transfers.
//
// The collector cannot tell when that slice is no longer used, so only Close,
// or closing the context, releases a mapping.
type Mapping[T any] struct {
	core  *core
	life  *life.Resource
	bytes []byte
}

// Map lets the host work in the buffer, with no copy on CPUs and integrated
// GPUs. With [WriteOnly] the old content is not fetched, so write every element.
// Commands cannot use any of the buffer until the mapping is closed.
func (b *Buffer[T]) Map(ctx context.Context, access Access, opts ...TransferOption) (*Mapping[T], error) {
	t, err := b.newTransfer("map", opts)
	if err != nil {
		return nil, err
	}
	if t.rect != nil {
		return nil, errs.Invalid("map: a Rect does not apply")
	}
	if err := t.on.reach(ctx, t.after); err != nil {
		return nil, err
	}
	m := b.view.memory
	lifetime, handle, mapped, service := m.life, m.handle, m.mapped, t.on.device.service
	if err := lifetime.Retain(); err != nil {
		return nil, err
	}
	bytes, err := service.mapNow(categoryTransfer, handle, access, b.view.offset, b.view.size)
	if err != nil {
		lifetime.Release()
		return nil, err
	}
	mapped.Add(1)
	return newMapping[T](m.context, "mapping", bytes, func() error {
		defer lifetime.Release()
		defer mapped.Add(-1)
		return service.unmapNow(categoryTransfer, handle, bytes)
	}), nil
}

// NewPinned allocates n zeroed elements of host memory that a GPU reads and
// writes directly. Transfers of any part of it run at the bus's full speed.
func NewPinned[T any](c *Context, n int) (*Mapping[T], error) {
	co, err := c.enter()
	if err != nil {
		return nil, err
	}
	defer c.leave()
	var p *pinned
	if err = checkElement[T](); err == nil {
		err = co.checkSize(n, cl.SizeOf[T]())
	}
	if err == nil {
		p, err = co.newPinned(max(n, 1) * cl.SizeOf[T]())
	}
	if err != nil {
		return nil, fmt.Errorf("making pinned memory: %w", err)
	}
	clear(p.bytes)
	return newMapping[T](c, "pinned memory", p.bytes[:n*cl.SizeOf[T]()], p.release), nil
}

// mappedContexts keeps the collector from closing a context under a slice that may be in use.
var mappedContexts sync.Map // from *mappedRange to *Context

func newMapping[T any](c *Context, kind string, bytes []byte, free func() error) *Mapping[T] {
	co := c.core
	entry := &mappedRange{start: cl.Address(bytes), size: uintptr(len(bytes))}
	mappedContexts.Store(entry, c)
	lifetime := co.NewChild(kind, len(bytes), func() error {
		co.mappings.remove(entry)
		mappedContexts.Delete(entry)
		return free()
	})
	defer lifetime.Release()
	co.mappings.add(entry, lifetime)
	m := &Mapping[T]{core: co, life: lifetime, bytes: bytes}
	life.CloseWhenDropped(m, lifetime, func() error { return nil })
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
	m.core.queues.poll()
	defer runtime.KeepAlive(m)
	return m.life.Close()
}

func (q *queue) mapNow(as category, handle cl.Mem, access Access, offset, size int) (bytes []byte, err error) {
	if size == 0 {
		return nil, nil
	}
	flags := uint64(cl.MapRead | cl.MapWrite)
	switch access {
	case ReadOnly:
		flags = cl.MapRead
	case WriteOnly:
		flags = cl.MapInvalidate
	}
	e := q.newEvent("map", as)
	e.blocking, e.bytes = true, size
	_, err = e.submit(nil, func(cmd *cl.Command) (err error) {
		bytes, err = cmd.Map(handle, flags, offset, size)
		return err
	})
	return bytes, err
}

func (q *queue) unmapNow(as category, handle cl.Mem, bytes []byte) error {
	if len(bytes) == 0 {
		return nil
	}
	e := q.newEvent("unmap", as)
	if _, err := e.submit(nil, func(cmd *cl.Command) error { return cmd.Unmap(handle, bytes) }); err != nil {
		return err
	}
	e.block()
	return e.outcome()
}

// pinned is a host buffer that stays mapped, which is OpenCL's way to page-locked memory.
type pinned struct {
	queue  *queue
	handle cl.Mem
	bytes  []byte
}

func (c *core) newPinned(size int) (*pinned, error) {
	handle, err := c.handle.NewBuffer(cl.MemReadWrite|cl.MemAllocHostPtr, size)
	if err != nil {
		return nil, classifyShortage(err)
	}
	p := &pinned{queue: c.devices[0].service, handle: handle}
	if p.bytes, err = p.queue.mapNow(categoryNone, handle, WriteOnly, 0, size); err != nil {
		return nil, errors.Join(err, handle.Release())
	}
	return p, nil
}

func (p *pinned) release() error {
	return errors.Join(p.queue.unmapNow(categoryNone, p.handle, p.bytes), p.handle.Release())
}

type mappedRange struct{ start, size uintptr }

// mappingTable finds the mapping that a slice lies in.
type mappingTable struct {
	mu     sync.RWMutex
	ranges map[*mappedRange]*life.Resource
}

func (t *mappingTable) add(r *mappedRange, lifetime *life.Resource) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ranges == nil {
		t.ranges = map[*mappedRange]*life.Resource{}
	}
	t.ranges[r] = lifetime
}

func (t *mappingTable) remove(r *mappedRange) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.ranges, r)
}

// containing returns the mapping that host lies in, or nil.
func (t *mappingTable) containing(host []byte) *life.Resource {
	if len(host) == 0 {
		return nil
	}
	t.mu.RLock()
	defer t.mu.RUnlock()
	for r, lifetime := range t.ranges {
		if cl.Address(host)-r.start < r.size {
			return lifetime
		}
	}
	return nil
}
