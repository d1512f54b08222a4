package compute

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	"github.com/clkit/clkit/internal/alloc"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/stream"
)

// TransferOption configures a read, write, copy, fill or map.
type TransferOption interface{ applyTransfer(*transferConfig) }

type transferConfig struct {
	queue   *Queue
	chosen  bool
	service bool
	after   []*stream.Event
	rect    *Rect
}

type transferOption func(*transferConfig)

func (o transferOption) applyTransfer(c *transferConfig) { o(c) }

// On runs the transfer in q's order instead of that of the context's first queue.
func On(q *Queue) TransferOption {
	return transferOption(func(c *transferConfig) { c.queue, c.chosen = q, true })
}

// After makes the transfer wait for events, of any queue of the context.
func After(events ...*Event) TransferOption {
	return transferOption(func(c *transferConfig) { c.after = appendEvents(c.after, events) })
}

// onServiceQueue is for memory so new that no command can be ahead of the transfer.
var onServiceQueue = transferOption(func(c *transferConfig) { c.service = true })

// A transfer is the plan for a read, write, copy or fill. The public method
// makes it and the others fill it in, so that it stays on the stack: an
// allocation shows in the time of a small one.
type transfer struct {
	transferConfig
	err      error // why it is refused; the other fields then mean nothing
	name     string
	on       *stream.Queue
	memories [2]*memory
	bytes    int // 0 if there is nothing to do
	// HostCopy has the direction and host memory of every read and write. For a
	// plain range of a buffer it says all, and enqueue is nil.
	alloc.HostCopy
	enqueue stream.Enqueue
}

func (t *transfer) refuse(err error) *transfer {
	t.err = err
	return t
}

// setUp starts the plan for m, and reports whether the options are valid.
func (t *transfer) setUp(name string, m *memory, opts []TransferOption) bool {
	t.name, t.on, t.memories[0] = name, m.context.Queue().queue, m
	if len(opts) == 0 {
		return true
	}
	cfg := new(transferConfig)
	for _, opt := range opts {
		opt.applyTransfer(cfg)
	}
	switch t.transferConfig = *cfg; {
	case t.service:
		t.on = t.on.Device.Service
	case !t.chosen:
	case t.queue == nil || t.queue.queue == nil:
		t.err = errs.Closed("queue")
	case t.queue.context != m.context:
		t.err = errs.Foreign("queue")
	default:
		t.on = t.queue.queue
	}
	return t.err == nil
}

func (t *transfer) publicQueue() *Queue { return cmp.Or(t.queue, t.memories[0].context.Queue()) }

func (t *transfer) allocator() *alloc.Allocator { return t.memories[0].context.core.allocator }

// newCommand makes the transfer's command, which retains all the driver's memory that it touches.
func (t *transfer) newCommand(q *stream.Queue, mode stream.Mode) (c *stream.Command, err error) {
	c = q.NewCommand(t.name, stream.Transfer, t.bytes, mode)
	if mapping := t.allocator().Mapping(t.Host); mapping != nil {
		err = c.Retain(mapping)
	}
	for _, m := range t.memories {
		if m != nil && err == nil {
			err = m.RetainFor(c)
		}
	}
	if err != nil {
		c.Discard()
		return nil, fmt.Errorf("%s: %w", t.name, err)
	}
	return c, nil
}

func (t *transfer) driverCall() stream.Enqueue {
	if t.enqueue == nil {
		return t.Enqueue
	}
	return t.enqueue
}

// start submits the transfer and does not wait.
func (t *transfer) start() (*Event, error) {
	if t.err != nil {
		return nil, t.err
	}
	defer runtime.KeepAlive(t)
	c, err := t.newCommand(t.on, stream.WithEvent)
	if err != nil {
		return nil, err
	}
	if t.bytes == 0 {
		return publicEvent(c.Skip(t.after))
	}
	c.Pin(t.Host)
	return publicEvent(c.Submit(t.after, t.driverCall()))
}

// run carries out a transfer and waits for it. A read or write takes one of three
// routes: a small read through pinned memory, staging, or one blocking call.
func (t *transfer) run(ctx context.Context) error {
	defer runtime.KeepAlive(t)
	if err := cmp.Or(t.err, ctx.Err()); err != nil {
		return err
	}
	q, a, plain := t.on, t.allocator(), t.enqueue == nil

	// What touches no memory of the caller's can go on after a cancelled wait.
	if t.Host == nil || t.bytes == 0 {
		e, err := t.start()
		if err != nil {
			return err
		}
		if t.service { // nothing else would see the command end
			ctx = context.WithoutCancel(ctx)
		}
		return e.Wait(ctx)
	}

	// A blocking call can neither be cancelled nor follow a user event. So it may
	// first have to wait for its turn, and then runs where nothing holds it up.
	staged := plain && a.WorthStaging(q.Device, t.HostCopy)
	if staged || ctx.Done() != nil || len(t.after) > 0 || q.MustPostpone(nil) {
		// That wait would cost a small read, such as that of a sum, a second trip to the device.
		if plain && a.IsSmallRead(q.Device, t.HostCopy) && !q.Idle() {
			c, err := t.newCommand(q, stream.WithEvent)
			if err != nil {
				return err
			}
			if done, err := a.ReadSmall(ctx, c, t.after, t.HostCopy); done {
				return err
			}
		}
		if err := q.AwaitTurn(ctx, t.after); err != nil {
			return err
		}
		q = q.Device.Service
	}

	mode := stream.Blocking
	if t.Direction == alloc.ToHost {
		mode = stream.BlockingRead
	}
	c, err := t.newCommand(q, mode)
	if err != nil {
		return err
	}
	if staged {
		err = a.Stage(ctx, q.Device, t.HostCopy)
		c.Discard() // it only retained the buffer; each chunk was a command of its own
	} else {
		_, err = c.SubmitNow(nil, t.driverCall())
	}
	return err
}
