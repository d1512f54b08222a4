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

	streams    *stream.Set
	subBuffers subBufferStack
	mapped     atomic.Int32 // open mappings

	// These are for a pooled buffer.
	pool      *pool
	lease     *lease
	lastQueue atomic.Pointer[stream.Queue]
	handover
	guessed bool // nobody said that it would be used on the handover's queue
}

// Adopt makes a Memory of a driver's object, which free gives up.
func (a *Allocator) Adopt(kind string, handle cl.Mem, size int, free func() error) *Memory {
	m := &Memory{Handle: handle, Root: handle, Size: size, streams: a.streams}
	m.Life = a.streams.Context.NewChild(kind, size, func() error { return errors.Join(m.releaseSubBuffers(), free()) })
	m.Life.Release()
	return m
}

// Reuse says which blocks a new buffer may have.
type Reuse struct {
	Pooled bool // those of the pool, to which it then returns
	// Queued adds those that closed buffers still use on Queue. If that is nil, the pool guesses.
	Queued bool
	Queue  *stream.Queue
}

// NewBuffer makes an uninitialised buffer.
func (a *Allocator) NewBuffer(flags uint64, size int, reuse Reuse) (*Memory, error) {
	p, b := &a.pool, block{blockClass: blockClass{flags, max(size, 1)}} // OpenCL has no empty buffer
	if a.streams.Devices[0].UnifiedMemory() {
		b.flags |= cl.MemAllocHostPtr // so that mapping needs no copy
	}
	var l *lease
	var from handover
	if reuse.Pooled {
		b.size = p.roundUp(b.size)
		l, from = a.takePooled(b.blockClass, reuse)
	}
	if l == nil {
		// Drivers that work in the host's memory never refuse, so do not wait for that.
		if p.allocated.Load()+int64(b.size) > a.Capacity {
			a.Reclaim()
		}
		var err error
		b.handle, err = errs.RetryShortage(a.Reclaim, func() (cl.Mem, error) { return a.streams.Handle.NewBuffer(b.flags, b.size) })
		if err != nil {
			return nil, err
		}
		if p.allocated.Add(int64(b.size)); !reuse.Pooled {
			return a.Adopt("buffer", b.handle, size, func() error { return p.destroy(b) }), nil
		}
		l = &lease{block: b, holders: 1}
	}
	m := a.Adopt("buffer", l.handle, size, func() error { return p.release(l) })
	m.pool, m.lease, m.handover, m.guessed = p, l, from, reuse.Queue == nil
	p.own(l, m.Life)
	return m, nil
}

// takePooled tries the cheapest ways first. It returns nil if the pool has no block.
func (a *Allocator) takePooled(class blockClass, reuse Reuse) (l *lease, from handover) {
	isIdle := func() bool {
		if handle := a.pool.take(class); handle != 0 {
			l = &lease{block: block{class, handle}, holders: 1}
		}
		return l != nil
	}
	isBusy := func() bool {
		l, from = a.pool.takeBusy(class, reuse.Queue)
		return l != nil
	}
	if isIdle() || reuse.Queue != nil && isBusy() {
		return l, from
	}
	a.streams.Poll() // a closed buffer comes back only once its commands are seen to end
	_ = isIdle() || reuse.Queued && isBusy() || a.collect(false) && isIdle()
	return l, from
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
	fill := func(cmd *cl.Command) error { return cmd.Fill(m.Handle, 0, m.Size, pattern) }
	if m.earlier == nil {
		return runOn(a.streams.Devices[0], "zero", stream.Unrecorded, fill)
	}
	// The block is still in use, so the fill joins that queue, and is then what others must follow.
	c := m.queue.NewCommand("zero", stream.Unrecorded, 0, stream.WithEvent)
	if err := m.RetainFor(c); err != nil {
		c.Discard()
		return err
	}
	zeroing := m.Life.Owner().Open("zeroing", 0, func() error { return nil })
	zeroing.RetainAgain()
	c.TakeOver(zeroing)
	_, err := c.SubmitNow(nil, fill)
	if m.earlier = zeroing; errors.Is(err, errs.ErrClosed) { // that queue has finished, and closed
		m.earlier, err = nil, runOn(a.streams.Devices[0], "zero", stream.Unrecorded, fill)
	}
	return errors.Join(err, zeroing.Close())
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
	if q := c.Queue(); m.lease != nil {
		if c.Follow(m.Behind(q)); m.lastQueue.Load() != q {
			m.lastQueue.Store(q)
		}
	}
	return nil
}
