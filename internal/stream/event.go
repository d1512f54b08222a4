package stream

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/life"
)

// An Event is the end of a command. A nil or zero Event has ended successfully.
type Event struct {
	set      *Set
	queue    *Queue // nil for an event of other code
	name     string
	category Category
	bytes    int
	user     bool          // a user event of other code, which may fail or never end
	sent     chan struct{} // nil unless postponed; closed once the command is sent or has failed
	verifier *verifier

	previous, next *Event // guarded by the list

	// What the command works on. Inline room spares a launch a second allocation.
	retained []*life.Resource
	inline   [6]*life.Resource
	pinner   runtime.Pinner

	ending sync.Mutex // held until an ended command has released what it retained

	mu        sync.Mutex
	handle    cl.Event
	borrowers int // calls that are using handle, which is released after the last
	ended     bool
	err       error
	done      chan struct{} // made on demand
	timing    *Timing
}

// Wait waits for the command to end and returns its error, or that of ctx.
func (e *Event) Wait(ctx context.Context) error {
	if err := e.await(ctx); err != nil || e == nil {
		return err
	}
	return e.report()
}

// await is Wait without the command's error.
func (e *Event) await(ctx context.Context) error {
	if e == nil {
		return nil
	}
	if ctx.Done() == nil {
		_ = e.Block() // reported below
	} else if !e.spin() {
		select {
		case <-e.Done():
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	e.awaitSending()
	if e.set != nil {
		e.list().sweep(true)
	}
	e.ending.Lock()
	defer e.ending.Unlock()
	return nil
}

// Wait waits for all the events, and joins their errors.
func Wait[E interface{ Wait(context.Context) error }](ctx context.Context, events ...E) error {
	var failures error
	for _, e := range events {
		if err := e.Wait(ctx); err != nil {
			if errors.Is(err, ctx.Err()) {
				return err
			}
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// Done returns a channel that is closed once the command has ended.
func (e *Event) Done() <-chan struct{} {
	if e == nil {
		return new(Event).Done()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.done == nil {
		e.done = make(chan struct{})
		if e.ended || e.set == nil {
			close(e.done)
		} else {
			go e.watch()
		}
	}
	return e.done
}

// Err returns why the command failed. It is nil until the command has ended.
func (e *Event) Err() error {
	if e == nil {
		return nil
	}
	e.poll()
	return e.report()
}

func (e *Event) outcome() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.err
}

// spinTime is how long a wait that can be cancelled polls a discrete device.
// Past it, a hand-over between goroutines adds under 1%. NVIDIA's own wait polls too.
const spinTime = 2 * time.Millisecond

// spin polls for up to spinTime, and reports whether the command has ended.
func (e *Event) spin() bool {
	if e.queue == nil || e.queue.Device.UnifiedMemory() {
		return e.poll() // the device may need this processor
	}
	for start := time.Now(); !e.poll(); {
		if time.Since(start) > spinTime {
			return false
		}
	}
	return true
}

// watchers bounds the threads that wait in the driver for Done channels. Other events are polled.
var watchers = make(chan struct{}, 32)

func (e *Event) watch() {
	e.awaitSending()
	for pause := 100 * time.Microsecond; ; pause = min(2*pause, 16*time.Millisecond) {
		if e.queue != nil { // an event of other code may never end
			select {
			case watchers <- struct{}{}:
				_ = e.Block() // a failure stays in the event
				<-watchers
				return
			default:
			}
		}
		if e.poll() {
			return
		}
		time.Sleep(pause)
	}
}

// borrow returns the handle, or 0 and the outcome if the command has ended. Call giveBack either way.
func (e *Event) borrow() (cl.Event, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.borrowers++
	if e.ended {
		return 0, e.err
	}
	return e.handle, nil
}

func (e *Event) giveBack() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.borrowers--
	if e.ended && e.borrowers == 0 && e.handle != 0 {
		e.set.Context.Owner().Report(e.handle.Release())
		e.handle = 0
	}
}

// Block waits in the driver for this command alone, and returns its error.
func (e *Event) Block() error {
	if e.user { // closing the context must be able to end the wait
		<-e.Done()
		return e.outcome()
	}
	e.awaitSending()
	handle, err := e.borrow()
	defer e.giveBack()
	if handle == 0 {
		return err
	}
	if err = handle.Wait(); err != nil {
		if status, _ := handle.Status(); status < 0 {
			err = &cl.Error{Call: "command", Code: status}
		}
	}
	cl.FlushOutput()
	e.end(err)
	return e.outcome()
}

// poll reports whether the command has ended.
func (e *Event) poll() bool {
	if e.postponed() {
		return false
	}
	handle, _ := e.borrow()
	defer e.giveBack()
	if handle == 0 {
		return true
	}
	status, err := handle.Status()
	if err == nil && status > 0 {
		return false
	}
	if err == nil && status < 0 {
		err = &cl.Error{Call: "command", Code: status}
	}
	cl.FlushOutput()
	e.end(err)
	return true
}

// endWith ends the command without asking the driver.
func (e *Event) endWith(failure error) {
	_, _ = e.borrow()
	defer e.giveBack()
	e.end(failure)
}

// end records the outcome and releases what the command retained. The caller has borrowed any handle.
func (e *Event) end(failure error) {
	e.mu.Lock()
	if e.ended {
		e.mu.Unlock()
		return
	}
	if failure != nil {
		e.err = fmt.Errorf("%s: %w", e.name, failure)
	} else if e.set.profiler != nil {
		e.timing = e.set.profiler.record(e)
	}
	e.ending.Lock()
	defer e.ending.Unlock()
	e.ended = true
	failure = e.err
	if failure == nil && e.verifier != nil {
		e.verify()
	}
	e.list().remove(e, failure)
	done := e.done
	e.mu.Unlock()

	e.releaseAll()
	if done != nil {
		close(done)
	}
}

func (e *Event) releaseAll() {
	if e.pinner != (runtime.Pinner{}) {
		e.pinner.Unpin()
	}
	for _, r := range e.retained {
		r.Release()
	}
	clear(e.inline[:])
	e.retained = nil
}

func (e *Event) list() *eventList {
	if e.queue == nil {
		return &e.set.wrapped
	}
	return &e.queue.events
}
