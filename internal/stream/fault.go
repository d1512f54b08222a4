package stream

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// A verifier looks at what a command has read, for a fault that an earlier one has recorded.
type verifier struct {
	subject *Event
	check   func() error
	number  uint64 // in the order of the queue's commands, which may be seen to end in another
}

// Verify has the command's event stand for subject. Once the command has succeeded,
// check gives the event's error. It runs under the event's lock, so it only reads memory.
func (c *Command) Verify(subject *Event, check func() error) {
	c.event.verifier = &verifier{subject, check, c.event.queue.faults.verifiers.Add(1)}
}

// faultList holds a queue's events whose verifier has found a fault that nobody has been told of.
type faultList struct {
	verifiers atomic.Uint64
	waiting   atomic.Bool
	mu        sync.Mutex
	untold    []fault
}

type fault struct {
	event *Event
	err   error
}

// maxUntold bounds the list in a loop that faults and never waits.
const maxUntold = 1024

// verify needs e.mu.
func (e *Event) verify() {
	if e.err = e.verifier.check(); e.err == nil {
		return
	}
	l := &e.queue.faults
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.untold) < maxUntold {
		l.untold = append(l.untold, fault{e, e.err})
	}
	l.waiting.Store(true)
}

// report is outcome for a caller who hands it to the user.
func (e *Event) report() error {
	err := e.outcome()
	if err != nil && e.verifier != nil {
		l := &e.queue.faults
		l.mu.Lock()
		defer l.mu.Unlock()
		l.untold = slices.DeleteFunc(l.untold, func(f fault) bool { return f.event == e })
	}
	return err
}

// TakeFault returns the earliest fault whose event nobody has asked, and forgets the others.
func (q *Queue) TakeFault() (err error) {
	l := &q.faults
	if !l.waiting.Load() {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.untold) > 0 {
		first := slices.MinFunc(l.untold, func(a, b fault) int { return cmp.Compare(a.event.verifier.number, b.event.verifier.number) })
		err = fmt.Errorf("an earlier launch, which was not waited for: %w", first.err)
	}
	l.untold = nil
	l.waiting.Store(false)
	return err
}
