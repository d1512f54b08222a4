package compute

import (
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
)

// Access says what kernels may do with a buffer or an image, or the host with a
// [Mapping]. It is a [MemoryOption]. Transfers work whatever it is.
type Access int

// The kinds of access.
const (
	ReadWrite Access = iota
	ReadOnly
	WriteOnly
)

// String returns "read-write", "read-only" or "write-only".
func (a Access) String() string {
	switch a {
	case ReadOnly:
		return "read-only"
	case WriteOnly:
		return "write-only"
	}
	return "read-write"
}

func (a Access) flags() uint64 {
	switch a {
	case ReadOnly:
		return cl.MemReadOnly
	case WriteOnly:
		return cl.MemWriteOnly
	}
	return cl.MemReadWrite
}

// MemoryOption configures a new buffer or image.
type MemoryOption interface{ applyMemory(*memoryConfig) }

type memoryConfig struct {
	access                                 Access
	uninitialized, pooled, shared, integer bool
}

type memoryOption func(*memoryConfig)

func (o memoryOption) applyMemory(c *memoryConfig) { o(c) }
func (a Access) applyMemory(c *memoryConfig)       { c.access = a }

func configureMemory(opts []MemoryOption) (c memoryConfig) {
	for _, opt := range opts {
		opt.applyMemory(&c)
	}
	return c
}

// Uninitialized skips the zeroing of memory that will be written before it is read.
func Uninitialized() MemoryOption {
	return memoryOption(func(c *memoryConfig) { c.uninitialized = true })
}

// Pooled takes a buffer from the context's pool, to which Close returns it. The
// pool gives memory back when the device runs short; see also [Context.TrimPool].
func Pooled() MemoryOption {
	return memoryOption(func(c *memoryConfig) { c.pooled = true })
}

// SharedVirtual puts a buffer in shared virtual memory, where it has one address
// on the host and the devices, so that it can hold pointers. See [Buffer.Address].
func SharedVirtual() MemoryOption {
	return memoryOption(func(c *memoryConfig) { c.shared = true })
}

// memory is an allocation as its buffers and their slices share it. When all of
// them are dropped, the collector closes it.
type memory struct {
	context *Context
	life    *life.Resource
	handle  cl.Mem
	size    int
	access  Access
	address uintptr       // in shared virtual memory, or 0
	mapped  *atomic.Int32 // open mappings
	cleanup runtime.Cleanup

	// Where sub-buffers are cut from, since OpenCL has none of a sub-buffer.
	root       cl.Mem
	rootOffset int
}

// own wraps a memory object. The caller holds a use of the context, and gets one of the memory.
func (c *Context) own(kind string, handle cl.Mem, size int, access Access, free func() error) *memory {
	m := &memory{context: c, handle: handle, root: handle, size: size, access: access, mapped: new(atomic.Int32)}
	guard := c.core.guard // a retired sub-buffer would keep the memory
	m.life = c.core.NewChild(kind, size, func() error { return errors.Join(guard.Sweep(), free()) })
	m.cleanup = life.CloseWhenDropped(m, m.life, m.life.Close)
	return m
}

func (m *memory) close() error {
	m.cleanup.Stop()
	return m.life.Close()
}

// holdFor keeps the memory for e's command.
func (m *memory) holdFor(e *Event) error {
	if err := e.hold(m.life); err != nil {
		return err
	}
	if m.mapped.Load() != 0 {
		return errs.Invalid("the buffer is mapped; close the mapping first")
	}
	return nil
}

// checkSize refuses n elements that some device cannot hold in one piece.
func (c *core) checkSize(n, elementSize int) error {
	if n < 0 {
		return errs.Invalid("the length is %d", n)
	}
	for _, d := range c.devices {
		if int64(n) > d.limits.MaxBuffer/int64(elementSize) {
			return fmt.Errorf("%w: %d elements of %d bytes are more than the %d bytes that %v allocates at once",
				ErrOutOfMemory, n, elementSize, d.limits.MaxBuffer, d)
		}
	}
	return nil
}

// allocate makes a buffer's memory. The caller holds a use of the context.
func (c *Context) allocate(size int, cfg memoryConfig) (*memory, error) {
	co := c.core
	if cfg.integer || cfg.pooled && cfg.shared {
		return nil, errs.Invalid("IntegerChannels is for images, and a buffer cannot be both Pooled and SharedVirtual")
	}
	// OpenCL has no empty buffer.
	class := blockClass{flags: cfg.access.flags(), size: max(size, 1)}
	if co.devices[0].UnifiedMemory() {
		class.flags |= cl.MemAllocHostPtr // so that mapping needs no copy
	}
	var m *memory
	if cfg.shared {
		handle, shared, err := co.newSharedBlock(cfg.access.flags(), class.size)
		if err != nil {
			return nil, err
		}
		m = c.own("buffer", handle, size, cfg.access, func() error {
			return errors.Join(handle.Release(), co.handle.FreeShared(shared))
		})
		m.address = cl.Address(shared)
	} else {
		handle, free, err := co.takeBlock(class, cfg.pooled)
		if err != nil {
			return nil, err
		}
		m = c.own("buffer", handle, size, cfg.access, free)
	}
	defer m.life.Release()
	if !cfg.uninitialized && size > 0 {
		if err := co.zero(m.handle, size); err != nil {
			return nil, errors.Join(err, m.close())
		}
	}
	return m, nil
}

func (c *core) newSharedBlock(flags uint64, size int) (cl.Mem, []byte, error) {
	for _, d := range c.devices {
		if offered, _ := cl.Value[uint64](d.id.Info(cl.DeviceSVMCapabilities)); offered&cl.SVMCoarseGrain == 0 {
			return 0, nil, errs.Unsupported(d, "shared virtual memory")
		}
	}
	shared, err := c.handle.AllocShared(flags, size)
	if isShortage(err) && c.reclaim() {
		shared, err = c.handle.AllocShared(flags, size)
	}
	if err != nil {
		return 0, nil, classifyShortage(err)
	}
	handle, err := c.handle.BufferOver(flags, shared)
	if err != nil {
		return 0, nil, errors.Join(err, c.handle.FreeShared(shared))
	}
	return handle, shared, nil
}

// zero clears the start of a buffer that nothing else uses yet.
func (c *core) zero(handle cl.Mem, size int) error {
	// The widest pattern that fits, since some drivers copy it once for each repeat.
	pattern := make([]byte, min(size&-size, 16))
	e := c.devices[0].service.newEvent("zero", categoryNone)
	if _, err := e.submit(nil, func(cmd *cl.Command) error { return cmd.Fill(handle, 0, size, pattern) }); err != nil {
		return err
	}
	e.block()
	return classifyShortage(e.outcome())
}

func isShortage(err error) bool {
	return err != nil && cl.HasCode(err, cl.AllocationFailure, cl.OutOfHostMemory)
}

func classifyShortage(err error) error {
	if isShortage(err) && !errors.Is(err, ErrOutOfMemory) {
		return fmt.Errorf("%w; close buffers that are no longer needed: %w", ErrOutOfMemory, err)
	}
	return err
}
