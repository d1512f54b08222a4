package alloc

import (
	"runtime"
	"slices"
	"sync"
	"time"
)

// A watchList has the buffers that their users need not close. Go's collector closes those in the end,
// but it runs by the size of the host's heap, and knows nothing of the device's memory.
type watchList struct {
	mu      sync.Mutex
	watched []watched
	pruneAt int       // the length at which to forget those that are closed
	live    int64     // the bytes in use after the last collection
	notYet  time.Time // until when another collection would take too much of the process's time
}

type watched struct {
	memory    *Memory
	isDropped func() bool
}

const (
	// leastGarbage is the growth in bytes that is never worth a collection.
	leastGarbage = 32 << 20
	// pausesPerCollection keeps collections to a tenth of the time, however large the host's heap is.
	pausesPerCollection = 9
)

// Watch has m closed before memory runs short, once isDropped reports true.
func (a *Allocator) Watch(m *Memory, isDropped func() bool) {
	w := &a.dropped
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.watched) >= w.pruneAt {
		w.watched = slices.DeleteFunc(w.watched, func(x watched) bool { return x.memory.Life.Closed() })
		w.pruneAt = 2*len(w.watched) + 64
	}
	w.watched = append(w.watched, watched{m, isDropped})
}

// CloseDropped closes m for Go's collector. It takes turns with collect, which would
// otherwise pass over a buffer that is closed but not yet freed, and find memory short.
func (a *Allocator) CloseDropped(m *Memory) error {
	a.dropped.mu.Lock()
	defer a.dropped.mu.Unlock()
	return m.Life.Close()
}

// collect closes the watched buffers that have been dropped, and reports whether it looked.
// Unless memory is short, it does so only once the bytes in use have doubled.
func (a *Allocator) collect(short bool) bool {
	w, start := &a.dropped, time.Now()
	w.mu.Lock()
	defer w.mu.Unlock()
	used := a.pool.inUse()
	w.live = min(w.live, used)
	isOpen := func(x watched) bool { return !x.memory.Life.Closed() }
	if !short && (used < 2*w.live+leastGarbage || start.Before(w.notYet)) || !slices.ContainsFunc(w.watched, isOpen) {
		return false
	}
	runtime.GC()
	for _, x := range w.watched {
		if x.isDropped() {
			a.streams.Context.Owner().Report(x.memory.Life.Close())
		}
	}
	w.live, w.notYet = a.pool.inUse(), time.Now().Add(pausesPerCollection*time.Since(start))
	return true
}
