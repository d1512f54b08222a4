package compute

import (
	"context"
	"sync"
	"sync/atomic"
)

// onceCell is one key's value in a context.
type onceCell[V any] struct {
	turn  chan struct{} // holds a token while the value is made
	value V
	made  atomic.Bool
}

// onceTable has a context's cells for one type of key and value. Its map hashes
// a key several times faster than a map of interfaces would, which shows in a small call.
type onceTable[K comparable, V any] struct {
	mu    sync.RWMutex
	cells map[K]*onceCell[V]
}

func cellFor[K comparable, V any](c *Context, key K) *onceCell[V] {
	stored, ok := c.values.Load((*onceTable[K, V])(nil))
	if !ok {
		stored, _ = c.values.LoadOrStore((*onceTable[K, V])(nil), &onceTable[K, V]{cells: map[K]*onceCell[V]{}})
	}
	t := stored.(*onceTable[K, V])
	t.mu.RLock()
	cell := t.cells[key]
	t.mu.RUnlock()
	if cell != nil {
		return cell
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cells[key] == nil {
		t.cells[key] = &onceCell[V]{turn: make(chan struct{}, 1)}
	}
	return t.cells[key]
}

// Once returns the value that c keeps under key, and calls produce for it the
// first time. A failure is not kept. It is how a library holds on to its
// kernels for just as long as the caller's context lives. As with
// [context.WithValue], use a key type of your own.
func Once[K comparable, V any](ctx context.Context, c *Context, key K, produce func() (V, error)) (V, error) {
	var none V
	if _, err := c.enter(); err != nil {
		return none, err
	}
	defer c.leave()
	cell := cellFor[K, V](c, key)
	if cell.made.Load() {
		return cell.value, nil
	}
	select {
	case cell.turn <- struct{}{}:
		defer func() { <-cell.turn }()
	case <-ctx.Done():
		return none, ctx.Err()
	}
	if !cell.made.Load() {
		value, err := produce()
		if err != nil {
			return none, err
		}
		cell.value = value
		cell.made.Store(true)
	}
	return cell.value, nil
}
