package stream

import (
	"errors"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/life"
)

// A Filter picks commands by what they retain. It may be given what several retain, as one list.
type Filter func(retained []*life.Resource) bool

// Pause waits for the commands that have reached the driver and that picks chooses, and for those on service
// queues. It then calls change, while no command can be enqueued. change must not close or release a resource.
func (s *Set) Pause(picks Filter, change func() error) error {
	// This is most of the wait, and other goroutines can still enqueue. It also releases what the commands retain.
	for key := range s.queues.Range {
		if q := key.(*Queue); q.events.has(picks) {
			q.waitForAll()
		}
	}
	s.enqueues.Lock()
	defer s.enqueues.Unlock()
	var busy []cl.Queue
	for key := range s.queues.Range {
		if q := key.(*Queue); q.events.has(picks) {
			busy = append(busy, q.handle)
		}
	}
	for _, d := range s.Devices {
		d.services.mu.Lock()
		for _, q := range d.services.all {
			if q.borrowers > 0 {
				busy = append(busy, q.handle)
			}
		}
		d.services.mu.Unlock()
	}
	var err error
	for _, handle := range busy {
		err = errors.Join(err, handle.Finish())
	}
	if err != nil {
		return err
	}
	return change()
}

func (l *eventList) has(picks Filter) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for e := l.last; e != nil; e = e.previous {
		if picks(e.retained) {
			return true
		}
	}
	return picks(l.eventlessRetained)
}
