package compute

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/stream"
)

// WrapContext makes a Context around a cl_context of other code, on all its
// devices or those of [WithDevices]. Like every Wrap function it takes a
// reference of its own, which Close drops; the caller still releases its own.
// The handle must be valid and come from the same OpenCL library.
func WrapContext(handle uintptr, opts ...Option) (*Context, error) {
	cfg, err := configure(opts)
	if err != nil {
		return nil, err
	}
	if handle == 0 || len(cfg.properties) > 0 {
		return nil, errs.Invalid("WrapContext needs a handle that is not null, and cannot add properties")
	}
	if _, err := devices.Platforms(); err != nil {
		return nil, err
	}
	raw := cl.Context(handle)
	present, err := cl.Values[cl.Device](raw.Info(cl.ContextDevices))
	if err != nil {
		return nil, fmt.Errorf("wrapping a context: %w", err)
	}
	for _, id := range present {
		if cfg.chosen {
			break
		}
		d, err := devices.FromHandle(uintptr(id))
		if err != nil {
			return nil, err
		}
		cfg.devices = append(cfg.devices, d)
	}
	ids, err := handlesOf(cfg.devices)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(ids, func(id cl.Device) bool { return !slices.Contains(present, id) }); i >= 0 {
		return nil, errs.Invalid("%v is not in the wrapped context", cfg.devices[i])
	}
	if err := raw.Retain(); err != nil {
		return nil, err
	}
	return newContext(raw, cfg)
}

// Handle lends the cl_context, or returns 0 after Close. Like every Handle, it
// is valid while the object is open and reachable; retain it to keep it longer.
func (c *Context) Handle() uintptr {
	if c == nil || c.core == nil || c.core.Closed() {
		return 0
	}
	return uintptr(c.core.streams.Handle)
}

// enterToWrap is enter for an object of other code, which owner asks for its context.
func (c *Context) enterToWrap(kind string, handle uintptr, owner cl.Query) (*core, error) {
	if handle == 0 {
		return nil, errs.Invalid("the %s's handle is null", kind)
	}
	co, err := c.enter()
	if err != nil {
		return nil, err
	}
	actual, err := cl.Value[cl.Context](owner)
	if err == nil && actual != co.streams.Handle {
		err = errs.Foreign(kind)
	}
	if err != nil {
		c.leave()
		return nil, fmt.Errorf("wrapping a %s: %w", kind, err)
	}
	return co, nil
}

// WrapQueue makes a Queue around a cl_command_queue of c, with a reference of its own.
func WrapQueue(c *Context, handle uintptr) (*Queue, error) {
	raw := cl.Queue(handle)
	co, err := c.enterToWrap("queue", handle, raw.Info(cl.QueueContext))
	if err != nil {
		return nil, err
	}
	defer c.leave()
	id := cl.Gather[cl.Device](raw.Info(cl.QueueDevice), &err)
	properties := cl.Gather[uint64](raw.Info(cl.QueueProperties), &err)
	i := slices.IndexFunc(co.streams.Devices, func(d *stream.Device) bool { return d.ID == id })
	if err == nil && i < 0 {
		err = errs.Invalid("the queue's device is not one of the context's")
	}
	if err == nil {
		err = raw.Retain()
	}
	if err != nil {
		return nil, err
	}
	q := co.streams.Devices[i].AdoptQueue(raw, properties)
	q.Share()
	return c.handOut(q), nil
}

// Handle lends the cl_command_queue, or returns 0 after Close. Commands that
// other code enqueues on it take their turn with this package's.
func (q *Queue) Handle() uintptr {
	if q == nil || q.queue == nil || q.queue.Life.Closed() {
		return 0
	}
	return uintptr(q.queue.Share())
}

// WrapBuffer makes a Buffer around a cl_mem of c, with a reference of its own.
func WrapBuffer[T any](c *Context, handle uintptr) (*Buffer[T], error) {
	raw := cl.Mem(handle)
	co, err := c.enterToWrap("buffer", handle, raw.Info(cl.MemContext))
	if err != nil {
		return nil, err
	}
	defer c.leave()
	err = checkElement[T]()
	kind, flags := cl.Gather[uint32](raw.Info(cl.MemType), &err), cl.Gather[uint64](raw.Info(cl.MemFlags), &err)
	size, offset := int(cl.Gather[uintptr](raw.Info(cl.MemSize), &err)), int(cl.Gather[uintptr](raw.Info(cl.MemOffset), &err))
	parent := cl.Gather[cl.Mem](raw.Info(cl.MemParent), &err)
	if err == nil && (kind != cl.MemBuffer || size%cl.SizeOf[T]() != 0) {
		err = errs.Invalid("the object, of %d bytes, is not a buffer of %d-byte elements", size, cl.SizeOf[T]())
	}
	if err == nil {
		err = raw.Retain()
	}
	if err != nil {
		return nil, err
	}
	access := ReadWrite
	for _, limited := range []Access{ReadOnly, WriteOnly} {
		if flags&limited.describe().memoryFlags != 0 {
			access = limited
		}
	}
	m := co.allocator.Adopt("buffer", raw, size, raw.Release)
	if parent != 0 {
		m.Root, m.RootOffset = parent, offset
	}
	return bufferOver[T](newMemory(c, m, access)), nil
}

// Handle lends the cl_mem, or returns 0 after Close. For a slice it is that of
// the whole buffer, in which the slice starts offset bytes in. A [Pooled] buffer
// is reused after Close, so let other code finish with it first.
func (b *Buffer[T]) Handle() (handle uintptr, offset int) {
	if b.bytes().check() != nil {
		return 0, 0
	}
	_ = b.view.memory.Behind(nil).Wait(context.Background()) // a failure is the earlier buffer's
	return uintptr(b.view.memory.Handle), b.view.offset
}

// Handle lends the cl_mem, or returns 0 after Close.
func (img *Image[T]) Handle() uintptr {
	if img.pixels().check() != nil {
		return 0
	}
	return uintptr(img.surface.memory.Handle)
}

// WrapProgram makes a Program around a cl_program of c that is built for all
// its devices, with a reference of its own. It stays outside the cache, and its
// arguments are checked only as far as the driver describes them.
func WrapProgram(c *Context, handle uintptr) (*Program, error) {
	raw := cl.Program(handle)
	if _, err := c.enterToWrap("program", handle, raw.Info(cl.ProgramContext)); err != nil {
		return nil, err
	}
	defer c.leave()
	return c.adopt(context.Background(), "(wrapped)", func(d *stream.Device) (cl.Program, error) {
		if status, err := cl.Value[int32](raw.BuildInfo(d.ID, cl.ProgramBuildStatus)); err != nil || status != 0 {
			return 0, errors.Join(errs.Invalid("the program is not built for %v", d), err)
		}
		return raw, raw.Retain()
	})
}

// Handle lends the cl_program that is built for d, or returns 0 after Close or
// for another context's device. Other handles share it, so do not build it again.
func (p *Program) Handle(d *devices.Device) uintptr {
	if p == nil || p.life == nil || p.life.Closed() {
		return 0
	}
	own, err := p.context.core.find(d)
	if err != nil {
		return 0
	}
	return uintptr(p.results[own.Index].Handle)
}

// WrapEvent makes an Event around a cl_event of c, with a reference of its own
// that it drops once the event has ended or c is closed.
//
// Commands that follow a user event reach the driver only once it has ended,
// and never if it fails. Other code's commands on their queue do not wait for them.
func WrapEvent(c *Context, handle uintptr) (*Event, error) {
	raw := cl.Event(handle)
	co, err := c.enterToWrap("event", handle, raw.Info(cl.EventContext))
	if err != nil {
		return nil, err
	}
	defer c.leave()
	if err := raw.Retain(); err != nil {
		return nil, err
	}
	return (*Event)(co.streams.WrapEvent(raw)), nil
}

// RetainHandle returns a reference to the cl_event, which the caller releases
// with clReleaseEvent. It is not lent as other handles are, because an Event
// lets go of its own as soon as it ends. If it has ended or follows a user
// event, the result is a user event with the same outcome.
func (e *Event) RetainHandle() (uintptr, error) {
	handle, err := e.inner().RetainHandle()
	return uintptr(handle), err
}
