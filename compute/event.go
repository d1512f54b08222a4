package compute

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

// Event is the end of a command that was not waited for. It needs no closing
// and may be dropped. A nil Event has ended successfully.
type Event struct {
	core     *core
	queue    *queue // nil for an event of other code
	list     *eventList
	name     string
	category category
	blocking bool // the enqueue itself waits
	silent   bool // the driver makes no event, which on NVIDIA adds a third to a launch
	user     bool // a user event of other code, which may fail or never end
	bytes    int
	sent     chan struct{} // nil unless postponed; closed on leaving the backlog

	previous, next *Event // guarded by list

	// What the command uses. Inline room spares a launch a second allocation.
	held   []*life.Resource
	inline [6]*life.Resource
	pinner *runtime.Pinner

	ending sync.Mutex // held until an ended command has let go of what it used

	mu        sync.Mutex
	handle    cl.Event
	borrowers int
	ended     bool
	err       error
	done      chan struct{} // made on demand
	timing    *Timing
}

// Wait waits for the command to end and returns its error, or that of ctx.
func (e *Event) Wait(ctx context.Context) error {
	if e == nil {
		return nil
	}
	if ctx.Done() == nil {
		e.block()
	} else if !e.spin() {
		select {
		case <-e.Done():
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	e.awaitSending()
	if e.list != nil {
		e.list.tidy(true)
	}
	e.ending.Lock()
	defer e.ending.Unlock()
	return e.outcome()
}

// Wait waits for all the events, and joins their errors.
func Wait(ctx context.Context, events ...*Event) error {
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
		if e.ended || e.core == nil {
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
	return e.outcome()
}

func (e *Event) outcome() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.err
}

// spinTime is how long a wait that can be cancelled polls a discrete device.
// Past it, a hand-over between goroutines adds under 1%. NVIDIA's own wait polls too.
const spinTime = 2 * time.Millisecond

// spin reports whether the command ends very soon.
func (e *Event) spin() bool {
	if e.queue == nil || e.queue.device.UnifiedMemory() {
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
				e.block()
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
	if e == nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.borrowers--
	if e.ended && e.borrowers == 0 && e.handle != 0 {
		e.core.owner.Report(e.handle.Release())
		e.handle = 0
	}
}

// block waits in the driver until the command ends.
func (e *Event) block() {
	if e.user { // closing the context must be able to end the wait
		<-e.Done()
		return
	}
	e.awaitSending()
	handle, _ := e.borrow()
	defer e.giveBack()
	if handle == 0 {
		return
	}
	err := handle.Wait()
	if err != nil {
		if status, _ := handle.Status(); status < 0 {
			err = &DriverError{Call: "command", Code: status}
		}
	}
	cl.FlushOutput()
	e.end(err)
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
		err = &DriverError{Call: "command", Code: status}
	}
	cl.FlushOutput()
	e.end(err)
	return true
}

// settle ends the command without asking the driver.
func (e *Event) settle(failure error) {
	_, _ = e.borrow()
	defer e.giveBack()
	e.end(failure)
}

// end records the outcome and lets go of what the command held. The caller has borrowed any handle.
func (e *Event) end(failure error) {
	e.mu.Lock()
	if e.ended {
		e.mu.Unlock()
		return
	}
	if failure != nil {
		e.err = fmt.Errorf("%s: %w", e.name, failure)
	} else if e.core.profiler != nil {
		e.timing = e.core.profiler.record(e)
	}
	e.ending.Lock()
	defer e.ending.Unlock()
	e.ended = true
	e.list.remove(e, e.err)
	done := e.done
	e.mu.Unlock()

	e.abandon()
	if done != nil {
		close(done)
	}
}
