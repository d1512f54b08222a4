package compute

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
)

// TransferOption configures a read, write, copy, fill or map.
type TransferOption interface{ applyTransfer(*transferConfig) }

type transferConfig struct {
	queue   *Queue
	chosen  bool
	service bool
	after   []*Event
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
	return transferOption(func(c *transferConfig) { c.after = slices.Concat(c.after, events) })
}

// onServiceQueue is for memory so new that no command can be ahead of the transfer.
var onServiceQueue = transferOption(func(c *transferConfig) { c.service = true })

// A transfer is a command on memory, checked and ready to enqueue.
type transfer struct {
	transferConfig
	name     string
	on       *queue
	memories [2]*memory
	host     []byte
	bytes    int // 0 if there is nothing to do
	enqueue  func(*cl.Command) error
	staged   func(context.Context) error // nil unless it pays
	small    *view                       // what a read takes, if it fits a bounce slot
}

func newTransfer(name string, m *memory, opts []TransferOption) (*transfer, error) {
	t := &transfer{name: name, memories: [2]*memory{m}}
	for _, opt := range opts {
		opt.applyTransfer(&t.transferConfig)
	}
	first := m.context.core.devices[0]
	switch {
	case t.service:
		t.on = first.service
	case !t.chosen:
		t.on = first.main
	case t.queue == nil || t.queue.queue == nil:
		return nil, errs.Closed("queue")
	case t.queue.context != m.context:
		return nil, errs.Foreign("queue")
	default:
		t.on = t.queue.queue
	}
	return t, nil
}

// prepare makes the transfer's event, which holds all that it uses.
func (t *transfer) prepare(q *queue, blocking bool) (*Event, error) {
	e := q.newEvent(t.name, categoryTransfer)
	e.blocking, e.bytes = blocking, t.bytes
	err := e.holdHost(t.host)
	for _, m := range t.memories {
		if m != nil && err == nil {
			err = m.holdFor(e)
		}
	}
	if err != nil {
		e.abandon()
		return nil, fmt.Errorf("%s: %w", t.name, err)
	}
	return e, nil
}

func (t *transfer) submit(q *queue, after []*Event, blocking bool) (*Event, error) {
	defer runtime.KeepAlive(t)
	e, err := t.prepare(q, blocking && t.bytes > 0)
	if err != nil {
		return nil, err
	}
	if t.bytes == 0 {
		e.category = categoryNone
		return e.submitInTurn(after, (*cl.Command).Marker)
	}
	return e.submitInTurn(after, t.enqueue)
}

// start enqueues a transfer, unless making it failed.
func start(t *transfer, err error) (*Event, error) {
	if err != nil {
		return nil, err
	}
	return t.submit(t.on, t.after, false)
}

// finish runs a transfer to its end. Once that has begun to touch the caller's
// memory it cannot be cancelled, so it begins only when nothing can hold it up.
func (t *transfer) finish(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	q, after := t.on, t.after
	if t.host != nil && (ctx.Done() != nil || t.staged != nil || len(after) > 0 || q.mustPostpone(nil)) {
		if t.small != nil && !q.idle() {
			if done, err := t.bounce(ctx, t.small); done {
				return err
			}
		}
		if err := q.reach(ctx, after); err != nil {
			return err
		}
		q, after = q.device.service, nil
	}
	if t.staged != nil {
		e, err := t.prepare(q, true)
		if err != nil {
			return err
		}
		defer e.abandon()
		return t.staged(ctx)
	}
	e, err := t.submit(q, after, t.host != nil)
	if err != nil {
		return err
	}
	if q == q.device.service { // nothing else would see the command end
		ctx = context.WithoutCancel(ctx)
	}
	return e.Wait(ctx)
}

// Download returns a copy of the buffer.
func (b *Buffer[T]) Download(ctx context.Context, opts ...TransferOption) ([]T, error) {
	if err := b.bytes().check(); err != nil {
		return nil, err
	}
	data := make([]T, b.Len())
	if err := b.Read(ctx, data, opts...); err != nil {
		return nil, err
	}
	return data, nil
}

// Read copies the buffer into dst, which has the same length.
func (b *Buffer[T]) Read(ctx context.Context, dst []T, opts ...TransferOption) error {
	return b.transferNow(ctx, toHost, dst, opts)
}

// Write copies src, which has the same length, into the buffer.
func (b *Buffer[T]) Write(ctx context.Context, src []T, opts ...TransferOption) error {
	return b.transferNow(ctx, toDevice, src, opts)
}

func (b *Buffer[T]) transferNow(ctx context.Context, dir direction, data []T, opts []TransferOption) error {
	if len(opts) == 0 && b.bytes().transferQuickly(ctx, dir, cl.Bytes(data)) {
		return nil
	}
	t, err := b.hostTransfer(dir, data, opts)
	if err != nil {
		return err
	}
	return t.finish(ctx)
}

// StartRead is [Buffer.Read] that does not wait. Leave dst alone until the event
// ends. Only memory from [NewPinned] is sure to overlap with kernels at full speed.
func (b *Buffer[T]) StartRead(dst []T, opts ...TransferOption) (*Event, error) {
	return start(b.hostTransfer(toHost, dst, opts))
}

// StartWrite is [Buffer.Write] that does not wait. Do not change src until the
// event ends. It stays valid for that long even if the caller drops it.
func (b *Buffer[T]) StartWrite(src []T, opts ...TransferOption) (*Event, error) {
	return start(b.hostTransfer(toDevice, src, opts))
}

type direction string

const (
	toHost   direction = "read"
	toDevice direction = "write"
)

func (dir direction) enqueue(cmd *cl.Command, handle cl.Mem, offset int, host []byte) error {
	if dir == toHost {
		return cmd.Read(handle, offset, host)
	}
	return cmd.Write(handle, offset, host)
}

func (b *Buffer[T]) newTransfer(name string, opts []TransferOption) (*transfer, error) {
	if err := b.bytes().check(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return newTransfer(name, b.view.memory, opts)
}

func (b *Buffer[T]) hostTransfer(dir direction, data []T, opts []TransferOption) (*transfer, error) {
	t, err := b.newTransfer(string(dir), opts)
	if err != nil {
		return nil, err
	}
	v, host := &b.view, cl.Bytes(data)
	t.host = host
	if t.rect != nil {
		return t, t.planHostRect(dir, v, cl.SizeOf[T]())
	}
	if len(data) != b.Len() {
		return nil, errs.Invalid("%s: the slice has %d elements and the buffer %d; use Slice for a range", dir, len(data), b.Len())
	}
	t.bytes = len(host)
	t.enqueue = func(cmd *cl.Command) error { return dir.enqueue(cmd, v.memory.handle, v.offset, host) }
	if co, d := t.on.core, t.on.device; co.worthStaging(d, host) {
		t.staged = func(ctx context.Context) error { return co.stage(ctx, d, dir, v.memory.handle, v.offset, host) }
	} else if dir == toHost && t.bytes > 0 && t.bytes <= bounceSize && co.gainsFromPinning(d) {
		t.small = v
	}
	return t, nil
}
