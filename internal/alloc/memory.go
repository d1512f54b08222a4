package alloc

import (
	"errors"
	"sync/atomic"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
	"github.com/clkit/clkit/internal/stream"
)

// Memory is a buffer or an image on the device. It closes with its context.
type Memory struct {
	Life    *life.Resource
	Handle  cl.Mem
	Size    int
	Address uintptr // in shared virtual memory, or 0

	// Sub-buffers are cut from Root, since OpenCL has none of a sub-buffer.
	// It is Handle itself, unless that is a sub-buffer of other code.
	Root       cl.Mem
	RootOffset int

	guard  *cl.SubBufferGuard
	mapped atomic.Int32 // open mappings
}

// Adopt makes a Memory of a driver's object, which free gives up.
func (a *Allocator) Adopt(kind string, handle cl.Mem, size int, free func() error) *Memory {
	m := &Memory{Handle: handle, Root: handle, Size: size, guard: a.streams.Guard}
	// A retired sub-buffer would keep the memory, so sweep those first.
	m.Life = a.streams.Context.NewChild(kind, size, func() error { return errors.Join(m.guard.Sweep(), free()) })
	m.Life.Release()
	return m
}

// NewBuffer makes an uninitialised buffer. A pooled one comes from the pool if it can, and returns there.
func (a *Allocator) NewBuffer(flags uint64, size int, pooled bool) (*Memory, error) {
	p, b := &a.pool, block{blockClass: blockClass{flags, max(size, 1)}} // OpenCL has no empty buffer
	if a.streams.Devices[0].UnifiedMemory() {
		b.flags |= cl.MemAllocHostPtr // so that mapping needs no copy
	}
	free := func() error { return p.destroy(b) }
	if pooled {
		b.size = p.roundUp(b.size)
		free = func() error { return p.put(b) }
		if b.handle = p.take(b.blockClass); b.handle == 0 {
			a.streams.Poll() // a closed buffer comes back only once its commands are seen to end
			b.handle = p.take(b.blockClass)
		}
		if b.handle == 0 && a.collect(false) {
			b.handle = p.take(b.blockClass)
		}
	}
	if b.handle == 0 {
		// Drivers that work in the host's memory never refuse, so do not wait for that.
		if p.allocated.Load()+int64(b.size) > a.Capacity {
			a.Reclaim()
		}
		var err error
		b.handle, err = errs.RetryShortage(a.Reclaim, func() (cl.Mem, error) { return a.streams.Handle.NewBuffer(b.flags, b.size) })
		if err != nil {
			return nil, err
		}
		p.allocated.Add(int64(b.size))
	}
	return a.Adopt("buffer", b.handle, size, free), nil
}

// NewShared makes an uninitialised buffer in shared virtual memory.
func (a *Allocator) NewShared(flags uint64, size int) (*Memory, error) {
	for _, d := range a.streams.Devices {
		if offered, _ := cl.Value[uint64](d.ID.Info(cl.DeviceSVMCapabilities)); offered&cl.SVMCoarseGrain == 0 {
			return nil, errs.Unsupported(d, "shared virtual memory")
		}
	}
	context := a.streams.Handle
	shared, err := errs.RetryShortage(a.Reclaim, func() ([]byte, error) { return context.AllocShared(flags, max(size, 1)) })
	if err != nil {
		return nil, err
	}
	handle, err := context.BufferOver(flags, shared)
	if err != nil {
		return nil, errors.Join(err, context.FreeShared(shared))
	}
	m := a.Adopt("buffer", handle, size, func() error { return errors.Join(handle.Release(), context.FreeShared(shared)) })
	m.Address = cl.Address(shared)
	return m, nil
}

// Zero clears a buffer that no command uses yet.
func (a *Allocator) Zero(m *Memory) error {
	if m.Size == 0 || m.Life.Retain() != nil { // the context has closed it, so nothing can read it
		return nil
	}
	defer m.Life.Release()
	// The widest pattern that fits, since some drivers copy it once for each repeat.
	pattern := make([]byte, min(m.Size&-m.Size, 16))
	return runOn(a.streams.Devices[0], "zero", stream.Unrecorded, func(cmd *cl.Command) error { return cmd.Fill(m.Handle, 0, m.Size, pattern) })
}

// Mapped reports whether any of the memory is mapped, which keeps commands from using it.
func (m *Memory) Mapped() bool { return m.mapped.Load() != 0 }

// RetainFor keeps the memory until c ends. It refuses memory that is mapped.
func (m *Memory) RetainFor(c *stream.Command) error {
	if err := c.Retain(m.Life); err != nil {
		return err
	}
	if m.Mapped() {
		return errs.Invalid("the buffer is mapped; close the mapping first")
	}
	return nil
}

// SubBuffer makes a window on m that lasts until c ends. c has retained m.
func (m *Memory) SubBuffer(c *stream.Command, offset, size int) (*life.Resource, cl.Mem, error) {
	handle, err := m.guard.SubBuffer(m.Root, m.RootOffset+offset, size)
	if err != nil {
		return nil, 0, err
	}
	sub := m.Life.NewChild("sub-buffer", size, func() error { return m.guard.Retire(handle) })
	c.TakeOver(sub)
	return sub, handle, sub.Close()
}
