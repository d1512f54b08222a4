package compute

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
)

// A backlog is a queue's commands that wait on the host, because they follow a
// user event. No driver is trusted with one that may yet fail: Intel's runs the
// commands all the same or crashes, and PoCL's and Oclgrind's can hang.
type backlog struct {
	count atomic.Int64

	mu      sync.Mutex
	pending map[*Event]struct{}
	last    *Event
}

// add lists e, and returns what must leave the backlog before it.
func (b *backlog) add(e *Event, afterAll bool) (ahead []*Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.pending == nil:
		b.pending = map[*Event]struct{}{}
	case e.queue.inOrder() && b.last != nil:
		ahead = []*Event{b.last}
	case afterAll:
		ahead = slices.Collect(maps.Keys(b.pending))
	}
	b.pending[e], b.last = struct{}{}, e
	b.count.Add(1)
	return ahead
}

func (b *backlog) remove(e *Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.pending, e)
	if b.last == e {
		b.last = nil
	}
	b.count.Add(-1)
	close(e.sent)
}

// drain waits until the commands that are listed now have left.
func (b *backlog) drain(ctx context.Context) error {
	if b.count.Load() == 0 {
		return nil
	}
	b.mu.Lock()
	pending := slices.Collect(maps.Keys(b.pending))
	b.mu.Unlock()
	for _, e := range pending {
		select {
		case <-e.sent:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// mustPostpone reports whether a command behind the given events belongs in the backlog.
func (q *queue) mustPostpone(after []*Event) bool {
	for _, e := range after {
		if e != nil && (e.postponed() || e.user && !e.poll()) {
			return true
		}
	}
	return q.inOrder() && q.backlog.count.Load() > 0
}

// postponed reports whether the command is in a backlog, where it has no handle yet.
func (e *Event) postponed() bool {
	if e.sent == nil {
		return false
	}
	select {
	case <-e.sent:
		return false
	default:
		return true
	}
}

func (e *Event) awaitSending() {
	if e != nil && e.sent != nil {
		<-e.sent
	}
}

// postpone is submit by way of the backlog. A command whose earlier events fail never runs.
func (e *Event) postpone(after []*Event, afterAll bool, send func(after []*Event) error) (*Event, error) {
	q := e.queue
	err := q.checkEvents(after)
	if err == nil {
		err = q.Retain()
	}
	if err != nil {
		e.abandon()
		return nil, err
	}
	e.silent, e.sent = false, make(chan struct{})
	own, ahead := slices.Clone(after), q.backlog.add(e, afterAll)
	go func() {
		defer q.Release()
		defer q.backlog.remove(e)
		for _, earlier := range slices.Concat(ahead, own) {
			earlier.awaitSending()
		}
		err := q.core.awaitUserEvents(own)
		if err == nil {
			err = send(own)
		}
		if err != nil {
			e.end(err)
		}
	}()
	return e, nil
}

// submitInTurn is submit for a command that may have to be postponed.
func (e *Event) submitInTurn(after []*Event, enqueue func(*cl.Command) error) (*Event, error) {
	if e.blocking || !e.queue.mustPostpone(after) {
		return e.submit(after, enqueue)
	}
	return e.postpone(after, false, func(after []*Event) error { return e.send(after, enqueue) })
}

// awaitUserEvents gives up when the context closes, since nothing says that they ever end.
func (c *core) awaitUserEvents(events []*Event) error {
	for _, e := range events {
		if e == nil || !e.user {
			continue
		}
		select {
		case <-e.Done():
		case <-c.lifetime.Done():
			if !e.poll() {
				return errs.Closed("context")
			}
		}
	}
	return nil
}

// hasUserEvents reports whether a wrapped user event has yet to end.
func (c *core) hasUserEvents() bool {
	return slices.ContainsFunc(c.imported.snapshot(), func(e *Event) bool { return e.user && !e.poll() })
}

// mayBlockOn reports whether freeing r may last until a user event ends, as
// taking down a queue or a context does on NVIDIA.
func (c *core) mayBlockOn(r *life.Resource) bool {
	return c.leftUserEvents.Load() || r.Kind() == "queue" && c.hasUserEvents()
}
