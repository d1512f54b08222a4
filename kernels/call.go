package kernels

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
)

// Option configures a call.
type Option func(*settings)

type settings struct {
	queue     *compute.Queue
	chosen    bool
	after     []*compute.Event
	path      path            // tests force one
	limits    *devices.Limits // and pretend that the device is smaller
	noFloat64 bool            // or lacks a type
}

// On runs the call on q, and so on q's device.
func On(q *compute.Queue) Option {
	return func(s *settings) { s.queue, s.chosen = q, true }
}

// After starts the call's work once the events have ended.
func After(events ...*compute.Event) Option {
	return func(s *settings) { s.after = append(s.after, events...) }
}

// A call is one run of an algorithm: commands in sequence on one queue, and their scratch memory.
type call struct {
	target
	ctx     context.Context
	context *compute.Context
	queue   *compute.Queue

	after   []*compute.Event // what the next command waits for
	busy    bool             // there are commands that nothing has waited for
	scratch []io.Closer
	texts   []typedText
}

// run checks that the buffers are open and of one context, has algorithm
// enqueue its commands, and waits for them.
func run(ctx context.Context, name string, opts []Option, buffers []compute.AnyBuffer, algorithm func(*call) error) error {
	c, err := newCall(ctx, opts, buffers)
	if err == nil {
		err = c.finish(algorithm(c))
	}
	if err != nil {
		return fmt.Errorf("kernels.%s: %w", name, err)
	}
	return nil
}

// on lists a call's buffers.
func on(buffers ...compute.AnyBuffer) []compute.AnyBuffer { return buffers }

func newCall(ctx context.Context, opts []Option, buffers []compute.AnyBuffer) (*call, error) {
	var s settings
	for _, opt := range opts {
		opt(&s)
	}
	if s.chosen && s.queue == nil {
		return nil, invalid("the queue is nil")
	}
	for _, b := range buffers {
		if b == nil || b.Context() == nil {
			return nil, fmt.Errorf("a buffer is nil or %w", compute.ErrClosed)
		}
		if s.queue == nil {
			s.queue = b.Context().Queue()
		}
		if b.Context() != s.queue.Context() {
			return nil, invalid("the buffers and the queue must belong to one context")
		}
	}
	if s.queue == nil {
		return nil, invalid("there is no buffer to work on")
	}
	c := &call{ctx: ctx, context: s.queue.Context(), queue: s.queue, after: s.after}
	var err error
	c.target, err = compute.Once(ctx, c.context, targetKey(s.queue.Device().Handle()), func() (target, error) {
		return targetOf(s.queue.Device()), nil
	})
	if s.path != 0 && s.path != c.path {
		c.path, c.lookBackKeys = s.path, 0
	}
	c.noFloat64 = c.noFloat64 || s.noFloat64
	if s.limits != nil {
		c.limits = *s.limits
	}
	return c, errors.Join(err, ctx.Err())
}

type targetKey uintptr

func (c *call) finish(err error) error {
	if err == nil && c.busy && c.queue.InOrder() {
		err = c.follow(c.queue.Marker(c.after...))
	}
	if err == nil {
		err = compute.Wait(c.ctx, c.after...)
	}
	for _, buffer := range c.scratch {
		err = errors.Join(err, buffer.Close())
	}
	return err
}

// follow makes a command that has an event the last in the sequence.
func (c *call) follow(e *compute.Event, err error) error {
	c.after, c.busy = []*compute.Event{e}, false
	return err
}

// launch enqueues one of p's kernels as the next command.
func (c *call) launch(p program, name string, grid compute.Range, args ...any) error {
	k, err := c.kernel(p, name)
	if err != nil {
		return err
	}
	if len(c.after) > 0 || !c.queue.InOrder() {
		err := c.follow(c.queue.Launch(k, grid.After(c.after...), args...))
		if c.queue.InOrder() {
			c.after, c.busy = nil, true
		}
		return err
	}
	c.busy = true
	return c.queue.Enqueue(k, grid, args...)
}

// next places a transfer in the sequence. Pass the event of one that does not wait to follow.
func (c *call) next() []compute.TransferOption {
	return []compute.TransferOption{compute.On(c.queue), compute.After(c.after...)}
}

// scratch returns n uninitialised elements that last until the call's commands have ended.
func scratch[T any](c *call, n int) (*compute.Buffer[T], error) {
	b, err := compute.NewBuffer[T](c.context, n, compute.Pooled(), compute.Uninitialized())
	if err == nil {
		c.scratch = append(c.scratch, b)
	}
	return b, err
}

// download waits for the commands so far and returns b's elements.
func download[T any](c *call, b *compute.Buffer[T]) ([]T, error) {
	opts := c.next()
	c.after, c.busy = nil, false
	if !c.device.UnifiedMemory() {
		return b.Download(c.ctx, opts...)
	}
	// The memory is not the caller's, so the read may outlive the call, and need not be waited for twice.
	data := make([]T, b.Len())
	read, err := b.StartRead(data, opts...)
	if err == nil {
		err = read.Wait(c.ctx)
	}
	return data, err
}

// downloadPart is download for up to n elements from start.
func downloadPart[T any](c *call, b *compute.Buffer[T], start, n int) ([]T, error) {
	part, err := b.Slice(start, min(start+n, b.Len()))
	if err != nil {
		return nil, err
	}
	return download(c, part)
}

// filledScratch is scratch whose elements the next command finds set to value.
func filledScratch[T any](c *call, n int, value T) (*compute.Buffer[T], error) {
	b, err := scratch[T](c, n)
	if err != nil {
		return nil, err
	}
	return b, c.follow(b.StartFill(value, c.next()...))
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", compute.ErrInvalid, fmt.Sprintf(format, args...))
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
