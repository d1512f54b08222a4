package compute

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
)

// newEvent starts a command. The caller adds what it holds, then calls submit or abandon.
func (q *queue) newEvent(name string, category category) *Event {
	return q.initEvent(new(Event), name, category)
}

func (q *queue) initEvent(e *Event, name string, category category) *Event {
	e.core, e.queue, e.list, e.name, e.category, e.held = q.core, q, &q.events, name, category, e.inline[:0]
	return e
}

// hold keeps r from being freed until the command ends.
func (e *Event) hold(r *life.Resource) error {
	if r.Owner() != e.core.owner {
		return errs.Foreign(r.Kind())
	}
	if err := r.Retain(); err != nil {
		return err
	}
	e.held = append(e.held, r)
	return nil
}

// holdHost keeps host valid and in place until the command ends.
func (e *Event) holdHost(host []byte) error {
	if m := e.core.mappings.containing(host); m != nil {
		return e.hold(m)
	}
	if len(host) > 0 && !e.blocking {
		e.pinner = new(runtime.Pinner)
		e.pinner.Pin(&host[0])
	}
	return nil
}

// abandon lets go of all that the command holds.
func (e *Event) abandon() {
	if e.pinner != nil {
		e.pinner.Unpin()
	}
	for _, r := range e.held {
		r.Release()
	}
	clear(e.inline[:])
	e.held, e.pinner = nil, nil
}

func (q *queue) checkEvents(events []*Event) error {
	for _, e := range events {
		if e != nil && e.core != q.core {
			return errs.Foreign("event")
		}
	}
	return nil
}

// submit has enqueue put the command on its queue behind the given events, and
// starts it. A blocking command has ended by then.
func (e *Event) submit(after []*Event, enqueue func(*cl.Command) error) (*Event, error) {
	q := e.queue
	if err := q.Retain(); err != nil {
		e.abandon()
		return nil, err
	}
	defer q.Release()
	if err := e.send(after, enqueue); err != nil {
		e.abandon()
		return nil, fmt.Errorf("%s: %w", e.name, err)
	}
	return e, nil
}

// send hands the command to the driver. The caller holds a use of the queue.
func (e *Event) send(after []*Event, enqueue func(*cl.Command) error) error {
	q := e.queue
	cmd := cl.NewCommand(q.handle)
	defer cmd.Free()
	cmd.Guard = e.core.guard
	// A blocking write may return before it has ended, and another queue would then see the old content.
	quiet := e.silent || e.blocking && e.core.traits.BlockingIsComplete
	cmd.Blocking, cmd.Signal = e.blocking, !quiet || e.core.profiler != nil

	err := q.checkEvents(after)
	borrowed := 0
	defer func() {
		for _, earlier := range after[:borrowed] {
			earlier.giveBack()
		}
	}()
	for err == nil && borrowed < len(after) {
		err = after[borrowed].borrowFor(cmd)
		borrowed++
	}
	if err == nil {
		err = e.enqueue(cmd, enqueue)
		if isShortage(err) && e.core.reclaim() {
			err = e.enqueue(cmd, enqueue)
		}
	}
	if err != nil {
		return classifyShortage(err)
	}
	switch {
	case !cmd.Signal:
		if e.blocking { // and so was a wait for the launches before it
			cl.FlushOutput()
		}
		e.abandon()
		e.ended = true
	case e.blocking:
		e.block()
	default:
		// Some drivers hold commands back until a flush, and other queues could wait for ever.
		_ = q.handle.Flush() // a failure shows in the event
	}
	q.events.tidy(e.blocking)
	return nil
}

// enqueue lists the event in the order in which the queue got its command.
func (e *Event) enqueue(cmd *cl.Command, enqueue func(*cl.Command) error) error {
	if !e.blocking {
		e.list.order.Lock()
		defer e.list.order.Unlock()
	}
	if err := enqueue(cmd); err != nil {
		return err
	}
	e.handle = cmd.Event
	switch {
	case e.blocking:
	case cmd.Signal:
		e.list.add(e)
	default:
		e.list.addSilent(e)
	}
	return nil
}

// inSteps makes one command of several that step enqueues, each waiting for the one before.
func inSteps(cmd *cl.Command, step func() (more bool, err error)) error {
	var previous cl.Event
	for {
		more, err := step()
		if previous != 0 {
			if err != nil { // no event will hold the memory for the earlier steps, and a retry starts afresh
				err, cmd.Wait = errors.Join(err, previous.Wait()), cmd.Wait[:0]
			}
			err = errors.Join(err, previous.Release())
		}
		if err != nil || !more {
			return err
		}
		if previous = cmd.Event; previous != 0 {
			cmd.Wait = append(cmd.Wait[:0], previous)
		}
	}
}

// borrowFor adds the event to cmd's wait list. Its handle stays valid until giveBack.
func (e *Event) borrowFor(cmd *cl.Command) error {
	if e == nil {
		return nil
	}
	e.poll() // drivers disagree on what a failed event in a wait list does
	handle, failure := e.borrow()
	if failure != nil {
		return fmt.Errorf("an earlier command failed: %w", failure)
	}
	if handle != 0 {
		cmd.Wait = append(cmd.Wait, handle)
	}
	return nil
}
