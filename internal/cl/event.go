package cl

import "unsafe"

// Event is a cl_event.
type Event uintptr

// Parameters of Event.Info and Event.ProfilingInfo.
const (
	EventQueue      = 0x11D0
	eventStatus     = 0x11D3
	EventContext    = 0x11D4
	ProfilingQueued = 0x1280
	ProfilingStart  = 0x1282
	ProfilingEnd    = 0x1283
)

var (
	createUserEvent       = declare("clCreateUserEvent")
	setUserEventStatus    = declare("clSetUserEventStatus")
	retainEvent           = declare("clRetainEvent")
	releaseEvent          = declare("clReleaseEvent")
	waitForEvents         = declare("clWaitForEvents")
	getEventInfo          = declare("clGetEventInfo")
	getEventProfilingInfo = declare("clGetEventProfilingInfo")
)

// NewUserEvent makes an event that SetStatus ends.
func (c Context) NewUserEvent() (Event, error) {
	handle, err := createUserEvent.create(uintptr(c))
	return Event(handle), err
}

// SetStatus ends a user event: 0 for success, or a negative code.
func (e Event) SetStatus(status int32) error {
	return setUserEventStatus.call(uintptr(e), uintptr(status))
}

// Retain adds a reference.
func (e Event) Retain() error { return retainEvent.count(uintptr(e), +1) }

// Release drops a reference.
func (e Event) Release() error { return releaseEvent.count(uintptr(e), -1) }

// Info asks clGetEventInfo.
func (e Event) Info(param uint32) Query { return query(getEventInfo, uintptr(e), uintptr(param)) }

// ProfilingInfo asks clGetEventProfilingInfo.
func (e Event) ProfilingInfo(param uint32) Query {
	return query(getEventProfilingInfo, uintptr(e), uintptr(param))
}

// Wait flushes the event's queue and blocks until the event ends.
func (e Event) Wait() error {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.args[2] = uintptr(e)
	s.args[0], s.args[1] = 1, uintptr(unsafe.Pointer(&s.args[2]))
	return waitForEvents.status(s.args[:2])
}

// Status is positive while the command is under way, 0 once it has succeeded
// and a negative code if it failed.
func (e Event) Status() (int, error) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	err := getEventInfo.status(append(s.args[:0], uintptr(e), eventStatus, unsafe.Sizeof(s.code), uintptr(unsafe.Pointer(&s.code)), 0))
	return int(s.code), err
}
