package compute

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/bridge"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
	"github.com/clkit/clkit/internal/stream"
)

// Queue feeds commands to one device. They run in order, unless it was made
// with [OutOfOrder]. Commands on different queues may overlap, and only their
// events order them.
type Queue struct {
	context  *Context
	queue    *stream.Queue
	owned    bool // by the caller, not the context
	cleanup  runtime.Cleanup
	attached atomic.Value // a bridge.Attachment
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
	if offered, _ := cl.Value[uint64](d.ID.Info(cl.DeviceQueueProperties)); cfg.properties&cl.QueueOutOfOrder&^offered != 0 {
		return nil, errs.Unsupported(d, "out-of-order queues")
	}
	q, err := d.NewQueue(cfg.properties)
	if err != nil {
		return nil, fmt.Errorf("making a queue for %v: %w", d, err)
	}
	return c.handOut(q), nil
}

func (c *Context) handOut(q *stream.Queue) *Queue {
	public := &Queue{context: c, queue: q, owned: true}
	public.cleanup = life.CloseWhenDropped(public, q.Life, q.Life.Close)
	return public
}

// Close waits for the queue's commands and closes it. On one of the context's
// own queues it does nothing. Commands that still follow a user event are not
// waited for, and run when it ends.
func (q *Queue) Close() error {
	if q == nil || !q.owned {
		return nil
	}
	q.cleanup.Stop()
	err := q.queue.Close()
	if attachment, ok := q.attached.Load().(bridge.Attachment); ok {
		err = errors.Join(err, attachment.Close())
	}
	return err
}

// Context returns the queue's context.
func (q *Queue) Context() *Context { return q.context }

// Device returns the device that the queue feeds.
func (q *Queue) Device() *devices.Device { return q.queue.Device.Device }

// InOrder reports whether each command waits for the one before it.
func (q *Queue) InOrder() bool { return q.queue.InOrder }

// Marker returns an event that ends once all the commands enqueued so far have
// ended, and the given events too. On an in-order queue later commands wait for it.
func (q *Queue) Marker(after ...*Event) (*Event, error) {
	if q == nil || q.queue == nil {
		return nil, errs.Closed("queue")
	}
	defer runtime.KeepAlive(q)
	return publicEvent(q.queue.Marker(appendEvents(nil, after)))
}

// Finish waits for all the commands enqueued so far. It reports the first
// command that has failed since the last Finish, or else a fault that a call of
// package kernels has left for the next wait.
func (q *Queue) Finish(ctx context.Context) error {
	if q == nil || q.queue == nil {
		return errs.Closed("queue")
	}
	defer runtime.KeepAlive(q)
	return q.afterWait(ctx, q.queue.Finish(ctx))
}
