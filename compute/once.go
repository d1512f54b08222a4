package compute

import (
	"context"
	"sync/atomic"
)

// onceCell is one key's value in a context.
type onceCell[V any] struct {
	turn  chan struct{} // holds a token while the value is made
	value V
	made  atomic.Bool
}

// onceKey keeps apart the values of different types under equal keys.
type onceKey[K comparable, V any] struct{ key K }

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
	stored, ok := c.values.Load(onceKey[K, V]{key})
	if !ok {
		stored, _ = c.values.LoadOrStore(onceKey[K, V]{key}, &onceCell[V]{turn: make(chan struct{}, 1)})
	}
	cell := stored.(*onceCell[V])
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
