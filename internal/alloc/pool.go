package alloc

import (
	"errors"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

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
	limit      int64        // on idleBytes
	maxBlock   int64        // the largest that every device allocates
	allocated  atomic.Int64 // bytes, idle or not
	misguessed atomic.Bool

	mu        sync.Mutex
	idle      []block // oldest first
	idleBytes int64
	busy      []*lease // those on offer, oldest first
}

// maxIdleBlocks keeps the search for a block short.
const maxIdleBlocks = 1024

// roundUp gives 32 sizes to each power of two, which wastes at most 3%.
func (p *pool) roundUp(size int) int {
	step := 1 << max(bits.Len(uint(size))-6, 8)
	return int(min(int64((size+step-1)/step*step), p.maxBlock))
}

// inUse returns the bytes that are not idle.
func (p *pool) inUse() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.allocated.Load() - p.idleBytes
}

func (p *pool) destroy(blocks ...block) (err error) {
	for _, b := range blocks {
		p.allocated.Add(-int64(b.size))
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
	return p.trim(p.limit)
}

// trim frees the oldest blocks until at most limit bytes are idle.
func (p *pool) trim(limit int64) error {
	p.mu.Lock()
	n := 0
	for ; p.idleBytes > limit || len(p.idle)-n > maxIdleBlocks; n++ {
		p.idleBytes -= int64(p.idle[n].size)
	}
	removed := slices.Clone(p.idle[:n])
	p.idle = slices.Delete(p.idle, 0, n)
	p.mu.Unlock()
	return p.destroy(removed...)
}
