package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clkit/clkit/cache/internal/format"
)

const (
	// parallelJobs hides a network's latency, and bounds the entries in memory.
	parallelJobs = 16
	// requestTimeouts is how many timeouts a request may take if no build waits for it.
	requestTimeouts = 20
)

func (c *Client) requestLimit() time.Duration {
	return max(c.Timeout, c.Timeout*requestTimeouts) // the product may overflow
}

func (c *Client) stalled() error {
	return fmt.Errorf("no answer within %v; if the remote is only slow, raise CLKIT_REMOTE_TIMEOUT", c.requestLimit())
}

// A Batch runs jobs side by side, each with a timeout. It goes on past an object
// that is refused, and stops at any other error.
type Batch struct {
	Client *Client
	ctx    context.Context
	group  *errgroup.Group

	mu      sync.Mutex
	refused int
	refusal error // the first
}

// Run calls start, which adds jobs with [Batch.Go], and waits for them. A Batch
// may run again, and its refusals add up.
func (b *Batch) Run(ctx context.Context, start func(context.Context) error) error {
	b.group, b.ctx = errgroup.WithContext(ctx)
	b.group.SetLimit(parallelJobs)
	if err := start(b.ctx); err != nil {
		b.group.Go(func() error { return err })
	}
	return b.group.Wait()
}

// Go starts job once there is room.
func (b *Batch) Go(job func(context.Context) error) {
	b.group.Go(func() error {
		ctx, cancel := context.WithTimeout(b.ctx, b.Client.requestLimit())
		defer cancel()
		err := ctx.Err()
		if err == nil {
			err = job(ctx)
		}
		switch {
		case format.Refused(err):
			b.mu.Lock()
			defer b.mu.Unlock()
			b.refused, b.refusal = b.refused+1, cmp.Or(b.refusal, err)
			return nil
		case err != nil && ctx.Err() != nil && b.ctx.Err() == nil:
			return b.Client.stalled()
		}
		return err
	})
}

// Refused returns, after Run, how many jobs met a refused object, and an error if any did.
func (b *Batch) Refused() (int, error) {
	if b.refused == 0 {
		return 0, nil
	}
	return b.refused, fmt.Errorf("refused %d, the first being %w", b.refused, b.refusal)
}

// Uploads is the queue of background uploads. It holds keys, not entries, and
// one goroutine drains it, so that an entry's later state is sent last.
type Uploads struct {
	Client *Client
	Send   func(ctx context.Context, queued map[format.Digest]bool) error

	mu      sync.Mutex
	queued  map[format.Digest]bool // true if the entry is new, false if only a name is
	drained chan struct{}          // nil while no goroutine runs
}

// Add queues the entry for k and its names.
func (u *Uploads) Add(k format.Digest, isNew bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.queued == nil {
		u.queued = map[format.Digest]bool{}
	}
	u.queued[k] = u.queued[k] || isNew
	if u.drained == nil {
		u.drained = make(chan struct{})
		go u.drain()
	}
}

func (u *Uploads) drain() {
	for queued := u.take(); queued != nil; queued = u.take() {
		if ctx, ok := u.Client.budget.ForUploads(); ok {
			if err := u.Send(ctx, queued); err != nil && ctx.Err() == nil {
				if !errors.Is(err, ErrClosed) { // other clients' stores may be open
					u.Client.budget.StopUploads()
				}
				u.Client.warn("clkit: compiled kernels are not being uploaded", err)
			}
		}
	}
}

// take empties the queue. If it was empty, take marks it as drained.
func (u *Uploads) take() (queued map[format.Digest]bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if queued, u.queued = u.queued, nil; queued == nil {
		close(u.drained)
		u.drained = nil
	}
	return queued
}

// Wait waits for the queue to drain, within the time budget.
func (u *Uploads) Wait() {
	u.mu.Lock()
	drained := u.drained
	u.mu.Unlock()
	if drained == nil {
		return
	}
	allowed, end := u.Client.budget.Begin(u.Client.Timeout)
	defer end(0)
	select {
	case <-drained:
	case <-allowed.Done():
		_ = u.Client.givenUp(allowed)
	}
}
