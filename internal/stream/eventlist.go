package stream

import (
	"cmp"
	"sync"

	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
)

// eventList holds a queue's commands, oldest first, from when they are enqueued
// until they are seen to have ended. That keeps alive what they retain.
type eventList struct {
	order sync.Mutex // held while a command is enqueued and added

	mu sync.Mutex
	listState
	// Commands that have no event end before the next one that has, which takes over what they retain.
	eventlessRetained []*life.Resource
	sweepAt           int
	failure           error // the first since takeFailure
}

type listState struct {
	first, last    *Event
	count          int
	eventless      int    // the commands without an event that follow last
	eventlessTotal uint64 // all that there have been
}

func (l *eventList) state() listState {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.listState
}

// sweepInterval is how many commands may be added between two looks for those
// that have ended, when nobody waits for them.
const sweepInterval = 64

func (l *eventList) add(e *Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e.previous = l.last; l.last == nil {
		l.first = e
	} else {
		l.last.next = e
	}
	l.last = e
	l.count++
	e.retained = l.takeEventless(e.retained)
}

func (l *eventList) addEventless(e *Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.eventless++
	l.eventlessTotal++
	l.eventlessRetained, e.retained = append(l.eventlessRetained, e.retained...), nil
}

// endEventless releases what the eventless commands retain, unless
// more have come since eventlessTotal was total.
func (l *eventList) endEventless(total uint64) {
	var inline [8]*life.Resource
	retained := inline[:0]
	l.mu.Lock()
	if l.eventlessTotal == total {
		retained = l.takeEventless(retained)
	}
	l.mu.Unlock()
	for _, r := range retained {
		r.Release()
	}
}

func (l *eventList) takeEventless(retained []*life.Resource) []*life.Resource {
	retained = append(retained, l.eventlessRetained...)
	clear(l.eventlessRetained)
	l.eventless, l.eventlessRetained = 0, l.eventlessRetained[:0]
	return retained
}

func (l *eventList) remove(e *Event, failure error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failure = cmp.Or(l.failure, failure)
	if e.previous == nil && l.first != e {
		return // a blocking command is never listed
	}
	if e.previous == nil {
		l.first = e.next
	} else {
		e.previous.next = e.next
	}
	if e.next == nil {
		l.last = e.previous
	} else {
		e.next.previous = e.previous
	}
	e.previous, e.next = nil, nil
	l.count--
	l.sweepAt = min(l.sweepAt, 2*l.count)
}

func (l *eventList) snapshot() []*Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	events := make([]*Event, 0, l.count)
	for e := l.first; e != nil; e = e.next {
		events = append(events, e)
	}
	return events
}

func (l *eventList) takeFailure() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	failure := l.failure
	l.failure = nil
	return failure
}

// sweep removes commands that have ended. After a wait it looks at the oldest ones.
// Each time the list has doubled it looks at all, which costs a constant for each command.
func (l *eventList) sweep(waited bool) {
	l.mu.Lock()
	first, due := l.first, l.count >= l.sweepAt+sweepInterval
	if due {
		l.sweepAt = 2 * l.count
	}
	l.mu.Unlock()
	if due {
		l.poll()
	} else if waited && first != nil {
		l.pollOldest()
	}
}

// pollOldest removes commands up to the first that has not ended, and returns that.
func (l *eventList) pollOldest() *Event {
	for l.endOldestBatch() {
	}
	e := l.state().first
	for e != nil && e.poll() {
		e = l.state().first
	}
	return e
}

// endOldestBatch ends several commands by asking only about the last of them, where
// its success shows theirs. Each question to the driver costs a tenth of a launch.
func (l *eventList) endOldestBatch() bool {
	var batch [16]*Event
	n := 0
	l.mu.Lock()
	if e := l.first; l.count >= len(batch) && e.queue != nil && e.queue.InOrder && e.set.traits.FailuresStick {
		for ; n < len(batch); n, e = n+1, e.next {
			batch[n] = e
		}
	}
	l.mu.Unlock()
	if n == 0 || !batch[n-1].poll() || batch[n-1].outcome() != nil {
		return false
	}
	for _, e := range batch {
		e.endWith(nil)
	}
	return true
}

// poll removes every command that has ended.
func (l *eventList) poll() {
	if e := l.pollOldest(); e == nil || e.queue != nil && e.queue.InOrder {
		return
	}
	for _, e := range l.snapshot() {
		e.poll()
	}
}

// abandon ends the listed events without waiting for them.
func (l *eventList) abandon() {
	l.poll()
	for _, e := range l.snapshot() {
		e.endWith(errs.Closed("context"))
	}
}
