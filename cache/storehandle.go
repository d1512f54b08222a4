package cache

import (
	"errors"
	"io"
	"reflect"
	"sync"
)

var errStoreClosed = errors.New("the store was closed with the cache; open another Cache")

// A storeHandle closes each store that it opened once, and starts no request on a closed one.
type storeHandle struct {
	open func() (Store, error) // nil if the store is the caller's to close

	mu     sync.Mutex
	store  Store
	closed bool
}

// get opens another store for a Cache that is used after Close.
func (h *storeHandle) get() (Store, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.closed {
		return h.store, nil
	}
	fresh, err := h.open()
	if err != nil {
		return nil, err
	}
	if fresh == nil || !reflect.ValueOf(fresh).Comparable() || fresh == h.store {
		return nil, errStoreClosed
	}
	h.store, h.closed = fresh, false
	return fresh, nil
}

func (h *storeHandle) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if store, ok := h.store.(io.Closer); ok && h.open != nil && !h.closed {
		h.closed = true
		_ = store.Close()
	}
}
