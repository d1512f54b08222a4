package compute

import (
	"errors"
	"runtime"

	"github.com/clkit/clkit/internal/alloc"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
	"github.com/clkit/clkit/internal/stream"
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

type accessDescription struct {
	name                  string
	memoryFlags, mapFlags uint64
}

func (a Access) describe() accessDescription {
	switch a {
	case ReadOnly:
		return accessDescription{"read-only", cl.MemReadOnly, cl.MapRead}
	case WriteOnly:
		return accessDescription{"write-only", cl.MemWriteOnly, cl.MapInvalidate}
	}
	return accessDescription{"read-write", cl.MemReadWrite, cl.MapRead | cl.MapWrite}
}

// String returns "read-write", "read-only" or "write-only".
func (a Access) String() string { return a.describe().name }

// MemoryOption configures a new buffer or image.
type MemoryOption interface{ applyMemory(*memoryConfig) }

type memoryConfig struct {
	access                                 Access
	uninitialized, pooled, shared, integer bool
	// queue is the only one that will use it, if that is known. With uploads it is first written from the host.
	queue   *stream.Queue
	uploads bool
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
// memory of one that is closed while a queue still uses it goes to a later buffer of
// that size, so a loop of steps that never waits needs only a few. The pool
// gives memory back when the device runs short; see also [Context.TrimPool].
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
	*alloc.Memory
	context *Context
	access  Access
	cleanup runtime.Cleanup
	whole   Buffer[byte] // how the algorithms pass any slice of it to a kernel
}

func newMemory(c *Context, allocation *alloc.Memory, access Access) *memory {
	m := &memory{Memory: allocation, context: c, access: access}
	m.whole.view.memory, m.whole.view.size = m, m.Size
	allocator := c.core.allocator
	m.cleanup = life.CloseWhenDropped(m, m.Life, func() error { return allocator.CloseDropped(allocation) })
	return m
}

func (m *memory) close() error {
	m.cleanup.Stop()
	return m.Close()
}

// allocate makes a buffer's memory. The caller has retained the context.
func allocate(a *alloc.Allocator, size int, cfg memoryConfig) (m *alloc.Memory, err error) {
	switch {
	case cfg.integer || cfg.pooled && cfg.shared:
		err = errs.Invalid("IntegerChannels is for images, and a buffer cannot be both Pooled and SharedVirtual")
	case cfg.shared:
		m, err = a.NewShared(cfg.access.describe().memoryFlags, size)
	default:
		m, err = a.NewBuffer(cfg.access.describe().memoryFlags, size, alloc.Reuse{Pooled: cfg.pooled, Queued: !cfg.uploads, Queue: cfg.queue})
	}
	if err == nil && !cfg.uninitialized {
		if err := a.Zero(m); err != nil {
			return nil, errors.Join(err, m.Life.Close())
		}
	}
	return m, err
}

// TrimPool gives the idle memory of [Pooled] buffers back to the device.
func (c *Context) TrimPool() {
	if co, err := c.enter(); err == nil {
		defer c.leave()
		co.allocator.Reclaim()
	}
}

// MemoryUse is the bytes that a context's buffers take, apart from those in shared virtual memory.
type MemoryUse struct {
	Buffers int64 // open, or closed and still used by a command
	Idle    int64 // kept by the pool
}

// MemoryUse reports how much device memory the context holds.
func (c *Context) MemoryUse() MemoryUse {
	buffers, idle := c.core.allocator.Usage()
	return MemoryUse{Buffers: buffers, Idle: idle}
}
