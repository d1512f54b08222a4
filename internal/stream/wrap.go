package stream

import (
	"errors"
	"slices"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
)

// WrapEvent follows an event of other code. It takes over one reference to handle.
func (s *Set) WrapEvent(handle cl.Event) *Event {
	q, _ := cl.Value[cl.Queue](handle.Info(cl.EventQueue))
	if q != 0 {
		_ = q.Flush() // or it might never start; a failure shows in the event
	}
	e := &Event{set: s, name: "wrapped event", handle: handle, user: q == 0}
	s.wrapped.add(e)
	s.wrapped.sweep(false)
	return e
}

// hasUserEvents reports whether a wrapped user event has yet to end.
func (s *Set) hasUserEvents() bool {
	return slices.ContainsFunc(s.wrapped.snapshot(), func(e *Event) bool { return e.user && !e.poll() })
}

// mayBlock reports whether freeing r may last until a user event ends, as
// freeing a queue or a context does on NVIDIA.
func (s *Set) mayBlock(r *life.Resource) bool {
	return s.leftUserEvents.Load() || r.Kind() == "queue" && s.hasUserEvents()
}

// RetainHandle returns a reference to the driver's event, for other code. If
// there is none, as after the end, it returns a user event with the same outcome.
func (e *Event) RetainHandle() (cl.Event, error) {
	if e == nil || e.set == nil {
		return 0, errs.Closed("event")
	}
	if err := e.set.Context.Retain(); err != nil {
		return 0, err
	}
	defer e.set.Context.Release()
	if !e.postponed() {
		handle, _ := e.borrow()
		defer e.giveBack()
		if handle != 0 {
			return handle, handle.Retain()
		}
	}
	standIn, err := e.set.Handle.NewUserEvent()
	if err == nil {
		if err = e.mirror(standIn); err != nil {
			return 0, errors.Join(err, standIn.Release())
		}
	}
	return standIn, err
}

// mirror gives a user event e's outcome, now or when there is one.
func (e *Event) mirror(standIn cl.Event) error {
	pass := func() error {
		if e.outcome() != nil {
			return standIn.SetStatus(cl.DependencyFailed)
		}
		return standIn.SetStatus(0)
	}
	if e.poll() {
		return pass()
	}
	if err := standIn.Retain(); err != nil {
		return err
	}
	e.set.Context.RetainAgain()
	go func() {
		defer e.set.Context.Release()
		<-e.Done()
		e.set.Context.Owner().Report(errors.Join(pass(), standIn.Release()))
	}()
	return nil
}
