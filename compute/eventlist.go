package compute

import (
	"sync"

	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
)

// eventList holds a queue's commands, oldest first, from when they are enqueued
// until they are seen to have ended. That keeps alive whatever they use.
type eventList struct {
	order sync.Mutex // held while a command is enqueued and added

	mu sync.Mutex
	// Commands that have no event end before the next one that has, which takes over what they hold.
	silent      int
	silentTotal uint64
	silentHeld  []*life.Resource
	first, last *Event
	count       int
	sweepAt     int
	failure     error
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
	e.held = l.takeSilent(e.held)
}

func (l *eventList) addSilent(e *Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.silent++
	l.silentTotal++
	l.silentHeld, e.held = append(l.silentHeld, e.held...), nil
}

// mark counts the silent commands so far.
func (l *eventList) mark() uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.silentTotal
}

// endSilent lets go of what the silent commands hold, unless more have come since mark.
func (l *eventList) endSilent(mark uint64) {
	var inline [8]*life.Resource
	held := inline[:0]
	l.mu.Lock()
	if l.silentTotal == mark {
		held = l.takeSilent(held)
	}
	l.mu.Unlock()
	for _, r := range held {
		r.Release()
	}
}

func (l *eventList) takeSilent(held []*life.Resource) []*life.Resource {
	held = append(held, l.silentHeld...)
	clear(l.silentHeld)
	l.silent, l.silentHeld = 0, l.silentHeld[:0]
	return held
}

// silentCount returns how many commands follow the newest event.
func (l *eventList) silentCount() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.silent
}

func (l *eventList) remove(e *Event, failure error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure == nil {
		l.failure = failure
	}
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

func (l *eventList) empty() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.count+l.silent == 0
}

func (l *eventList) oldest() *Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.first
}

func (l *eventList) newest() *Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.last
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

// tidy removes ended commands: the oldest ones after a wait, and otherwise all
// of them now and then, at a constant cost for each command.
func (l *eventList) tidy(waited bool) {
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
	for l.skipRun() {
	}
	e := l.oldest()
	for e != nil && e.poll() {
		e = l.oldest()
	}
	return e
}

// skipRun ends a run of the oldest commands by asking only about the last,
// where the driver allows. Each question costs a tenth of a launch.
func (l *eventList) skipRun() bool {
	var run [16]*Event
	n := 0
	l.mu.Lock()
	if e := l.first; l.count >= len(run) && e.queue != nil && e.queue.inOrder() && e.core.traits.FailuresStick {
		for ; n < len(run); n, e = n+1, e.next {
			run[n] = e
		}
	}
	l.mu.Unlock()
	if n == 0 || !run[n-1].poll() || run[n-1].outcome() != nil {
		return false
	}
	for _, e := range run {
		e.settle(nil)
	}
	return true
}

// poll removes every command that has ended.
func (l *eventList) poll() {
	if e := l.pollOldest(); e == nil || e.queue != nil && e.queue.inOrder() {
		return
	}
	for _, e := range l.snapshot() {
		e.poll()
	}
}

// waitForAll waits for the commands that are listed now.
func (l *eventList) waitForAll() {
	for _, e := range l.snapshot() {
		e.block()
	}
}

// forget ends the listed events without waiting for them.
func (l *eventList) forget() {
	l.poll()
	for _, e := range l.snapshot() {
		e.settle(errs.Closed("context"))
	}
}
