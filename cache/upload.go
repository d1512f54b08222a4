package cache

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
)

// uploads is the queue of background uploads. It holds keys, not entries, and
// one goroutine drains it, so that an entry's later state is sent last.
type uploads struct {
	mu      sync.Mutex
	queued  map[Key]bool  // true if the entry is new, false if only a name is
	drained chan struct{} // nil while no goroutine runs
}

func (c *Cache) queueUpload(k Key, isNew bool) {
	if c.remote == nil || !c.upload || c.signingKey == nil && !c.allowUnsigned {
		return
	}
	u := &c.uploads
	u.mu.Lock()
	if u.queued == nil {
		u.queued = map[Key]bool{}
	}
	u.queued[k] = u.queued[k] || isNew
	if u.drained == nil {
		u.drained = make(chan struct{})
		go c.drainUploads()
	}
	u.mu.Unlock()

	c.mu.Lock()
	closed := c.closed
	c.mu.Unlock()
	if closed {
		c.awaitUploads()
	}
}

func (c *Cache) drainUploads() {
	for u := &c.uploads; ; {
		u.mu.Lock()
		batch := maps.Clone(u.queued)
		clear(u.queued)
		if len(batch) == 0 {
			close(u.drained)
			u.drained = nil
			u.mu.Unlock()
			return
		}
		u.mu.Unlock()
		if ctx, ok := c.remote.patience.forUploads(); ok {
			if err := c.uploadBatch(ctx, batch); err != nil && ctx.Err() == nil {
				if !errors.Is(err, errStoreClosed) { // other Caches' stores may be open
					c.remote.patience.stopUploads()
				}
				c.remote.warn("clkit: compiled kernels are not being uploaded", err)
			}
		}
	}
}

func (c *Cache) uploadBatch(ctx context.Context, batch map[Key]bool) error {
	check, err := c.trustDir()
	if err != nil {
		return ignoreMissing(err)
	}
	names, err := c.namesToSend(ctx, check)
	if err != nil {
		return err
	}
	t := newTransfer(ctx, c)
	for k, isNew := range batch {
		t.do(func(ctx context.Context) error {
			e, err := c.readEntry(k, check)
			if err != nil || e.State == Pending {
				return nil // evicted, in a read-only layer, or not finished yet
			}
			var current []outgoingName
			for _, n := range names[k] {
				ok := n.origin == built
				if !ok { // a copy must not take the remote's name back
					if ok, err = c.remote.isLatest(ctx, recordOf(n.ref, e.Inputs, n.origin), c.keepPolicy()); err != nil {
						return err
					}
				}
				if ok {
					current = append(current, n)
				}
			}
			return t.send(ctx, e, current, isNew)
		})
	}
	if _, err := t.wait(); err != nil {
		return fmt.Errorf("uploading: %w", err)
	}
	return nil
}

// awaitUploads waits for the queue to drain, within the process's patience.
func (c *Cache) awaitUploads() {
	c.uploads.mu.Lock()
	drained := c.uploads.drained
	c.uploads.mu.Unlock()
	if drained == nil {
		return
	}
	patient, end := c.remote.patience.begin(c.timeout)
	defer end(0)
	select {
	case <-drained:
	case <-patient.Done():
		_ = c.remote.givenUp(patient)
	}
}
