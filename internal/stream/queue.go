package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
)

// A Queue is a driver's queue, and the commands on it that have not been seen to end.
type Queue struct {
	Life    *life.Resource
	Device  *Device
	InOrder bool // each command waits for the one before it

	handle    cl.Queue
	events    eventList
	postponed postponedList
	faults    faultList
	borrowers int         // of a service queue, guarded by the lock of its services
	shared    atomic.Bool // other code may enqueue commands, which events does not list
}

func (d *Device) openQueue(properties uint64) (cl.Queue, error) {
	if d.set.profiler != nil {
		properties |= cl.QueueProfiling
	}
	if d.set.traits.OutOfOrderHangs { // in order is one of the orders that such a queue may take
		properties &^= cl.QueueOutOfOrder
	}
	return d.set.Handle.NewQueue(d.ID, properties)
}

// NewQueue makes a queue that closes with the context, which the caller has retained.
func (d *Device) NewQueue(properties uint64) (*Queue, error) {
	handle, err := d.openQueue(properties)
	if err != nil {
		return nil, err
	}
	return d.AdoptQueue(handle, properties), nil
}

// AdoptQueue is NewQueue for a driver's queue that exists. It takes over one reference to handle.
func (d *Device) AdoptQueue(handle cl.Queue, properties uint64) *Queue {
	s, q := d.set, &Queue{Device: d, handle: handle, InOrder: properties&cl.QueueOutOfOrder == 0}
	q.Life = s.Context.NewChild("queue", 0, q.free)
	defer q.Life.Release()
	s.queues.Store(q, nil)
	return q
}

// Close waits for the commands that have reached the driver, and closes the queue.
func (q *Queue) Close() error {
	q.waitForAll()
	return q.Life.Close()
}

func (q *Queue) free() error {
	q.waitForAll()
	s := q.Device.set
	s.enqueues.RLock() // a pause may be finishing the queue
	defer s.enqueues.RUnlock()
	s.queues.Delete(q)
	// A fence does not retain the queue. It holds this lock instead, so a later one finds nothing to do.
	q.events.order.Lock()
	defer q.events.order.Unlock()
	return q.handle.Release()
}

// Share returns the driver's queue for other code to enqueue on.
func (q *Queue) Share() cl.Queue {
	q.shared.Store(true)
	return q.handle
}

// Idle reports whether all that was enqueued is known to have ended.
func (q *Queue) Idle() bool {
	if q.shared.Load() || q.postponed.count.Load() > 0 { // first, since a command leaves postponed after joining events
		return false
	}
	listed := q.events.state()
	return listed.count+listed.eventless == 0
}

// Poll releases what the commands that have ended still retain.
func (q *Queue) Poll() {
	q.fence()
	q.events.poll()
}

// Tail returns an event that ends after the commands that have reached the driver.
func (q *Queue) Tail() *Event {
	e, err := q.NewCommand("marker", Unrecorded, 0, WithEvent).SubmitNow(nil, (*cl.Command).Marker)
	if err != nil { // it is closed, or takes no more commands
		q.waitForAll()
	}
	return e
}

// AloneRetains reports whether all that retains a closed resource is commands that are on q. It looks only at the latest.
func (q *Queue) AloneRetains(r *life.Resource) bool {
	const most = 256
	left, l := r.Retains(), &q.events
	l.mu.Lock()
	defer l.mu.Unlock()
	if left == 0 {
		return false
	}
	for retained, e, seen := l.eventlessRetained, l.last, 0; ; retained, e, seen = e.retained, e.previous, seen+1 {
		for _, other := range slices.Backward(retained) {
			if other == r {
				if left--; left == 0 {
					return true
				}
			}
		}
		if e == nil || seen == most {
			return false
		}
	}
}

func (q *Queue) waitForAll() {
	q.fence()
	for _, e := range q.events.snapshot() {
		_ = e.Block() // a failure stays in the event
	}
}

// fence puts an event behind the commands that have none, so that the list
// tells when they end. It also works while the queue is being freed.
func (q *Queue) fence() {
	if q.events.state().eventless == 0 {
		return
	}
	cmd := cl.NewCommand(q.handle)
	defer cmd.Free()
	cmd.Signal = true
	err := q.NewCommand("launch", Unrecorded, 0, WithEvent).enqueue(cmd, func(cmd *cl.Command) error {
		if q.events.state().eventless == 0 {
			return errFenced
		}
		err := cmd.Marker()
		_ = q.handle.Flush() // a failure shows in the event
		return err
	})
	if err != nil && !errors.Is(err, errFenced) {
		q.events.endEventless(q.events.state().eventlessTotal) // the device takes no more commands, so it runs none
	}
}

// errFenced means that another goroutine was first, and may have freed the queue since.
var errFenced = errors.New("already fenced")

// Marker returns an event that ends after all the commands so far, and after the given events.
func (q *Queue) Marker(after []*Event) (all *Event, err error) {
	c := q.NewCommand("marker", Unrecorded, 0, WithEvent)
	c.followsAll = true
	if all, err = c.Skip(nil); err != nil || len(after) == 0 {
		return all, err
	}
	return q.NewCommand("marker", Unrecorded, 0, WithEvent).Skip(append(slices.Clip(after), all))
}

// Finish waits for all the commands so far, and reports the first that has failed since the last Finish.
func (q *Queue) Finish(ctx context.Context) error {
	e, err := q.Marker(nil)
	if err != nil {
		return err
	}
	if err = e.Wait(ctx); ctx.Err() != nil {
		return err
	}
	q.events.poll()
	return cmp.Or(q.events.takeFailure(), err)
}

// RunIfIdle makes a blocking read or write that nothing records, if no command is ahead
// of it and no profile wants it. It reports whether that succeeded.
func (q *Queue) RunIfIdle(write bool, enqueue Enqueue) bool {
	s := q.Device.set
	if s.profiler != nil || !q.Idle() {
		return false
	}
	service := q.Device.Borrow()
	defer service.Return()
	cmd := cl.NewCommand(service.handle)
	defer cmd.Free()
	cmd.Guard, cmd.Blocking, cmd.Signal = s.Guard, true, write && !s.traits.BlockingIsComplete
	s.enqueues.RLock()
	defer s.enqueues.RUnlock()
	err := enqueue(cmd)
	if err == nil && cmd.Signal {
		err = errors.Join(cmd.Event.Wait(), cmd.Event.Release())
	}
	return err == nil
}

// Block is the cheapest wait for a command that has no event. It waits in the
// driver for the whole queue, and puts name before an error.
func (q *Queue) Block(name string) error {
	if q.Life.Retain() != nil {
		q.waitForAll() // the context is closing
		return nil
	}
	defer q.Life.Release()
	total := q.events.state().eventlessTotal
	if err := q.handle.Finish(); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	cl.FlushOutput()
	q.events.endEventless(total)
	q.events.sweep(true)
	return nil
}

// AwaitTurn waits until a command that was submitted now, behind the given
// events, could start. It may then run on a service queue instead.
func (q *Queue) AwaitTurn(ctx context.Context, after []*Event) error {
	if err := errors.Join(ctx.Err(), q.checkEvents(after)); err != nil {
		return err
	}
	if q.Life.Closed() {
		return errs.Closed("queue")
	}
	if err := Wait(ctx, after...); err != nil || !q.InOrder || q.Idle() {
		return err
	}
	if err := q.postponed.drain(ctx); err != nil {
		return err
	}
	q.fence()
	last := q.events.state().last
	if q.shared.Load() {
		var err error
		if last, err = q.Marker(nil); err != nil {
			return err
		}
	}
	if err := last.await(ctx); err != nil || last == nil || last.verifier != nil { // a fault is for the user's wait
		return err
	}
	return last.outcome()
}

func (q *Queue) checkEvents(events []*Event) error {
	for _, e := range events {
		if e != nil && e.set != q.Device.set {
			return errs.Foreign("event")
		}
	}
	return nil
}
