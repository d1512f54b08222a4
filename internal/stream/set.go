// Package stream puts commands on a context's queues and tells when they end.
//
// A [Command] first retains what it works on, and is then submitted:
//
//	c := q.NewCommand("fill", stream.Transfer, size, stream.WithEvent)
//	if err := c.Retain(buffer); err != nil {
//		c.Discard()
//		return err
//	}
//	e, err := c.Submit(after, func(cmd *cl.Command) error { return cmd.Fill(handle, 0, size, pattern) })
//
// Its [Queue] lists it until it is seen to have ended, and only then releases
// the buffer. No thread watches for that: waits and later commands look.
//
// # Cancelling
//
// OpenCL cannot cancel a command, so cancelling ends only a wait. A command that
// touches the caller's memory must therefore not start while a kernel could hold
// it up. It calls [Queue.AwaitTurn], which can be cancelled, and then runs on
// one of the device's service queues.
//
// # Locks
//
// They are taken in this order: the set's enqueues lock, which only [Set.Pause]
// holds alone; a queue's order lock, held around each enqueue
// that does not block; an event's mu; its ending lock or the profiler's; the mu
// of the queue's list. Resources are released under no lock but the ending lock
// of the event that retained them, so freeing one may run commands of its own.
package stream

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
	"github.com/clkit/clkit/internal/life"
)

// A Set is the queues and events of one context. Its exported fields do not
// change after the first command.
type Set struct {
	Context *life.Resource // closing it closes the queues
	Handle  cl.Context
	Devices []*Device
	Guard   *cl.SubBufferGuard // nil unless the driver needs it
	// StacksSubBuffers is the driver's trait of that name.
	StacksSubBuffers bool
	// Reclaim frees device memory for a command that lacked it, and reports whether there was any.
	Reclaim func() bool

	traits   driver.Traits
	closing  <-chan struct{}
	profiler *profiler // nil unless profiling

	enqueues       sync.RWMutex // shared by the calls that enqueue on a queue or release one
	wrapped        eventList    // the events of other code
	leftUserEvents atomic.Bool  // the context closed before all user events had ended
	queues         sync.Map     // its keys are the *Queue that are not freed, apart from the service queues
}

// NewSet returns a set with no devices yet. closing is closed when the context starts to close.
func NewSet(context *life.Resource, handle cl.Context, traits driver.Traits, closing <-chan struct{}, profiling bool) *Set {
	s := &Set{Context: context, Handle: handle, StacksSubBuffers: traits.StacksSubBuffers, traits: traits, closing: closing}
	s.Reclaim, context.Owner().MayBlock = func() bool { return false }, s.mayBlock
	if traits.RacySubBuffers {
		s.Guard = new(cl.SubBufferGuard)
	}
	if profiling {
		s.profiler = &profiler{kernels: map[string]KernelTime{}}
	}
	return s
}

// A Device is one of a Set's devices.
type Device struct {
	*devices.Device
	ID     cl.Device
	Index  int            // in Set.Devices
	Limits devices.Limits // a copy, which a launch reads in place

	services services
	set      *Set
}

// Profiles reports whether the commands are timed.
func (s *Set) Profiles() bool { return s.profiler != nil }

// AddDevice opens a device's first service queue, and returns an in-order queue for its work.
func (s *Set) AddDevice(description *devices.Device) (*Queue, error) {
	d := &Device{Device: description, ID: cl.Device(description.Handle()), Index: len(s.Devices), Limits: description.Limits(), set: s}
	service, err := d.addService()
	if err != nil {
		return nil, err
	}
	d.services.idle = []*Queue{service}
	s.Devices = append(s.Devices, d)
	return d.NewQueue(0)
}

// Poll releases what the commands that have ended still retain.
func (s *Set) Poll() {
	for key := range s.queues.Range {
		key.(*Queue).Poll()
	}
}

// Drain waits for all commands. Call it once closing is closed, which fails
// the commands that still wait for a user event.
func (s *Set) Drain() {
	for key := range s.queues.Range {
		q := key.(*Queue)
		_ = q.postponed.drain(context.Background()) // it fails only if cancelled
		q.waitForAll()
	}
}

// AbandonWrapped stops following the events of other code, which may never end.
func (s *Set) AbandonWrapped() {
	s.leftUserEvents.Store(s.hasUserEvents())
	s.wrapped.abandon()
}

// Close frees the service queues. Call it last, when nothing retains the context.
func (s *Set) Close() (err error) {
	s.wrapped.abandon() // any that were wrapped while the context was closing
	for _, d := range s.Devices {
		err = errors.Join(err, d.services.close())
	}
	return errors.Join(err, s.Guard.Close())
}
