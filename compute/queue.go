package compute

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
)

// Queue feeds commands to one device. They run in order, unless it was made
// with [OutOfOrder]. Commands on different queues may overlap, and only their
// events order them.
type Queue struct {
	context *Context
	queue   *queue
	owned   bool // by the caller, not the context
	cleanup runtime.Cleanup
}

type queue struct {
	*life.Resource
	core       *core
	device     *device
	handle     cl.Queue
	properties uint64
	events     eventList
	backlog    backlog
	exposed    atomic.Bool // other code may enqueue commands that events does not list
}

// QueueOption configures [Context.NewQueue].
type QueueOption func(*queueConfig)

type queueConfig struct {
	device     *devices.Device
	properties uint64
}

// ForDevice makes the queue for one of the context's devices other than the first.
func ForDevice(d *devices.Device) QueueOption {
	return func(c *queueConfig) { c.device = d }
}

// OutOfOrder lets the queue's commands run in any order that their events allow.
func OutOfOrder() QueueOption {
	return func(c *queueConfig) { c.properties |= cl.QueueOutOfOrder }
}

// Queue returns the first device's queue, which commands use unless told otherwise.
func (c *Context) Queue() *Queue { return c.queues[0] }

// Queues returns each device's own queue, in the order of [Context.Devices].
func (c *Context) Queues() []*Queue { return slices.Clone(c.queues) }

// NewQueue makes an extra queue.
func (c *Context) NewQueue(opts ...QueueOption) (*Queue, error) {
	co, err := c.enter()
	if err != nil {
		return nil, err
	}
	defer c.leave()
	cfg := queueConfig{device: c.Device()}
	for _, opt := range opts {
		opt(&cfg)
	}
	d, err := co.find(cfg.device)
	if err != nil {
		return nil, err
	}
	if offered, _ := cl.Value[uint64](d.id.Info(cl.DeviceQueueProperties)); cfg.properties&cl.QueueOutOfOrder&^offered != 0 {
		return nil, errs.Unsupported(d, "out-of-order queues")
	}
	q, err := co.newQueue(d, cfg.properties)
	if err != nil {
		return nil, fmt.Errorf("making a queue for %v: %w", d, err)
	}
	return c.handOut(q), nil
}

func (c *Context) handOut(q *queue) *Queue {
	public := &Queue{context: c, queue: q, owned: true}
	public.cleanup = life.CloseWhenDropped(public, q.Resource, q.Close)
	return public
}

func (c *core) openQueue(d *device, properties uint64) (q *queue, err error) {
	if c.profiler != nil {
		properties |= cl.QueueProfiling
	}
	q = &queue{core: c, device: d, properties: properties}
	q.handle, err = c.handle.NewQueue(d.id, properties)
	return q, err
}

func (c *core) newQueue(d *device, properties uint64) (*queue, error) {
	q, err := c.openQueue(d, properties)
	if err != nil {
		return nil, err
	}
	c.adoptQueue(q)
	return q, nil
}

func (c *core) adoptQueue(q *queue) {
	q.core = c
	q.Resource = c.NewChild("queue", 0, func() error {
		c.queues.remove(q)
		return q.release()
	})
	defer q.Release()
	c.queues.add(q)
}

// newServiceQueue makes a queue that outlives all else in the context, which needs it to let go.
func (c *core) newServiceQueue(d *device) (*queue, error) {
	q, err := c.openQueue(d, 0)
	if err != nil {
		return nil, err
	}
	q.Resource = c.owner.Open("service queue", 0, q.release)
	return q, nil
}

func (q *queue) release() error {
	q.waitForAll()
	// A fence holds no use of the queue, only this lock, under which it finds nothing left to do.
	q.events.order.Lock()
	defer q.events.order.Unlock()
	return q.handle.Release()
}

func (q *queue) waitForAll() {
	q.fence()
	q.events.waitForAll()
}

// fence puts an event behind the commands that have none, so that the list
// tells when they end. It also works while the queue is being released.
func (q *queue) fence() {
	if q.events.silentCount() == 0 {
		return
	}
	cmd := cl.NewCommand(q.handle)
	defer cmd.Free()
	cmd.Signal = true
	err := q.newEvent("launch", categoryNone).enqueue(cmd, func(cmd *cl.Command) error {
		if q.events.silentCount() == 0 {
			return errFenced
		}
		err := cmd.Marker()
		_ = q.handle.Flush() // a failure shows in the event
		return err
	})
	if err != nil && !errors.Is(err, errFenced) {
		q.events.endSilent(q.events.mark()) // the device takes no more commands, so it runs none
	}
}

// errFenced means that another goroutine was first, and may have released the queue since.
var errFenced = errors.New("already fenced")

func (q *queue) inOrder() bool { return q.properties&cl.QueueOutOfOrder == 0 }

// Close waits for the queue's commands and closes it. On one of the context's
// own queues it does nothing. Commands that still follow a user event are not
// waited for, and run when it ends.
func (q *Queue) Close() error {
	if q == nil || !q.owned {
		return nil
	}
	q.cleanup.Stop()
	q.queue.waitForAll()
	return q.queue.Close()
}

// Context returns the queue's context.
func (q *Queue) Context() *Context { return q.context }

// Device returns the device that the queue feeds.
func (q *Queue) Device() *devices.Device { return q.queue.device.Device }

// InOrder reports whether each command waits for the one before it.
func (q *Queue) InOrder() bool { return q.queue.inOrder() }

// Marker returns an event that ends once all the commands enqueued so far have
// ended, and the given events too. On an in-order queue later commands wait for it.
func (q *Queue) Marker(after ...*Event) (*Event, error) {
	if q == nil || q.queue == nil {
		return nil, errs.Closed("queue")
	}
	defer runtime.KeepAlive(q)
	all, err := q.queue.marker(nil)
	if err != nil || len(after) == 0 {
		return all, err
	}
	return q.queue.marker(append(slices.Clip(after), all))
}

// Finish waits for all the commands enqueued so far. It reports the first
// command that has failed since the last Finish.
func (q *Queue) Finish(ctx context.Context) error {
	e, err := q.Marker()
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(q)
	if err = e.Wait(ctx); ctx.Err() != nil {
		return err
	}
	q.queue.events.poll()
	if failure := q.queue.events.takeFailure(); failure != nil {
		return failure
	}
	return err
}

// marker follows after or, if that is empty, all earlier commands.
func (q *queue) marker(after []*Event) (*Event, error) {
	e := q.newEvent("marker", categoryNone)
	if len(after) == 0 && q.backlog.count.Load() > 0 {
		return e.postpone(nil, true, func([]*Event) error { return e.send(nil, (*cl.Command).Marker) })
	}
	return e.submitInTurn(after, (*cl.Command).Marker)
}

// reach waits until a command enqueued now could start. The command can then
// run on the service queue, where no kernel holds it up beyond a cancellation.
func (q *queue) reach(ctx context.Context, after []*Event) error {
	if err := errors.Join(ctx.Err(), q.checkEvents(after)); err != nil {
		return err
	}
	if q.Closed() {
		return errs.Closed("queue")
	}
	if err := Wait(ctx, after...); err != nil || !q.inOrder() {
		return err
	}
	if err := q.backlog.drain(ctx); err != nil {
		return err
	}
	q.fence()
	last := q.events.newest()
	if q.exposed.Load() {
		var err error
		if last, err = q.marker(nil); err != nil {
			return err
		}
	}
	return Wait(ctx, last)
}

// queueSet lists a context's open queues.
type queueSet struct {
	mu  sync.Mutex
	set map[*queue]struct{}
}

func (s *queueSet) add(q *queue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.set == nil {
		s.set = map[*queue]struct{}{}
	}
	s.set[q] = struct{}{}
}

func (s *queueSet) remove(q *queue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.set, q)
}

func (s *queueSet) all() []*queue {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.set))
}

// poll lets go of what the commands that have ended still hold.
func (s *queueSet) poll() {
	for _, q := range s.all() {
		q.fence()
		q.events.poll()
	}
}
