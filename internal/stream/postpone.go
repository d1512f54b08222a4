package stream

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/clkit/clkit/internal/errs"
)

// postponedList holds a queue's commands that wait on the host, because they
// follow a user event. No driver is trusted with one that may yet fail: Intel's
// runs the commands all the same or crashes, and PoCL's and Oclgrind's can hang.
type postponedList struct {
	count atomic.Int64

	mu      sync.Mutex
	pending map[*Event]struct{}
	last    *Event
}

// add lists e, and returns the commands that must be sent before it.
func (l *postponedList) add(e *Event, followsAll bool) (ahead []*Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.pending == nil:
		l.pending = map[*Event]struct{}{}
	case e.queue.InOrder && l.last != nil:
		ahead = []*Event{l.last}
	case followsAll:
		ahead = slices.Collect(maps.Keys(l.pending))
	}
	l.pending[e], l.last = struct{}{}, e
	l.count.Add(1)
	return ahead
}

func (l *postponedList) remove(e *Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.pending, e)
	if l.last == e {
		l.last = nil
	}
	l.count.Add(-1)
	close(e.sent)
}

// drain waits until the commands that are listed now have been sent, or have failed.
func (l *postponedList) drain(ctx context.Context) error {
	if l.count.Load() == 0 {
		return nil
	}
	l.mu.Lock()
	pending := slices.Collect(maps.Keys(l.pending))
	l.mu.Unlock()
	for _, e := range pending {
		select {
		case <-e.sent:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// MustPostpone reports whether a command behind the given events would follow a user event that has not ended.
func (q *Queue) MustPostpone(after []*Event) bool {
	for _, e := range after {
		if e != nil && (e.postponed() || e.user && !e.poll()) {
			return true
		}
	}
	return q.InOrder && q.postponed.count.Load() > 0
}

// postponed reports whether the command still waits on the host, and so has no handle yet.
func (e *Event) postponed() bool {
	select {
	case <-e.sent:
		return false
	default:
		return e.sent != nil
	}
}

func (e *Event) awaitSending() {
	if e != nil && e.sent != nil {
		<-e.sent
	}
}

// Postpone has a goroutine submit the command, with lock held, once the user
// events ahead of it have ended. If one of the given events fails, it never runs.
func (c *Command) Postpone(after []*Event, lock sync.Locker, enqueue Enqueue) (*Event, error) {
	e, q := &c.event, c.event.queue
	err := q.checkEvents(after)
	if err == nil {
		err = q.Life.Retain()
	}
	if err != nil {
		c.Discard()
		return nil, err
	}
	c.mode, e.sent = WithEvent, make(chan struct{})
	own, ahead := slices.Clone(after), q.postponed.add(e, c.followsAll)
	go func() {
		defer q.Life.Release()
		defer q.postponed.remove(e)
		for _, earlier := range slices.Concat(ahead, own) {
			earlier.awaitSending()
		}
		err := e.set.awaitUserEvents(own)
		if err == nil {
			lock.Lock()
			err = c.send(own, enqueue)
			lock.Unlock()
		}
		if err != nil {
			e.end(err)
		}
	}()
	return e, nil
}

// awaitUserEvents gives up when the context closes, since nothing says that they ever end.
func (s *Set) awaitUserEvents(events []*Event) error {
	for _, e := range events {
		if e == nil || !e.user {
			continue
		}
		select {
		case <-e.Done():
		case <-s.closing:
			if !e.poll() {
				return errs.Closed("context")
			}
		}
	}
	return nil
}
