package cl

import (
	"errors"
	"slices"
	"sync"
)

// SubBufferGuard protects one context of a driver whose enqueues read and
// extend a buffer's list of sub-buffers with no lock or reference. Enqueues take
// turns with the making and releasing of sub-buffers. A nil guard does nothing.
type SubBufferGuard struct {
	mu sync.Mutex
	// retired are no longer needed, but the driver's threads may still hold
	// them, and must not be the ones to destroy them.
	retired []Mem
}

func (g *SubBufferGuard) lock() {
	if g != nil {
		g.mu.Lock()
	}
}

func (g *SubBufferGuard) unlock() {
	if g != nil {
		g.mu.Unlock()
	}
}

// SubBuffer is [Mem.SubBuffer], for one that Retire will end.
func (g *SubBufferGuard) SubBuffer(parent Mem, offset, size int) (Mem, error) {
	g.lock()
	defer g.unlock()
	return parent.SubBuffer(offset, size)
}

// Retire releases a sub-buffer, now or in a later Retire, Sweep or Close.
func (g *SubBufferGuard) Retire(sub Mem) error {
	if g == nil {
		return sub.Release()
	}
	g.mu.Lock()
	g.retired = append(g.retired, sub)
	g.mu.Unlock()
	return g.Sweep()
}

// Sweep releases the retired sub-buffers that the driver has let go of.
func (g *SubBufferGuard) Sweep() error {
	return g.releaseIf(func(sub Mem) bool {
		references, err := Value[uint32](sub.Info(memReferenceCount))
		return err != nil || references == 1
	})
}

// Close releases all retired sub-buffers. Nothing may be enqueued afterwards.
func (g *SubBufferGuard) Close() error { return g.releaseIf(func(Mem) bool { return true }) }

func (g *SubBufferGuard) releaseIf(safe func(Mem) bool) (err error) {
	if g == nil {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.retired = slices.DeleteFunc(g.retired, func(sub Mem) bool {
		if !safe(sub) {
			return false
		}
		err = errors.Join(err, sub.Release())
		return true
	})
	return err
}
