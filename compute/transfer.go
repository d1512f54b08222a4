package compute

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	"github.com/clkit/clkit/internal/alloc"
	"github.com/clkit/clkit/internal/bridge"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/stream"
)

// TransferOption configures a read, write, copy, fill or map. Beside this package's, the On and
// After of package kernels are such options, so that one value can place every kind of command.
type TransferOption interface {
	// Place is for clkit's own use.
	Place(*bridge.Placement)
}

type transferConfig struct {
	queue   *Queue
	chosen  bool
	service bool
	after   []*stream.Event
	rect    *Rect
}

func configureTransfer(opts []TransferOption) (c transferConfig, err error) {
	p := new(bridge.Placement)
	for _, opt := range opts {
		opt.Place(p)
	}
	c.queue, _ = p.Queue.(*Queue)
	c.rect, _ = p.Rect.(*Rect)
	for _, e := range p.After {
		c.after = append(c.after, e.(*Event).inner())
	}
	c.chosen, c.service = p.HasQueue, p.Service
	return c, p.Misfit
}

type transferOption func(*bridge.Placement)

func (o transferOption) Place(p *bridge.Placement) { o(p) }

// On runs the transfer in q's order instead of that of the context's first queue.
func On(q *Queue) TransferOption {
	return transferOption(func(p *bridge.Placement) { p.Queue, p.HasQueue = q, true })
}

// After makes the transfer wait for events, of any queue of the context.
func After(events ...*Event) TransferOption {
	return transferOption(func(p *bridge.Placement) {
		for _, e := range events {
			p.After = append(p.After, e)
		}
	})
}

var onServiceQueue = transferOption(func(p *bridge.Placement) { p.Service = true })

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
	if len(opts) > 0 {
		t.transferConfig, t.err = configureTransfer(opts)
	}
	switch {
	case !t.chosen || t.err != nil:
	case t.queue == nil || t.queue.queue == nil:
		t.err = errs.Closed("queue")
	case t.queue.context != m.context:
		t.err = errs.Foreign("queue")
	default:
		t.on = t.queue.queue
	}
	if e := m.Behind(t.on); e != nil {
		t.after = append(t.after, e)
	}
	return t.err == nil
}

func (t *transfer) publicQueue() *Queue { return cmp.Or(t.queue, t.memories[0].context.Queue()) }

func (t *transfer) allocator() *alloc.Allocator { return t.memories[0].context.core.allocator }

// newCommand makes the transfer's command, which retains all the driver's memory that it touches.
func (t *transfer) newCommand(q *stream.Queue, mode stream.Mode, bytes int) (c *stream.Command, err error) {
	c = q.NewCommand(t.name, stream.Transfer, bytes, mode)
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

// mustSplit reports whether one command would hold up the transfers of other queues.
func (t *transfer) mustSplit() bool {
	return t.enqueue == nil && len(t.Host) > pieceBytes && t.on.Device.SplitsCopies()
}

// start submits the transfer and does not wait.
func (t *transfer) start() (*Event, error) {
	if t.err != nil {
		return nil, t.err
	}
	defer runtime.KeepAlive(t)
	c, err := t.newCommand(t.on, stream.WithEvent, t.bytes)
	if err != nil {
		return nil, err
	}
	t.count()
	if t.bytes == 0 {
		return publicEvent(c.Skip(t.after))
	}
	if c.Pin(t.Host); t.mustSplit() {
		return publicEvent(c.Submit(t.after, inSteps(t.HostCopy)))
	}
	return publicEvent(c.Submit(t.after, t.driverCall()))
}

func (t *transfer) count() { t.memories[0].context.core.tally.addTransfer(t.Direction, t.bytes) }

// run carries out a transfer and waits for it.
func (t *transfer) run(ctx context.Context) error {
	defer runtime.KeepAlive(t)
	if err := cmp.Or(t.err, ctx.Err()); err != nil || t.service && t.bytes == 0 {
		return err
	}
	// What touches no memory of the caller's can go on after a cancelled wait.
	if t.Host == nil || t.bytes == 0 {
		e, err := t.start()
		if err != nil {
			return err
		}
		return e.Wait(ctx)
	}
	err := t.runWithHost(ctx)
	if err == nil {
		t.count()
	}
	return err
}

// runWithHost takes one of four routes: a small read through pinned memory, staging, pieces between which it looks at ctx, or one blocking call.
func (t *transfer) runWithHost(ctx context.Context) error {
	q, a, plain := t.on, t.allocator(), t.enqueue == nil
	staged := plain && a.WorthStaging(q.Device, t.HostCopy)
	if !t.service && !staged && !t.mustSplit() && ctx.Done() == nil && len(t.after) == 0 && !q.MustPostpone(nil) {
		return t.block(q, t.bytes, t.driverCall())
	}

	// A blocking call can neither be cancelled nor follow a user event. So it first waits for its turn, and then runs where nothing holds it up.
	if !t.service {
		// That wait would cost a small read, such as that of a sum, a second trip to the device.
		if plain && a.IsSmallRead(q.Device, t.HostCopy) && (!q.Idle() || q.Device.Busy()) {
			c, err := t.newCommand(q, stream.WithEvent, t.bytes)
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
	}
	switch {
	case staged:
		c, err := t.newCommand(q, stream.Blocking, t.bytes)
		if err != nil {
			return err
		}
		defer c.Discard() // it only retains the buffer; each chunk is a command of its own
		return a.Stage(ctx, q.Device, t.HostCopy)
	case plain && ctx.Done() != nil, t.mustSplit():
		return t.runInPieces(ctx)
	}
	service := q.Device.Borrow()
	defer service.Return()
	return t.block(service, t.bytes, t.driverCall())
}

// block makes one blocking call for so many of the bytes.
func (t *transfer) block(q *stream.Queue, bytes int, enqueue stream.Enqueue) error {
	mode := stream.Blocking
	if t.Direction == alloc.ToHost {
		mode = stream.BlockingRead
	}
	c, err := t.newCommand(q, mode, bytes)
	if err == nil {
		_, err = c.SubmitNow(nil, enqueue)
	}
	return err
}
