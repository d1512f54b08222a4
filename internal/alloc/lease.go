package alloc

import (
	"slices"

	"github.com/clkit/clkit/internal/life"
	"github.com/clkit/clkit/internal/stream"
)

// A lease is a pooled block that is not idle. Once its buffer is closed and only the commands of one queue
// still use it, it can be the next buffer's at once, since the queue runs that one's commands after those.
//
// The pool's lock guards the fields.
type lease struct {
	block
	holders int            // the buffers that have had it, and are not freed
	owner   *life.Resource // the latest of them
	handover
}

// A handover is the commands that a block's new owner must follow.
type handover struct {
	queue   *stream.Queue
	earlier *life.Resource // freed once they have ended
}

// backlog is how many closed buffers of one size must wait on a queue before a caller who names no queue is taken to use that one.
const backlog = 2

// offer makes a lease available to the commands that follow those on q.
func (p *pool) offer(l *lease, owner *life.Resource, q *stream.Queue) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.holders > 0 && l.owner == owner && len(p.busy) < maxIdleBlocks {
		l.handover, p.busy = handover{q, owner}, append(p.busy, l)
	}
}

// takeBusy returns a lease that is on offer for q, or nil. For a nil q it guesses the queue, unless a guess has been wrong.
func (p *pool) takeBusy(class blockClass, q *stream.Queue) (*lease, handover) {
	p.mu.Lock()
	defer p.mu.Unlock()
	needed, found := 1, 0
	if q == nil && p.misguessed.Load() {
		return nil, handover{}
	} else if q == nil {
		needed = backlog
	}
	for i, l := range slices.Backward(p.busy) {
		if l.blockClass != class || q != nil && l.queue != q {
			continue
		}
		if q, found = l.queue, found+1; found == needed {
			l.holders, l.owner, p.busy = l.holders+1, nil, slices.Delete(p.busy, i, i+1)
			return l, l.handover
		}
	}
	return nil, handover{}
}

func (p *pool) own(l *lease, owner *life.Resource) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l.owner = owner
}

// release is for a holder that is freed.
func (p *pool) release(l *lease) error {
	p.mu.Lock()
	l.holders--
	idle := l.holders == 0
	if idle {
		p.busy = slices.DeleteFunc(p.busy, func(other *lease) bool { return other == l })
	}
	p.mu.Unlock()
	if !idle {
		return nil
	}
	return p.put(l.block)
}

// Close closes the memory, and offers a pooled block to the queue that still uses it.
func (m *Memory) Close() error {
	if m.lease == nil || m.Life.Closed() {
		return m.Life.Close()
	}
	err := m.Life.Close()
	// Kept sub-buffers are released with m, when nothing else may be using the block.
	if q := m.lastQueue.Load(); q != nil && q.InOrder && q.AloneRetains(m.Life) && !m.subBuffers.used.Load() {
		m.pool.offer(m.lease, m.Life, q)
	}
	return err
}

// Behind returns an event that a command on q must follow, since m's block may still be in use for
// an earlier buffer. It is nearly always nil. A nil q stands for code that is on no queue of ours.
func (m *Memory) Behind(q *stream.Queue) *stream.Event {
	if m.earlier == nil || q == m.queue || m.earlier.Freed() {
		return nil
	}
	if m.queue.Poll(); m.earlier.Freed() {
		return nil
	}
	if m.guessed {
		m.pool.misguessed.Store(true)
	}
	return m.queue.Tail()
}
