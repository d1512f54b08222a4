package stream

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
)

// Mode says how the caller learns that a command has ended.
type Mode uint8

const (
	// WithEvent has submitting return an event.
	WithEvent Mode = iota
	// NoEvent spares the driver an event, which on NVIDIA adds a third to a launch.
	// Submitting returns one all the same where the queue cannot do without.
	NoEvent
	// Blocking has [Command.SubmitNow] wait for a write or a map, and return no event.
	Blocking
	// BlockingRead is Blocking for a read, which every driver has finished when its call returns.
	BlockingRead
)

// maxEventless bounds how long closed buffers stay retained by commands that nobody waits for.
const maxEventless = 256

// A Command is an event in the making. It retains what it works on, and then
// ends with one call of Submit, SubmitNow, Postpone, Skip or Discard.
type Command struct {
	event      Event
	mode       Mode
	follows    []*Event // beside those that it is submitted with
	followsAll bool     // it follows all earlier commands, also on an out-of-order queue
}

// Enqueue makes a command's call into the driver. After a shortage of memory it may be called again.
type Enqueue func(*cl.Command) error

// spareCommands are those whose event was never handed out, so that nothing refers to them.
var spareCommands = sync.Pool{New: func() any { return new(Command) }}

// NewCommand starts a command. Errors give its name, and a profile also its category and bytes.
func (q *Queue) NewCommand(name string, category Category, bytes int, mode Mode) (c *Command) {
	s := q.Device.set
	if mode == WithEvent || mode == NoEvent && (!q.InOrder || s.profiler != nil || q.events.state().eventless >= maxEventless) {
		c = new(Command)
	} else {
		c = spareCommands.Get().(*Command)
		c.mode = mode
	}
	e := &c.event
	e.set, e.queue, e.name, e.category, e.bytes, e.retained = s, q, name, category, bytes, e.inline[:0]
	return c
}

// Device returns the device that the command runs on.
func (c *Command) Device() *Device { return c.event.queue.Device }

// Queue returns the command's queue.
func (c *Command) Queue() *Queue { return c.event.queue }

// Follow has the command wait for an event that has reached the driver, or for nothing if that is nil.
func (c *Command) Follow(e *Event) {
	if e != nil {
		c.follows = append(c.follows, e)
	}
}

// Retain keeps r from being freed until the command ends.
func (c *Command) Retain(r *life.Resource) error {
	if r.Owner() != c.event.set.Context.Owner() {
		return errs.Foreign(r.Kind())
	}
	if err := r.Retain(); err != nil {
		return err
	}
	c.TakeOver(r)
	return nil
}

// TakeOver has the command release r, which the caller has retained, when it ends.
func (c *Command) TakeOver(r *life.Resource) { c.event.retained = append(c.event.retained, r) }

// Pin keeps Go memory alive and in place until the command ends.
func (c *Command) Pin(host []byte) {
	if len(host) > 0 {
		c.event.pinner.Pin(&host[0])
	}
}

// Discard releases what the command has retained, in place of submitting it.
func (c *Command) Discard() { c.event.releaseAll() }

// Submit starts a command behind the given events, or postpones it if it must.
func (c *Command) Submit(after []*Event, enqueue Enqueue) (*Event, error) {
	if q := c.event.queue; q.MustPostpone(after) || c.followsAll && q.postponed.count.Load() > 0 {
		return c.Postpone(after, new(sync.Mutex), enqueue)
	}
	return c.SubmitNow(after, enqueue)
}

// Skip submits a marker in the place of a command that has nothing to do.
func (c *Command) Skip(after []*Event) (*Event, error) {
	c.event.category, c.mode = Unrecorded, WithEvent
	return c.Submit(after, (*cl.Command).Marker)
}

// SubmitNow is Submit for a command that need not be postponed. It does not
// keep enqueue, so the caller's closure stays off the heap.
func (c *Command) SubmitNow(after []*Event, enqueue Enqueue) (*Event, error) {
	e, q := &c.event, c.event.queue
	if err := q.Life.Retain(); err != nil {
		c.Discard()
		return nil, err
	}
	defer q.Life.Release()
	if err := c.send(after, enqueue); err != nil {
		c.Discard()
		return nil, fmt.Errorf("%s: %w", e.name, err)
	}
	if c.mode == WithEvent {
		return e, nil
	}
	err := e.err
	*c = Command{}
	spareCommands.Put(c)
	return nil, err
}

func (c *Command) blocking() bool { return c.mode >= Blocking }

// send hands the command to the driver. The caller has retained the queue.
func (c *Command) send(after []*Event, enqueue Enqueue) error {
	e, q, s := &c.event, c.event.queue, c.event.set
	if err := q.checkEvents(after); err != nil {
		return err
	}
	if len(c.follows) > 0 {
		after = append(c.follows, after...)
	}
	cmd := cl.NewCommand(q.handle)
	defer cmd.Free()
	// A blocking command needs an event too if it is a write that may return
	// before it has ended, or if only its event would show that an earlier command failed.
	alone := c.blocking() && q.Idle()
	eventless := c.mode == NoEvent || c.mode == BlockingRead && alone || c.blocking() && s.traits.BlockingIsComplete
	cmd.Guard, cmd.Blocking, cmd.Signal = s.Guard, c.blocking(), !eventless || s.profiler != nil

	defer giveBackAll(after)
	if err := borrowAll(cmd, after); err != nil {
		return errs.Shortage(fmt.Errorf("an earlier command failed: %w", err))
	}
	_, err := errs.RetryShortage(s.Reclaim, func() (struct{}, error) {
		s.enqueues.RLock()
		defer s.enqueues.RUnlock()
		return struct{}{}, c.enqueue(cmd, enqueue)
	})
	if err != nil {
		return err
	}
	switch {
	case !cmd.Signal:
		if c.blocking() && !alone {
			cl.FlushOutput() // the kernels ahead of it have ended too
		}
		e.releaseAll()
	case c.blocking():
		_ = e.Block() // SubmitNow reports a failure
	default:
		// Some drivers hold commands back until a flush, and other queues could wait for ever.
		_ = q.handle.Flush() // a failure shows in the event
	}
	if !alone && c.mode != NoEvent { // otherwise the list is empty, or has not grown
		q.events.sweep(c.blocking())
	}
	return nil
}

// enqueue calls the driver, and lists the command in the order in which the driver got it.
func (c *Command) enqueue(cmd *cl.Command, enqueue Enqueue) error {
	e, list := &c.event, &c.event.queue.events
	if !c.blocking() {
		list.order.Lock()
		defer list.order.Unlock()
	}
	if err := enqueue(cmd); err != nil {
		return err
	}
	e.handle = cmd.Event
	switch c.mode {
	case WithEvent:
		list.add(e)
	case NoEvent:
		list.addEventless(e)
	}
	return nil
}

// borrowAll makes the events cmd's wait list, and returns the first failure among them. Call giveBackAll either way.
func borrowAll(cmd *cl.Command, events []*Event) (failure error) {
	for _, e := range events {
		if e != nil {
			e.poll() // drivers disagree on what a failed event in a wait list does
			handle, err := e.borrow()
			if failure = cmp.Or(failure, err); handle != 0 {
				cmd.Wait = append(cmd.Wait, handle)
			}
		}
	}
	return failure
}

func giveBackAll(events []*Event) {
	for _, e := range events {
		if e != nil {
			e.giveBack()
		}
	}
}
