package compute

import (
	"errors"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/clkit/clkit/internal/cl"
)

// blockClass is what makes two device allocations interchangeable.
type blockClass struct {
	flags uint64
	size  int
}

type block struct {
	blockClass
	handle cl.Mem
}

// pool keeps idle blocks for reuse, and counts all buffer memory to know when the device is short.
type pool struct {
	limit, capacity, maxBlock int64

	mu        sync.Mutex
	idle      []block // oldest first
	idleBytes int64
	allocated int64 // idle or not
}

// maxIdleBlocks keeps the search for a block short.
const maxIdleBlocks = 1024

func (p *pool) setLimits(list []*device, limit int64) {
	p.capacity, p.maxBlock = math.MaxInt64, math.MaxInt64
	for _, d := range list {
		p.capacity, p.maxBlock = min(p.capacity, d.limits.GlobalMemory), min(p.maxBlock, d.limits.MaxBuffer)
	}
	if p.limit = limit; limit < 0 {
		p.limit = p.capacity / 4
	}
}

// roundUp gives 32 sizes to each power of two, which wastes at most 3%.
func (p *pool) roundUp(size int) int {
	step := 1 << max(bits.Len(uint(size))-6, 8)
	return int(min(int64((size+step-1)/step*step), p.maxBlock))
}

// takeBlock returns a block of device memory and the function that gives it up.
func (c *core) takeBlock(class blockClass, pooled bool) (cl.Mem, func() error, error) {
	p, b := &c.pool, block{blockClass: class}
	free := func() error { return p.destroy(b) }
	if pooled {
		b.size = p.roundUp(b.size)
		free = func() error { return p.put(b) }
		if b.handle = p.take(b.blockClass); b.handle == 0 {
			c.queues.poll() // a closed buffer comes back only once its commands are seen to end
			b.handle = p.take(b.blockClass)
		}
		if b.handle != 0 {
			return b.handle, free, nil
		}
	}
	// Drivers that work in the host's memory never refuse, so do not wait for that.
	if p.count(0)+int64(b.size) > p.capacity {
		c.reclaim()
	}
	var err error
	if b.handle, err = c.handle.NewBuffer(b.flags, b.size); isShortage(err) && c.reclaim() {
		b.handle, err = c.handle.NewBuffer(b.flags, b.size)
	}
	if err != nil {
		return 0, nil, classifyShortage(err)
	}
	p.count(b.size)
	return b.handle, free, nil
}

func (p *pool) count(change int) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.allocated += int64(change)
	return p.allocated
}

func (p *pool) destroy(blocks ...block) (err error) {
	for _, b := range blocks {
		p.count(-b.size)
		err = errors.Join(err, b.handle.Release())
	}
	return err
}

// take returns the newest idle block of a class, or 0.
func (p *pool) take(class blockClass) cl.Mem {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, b := range slices.Backward(p.idle) {
		if b.blockClass == class {
			p.idle, p.idleBytes = slices.Delete(p.idle, i, i+1), p.idleBytes-int64(b.size)
			return b.handle
		}
	}
	return 0
}

func (p *pool) put(b block) error {
	if int64(b.size) > p.limit {
		return p.destroy(b)
	}
	p.mu.Lock()
	p.idle, p.idleBytes = append(p.idle, b), p.idleBytes+int64(b.size)
	p.mu.Unlock()
	return p.destroy(p.shrink(p.limit)...)
}

// shrink takes out the oldest blocks until at most limit bytes are idle.
func (p *pool) shrink(limit int64) []block {
	p.mu.Lock()
	defer p.mu.Unlock()
	n := 0
	for ; p.idleBytes > limit || len(p.idle)-n > maxIdleBlocks; n++ {
		p.idleBytes -= int64(p.idle[n].size)
	}
	removed := slices.Clone(p.idle[:n])
	p.idle = slices.Delete(p.idle, 0, n)
	return removed
}

func (p *pool) trim() error { return p.destroy(p.shrink(0)...) }

// reclaim gives the device all the memory that is no longer needed, and reports whether there was any.
func (c *core) reclaim() bool {
	before := c.pool.count(0)
	c.queues.poll()
	c.owner.Report(c.pool.trim())
	return c.pool.count(0) < before
}

// TrimPool gives the idle memory of [Pooled] buffers back to the device.
func (c *Context) TrimPool() {
	if co, err := c.enter(); err == nil {
		defer c.leave()
		co.reclaim()
	}
}

// MemoryUse is the bytes that a context's buffers take, apart from those in shared virtual memory.
type MemoryUse struct {
	Buffers int64 // open, or closed and still used by a command
	Idle    int64 // kept by the pool
}

// MemoryUse reports how much device memory the context holds.
func (c *Context) MemoryUse() MemoryUse {
	c.core.queues.poll()
	p := &c.core.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	return MemoryUse{Buffers: p.allocated - p.idleBytes, Idle: p.idleBytes}
}
