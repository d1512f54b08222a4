package stream

import (
	"errors"
	"sync"
	"sync/atomic"
)

// services holds a device's service queues. They are for short commands that their caller waits for, and never have
// a kernel. Each caller borrows one of its own, so that none waits behind another's transfer.
type services struct {
	lent atomic.Int32

	mu        sync.Mutex
	all, idle []*Queue
}

// maxServices is more than the transfers that any device runs at once. Further callers share.
const maxServices = 32

func (d *Device) addService() (*Queue, error) {
	handle, err := d.openQueue(0)
	if err != nil {
		return nil, err
	}
	q := &Queue{Device: d, handle: handle, InOrder: true}
	q.Life = d.set.Context.Owner().Open("service queue", 0, q.free) // it outlives all else, since freeing memory may need it
	d.services.all = append(d.services.all, q)
	return q, nil
}

// Borrow returns a service queue. Call [Queue.Return] once its commands have ended.
func (d *Device) Borrow() *Queue {
	s := &d.services
	s.mu.Lock()
	defer s.mu.Unlock()
	turn := int(s.lent.Add(1))
	var q *Queue
	if last := len(s.idle) - 1; last >= 0 {
		q, s.idle = s.idle[last], s.idle[:last]
	} else if len(s.all) < maxServices {
		q, _ = d.addService() // sharing also works
	}
	if q == nil {
		q = s.all[turn%len(s.all)]
	}
	q.borrowers++
	return q
}

// Return undoes [Device.Borrow].
func (q *Queue) Return() {
	s := &q.Device.services
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lent.Add(-1)
	if q.borrowers--; q.borrowers == 0 {
		s.idle = append(s.idle, q)
	}
}

func (s *services) close() (err error) {
	s.mu.Lock()
	all := s.all
	s.mu.Unlock()
	for _, q := range all {
		err = errors.Join(err, q.Life.Close())
	}
	return err
}

// SplitsCopies reports whether a large transfer must be several commands, to let those of other
// queues pass. It is not in a context that profiles, which would time only the last.
func (d *Device) SplitsCopies() bool { return d.set.traits.CopiesTakeAllCores && !d.set.Profiles() }

// Busy reports whether the device may be at work, which on a CPU can hold up even a small transfer.
func (d *Device) Busy() (busy bool) {
	if d.services.lent.Load() > 0 {
		return true
	}
	d.set.queues.Range(func(key, _ any) bool {
		q := key.(*Queue)
		busy = q.Device == d && !q.Idle()
		return !busy
	})
	return busy
}
