package kernels

import (
	"context"
	"fmt"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
)

// Option configures a call.
type Option func(*settings)

type settings struct {
	queue   *compute.Queue
	chosen  bool
	after   []*compute.Event
	pretend func(*algo.Target) // lets tests force a path, or shrink the device
}

// On runs the call on q, and so on q's device.
func On(q *compute.Queue) Option {
	return func(s *settings) { s.queue, s.chosen = q, true }
}

// After starts the call's work once the events have ended.
func After(events ...*compute.Event) Option {
	return func(s *settings) { s.after = append(s.after, events...) }
}

// run checks that the buffers are open and of one context, has algorithm
// enqueue its commands, and waits for them.
func run(ctx context.Context, name string, opts []Option, buffers []compute.AnyBuffer, algorithm func(*algo.Call) error) error {
	c, err := newCall(ctx, opts, buffers)
	if err == nil {
		err = c.Finish(algorithm(c))
	}
	if err != nil {
		return fmt.Errorf("kernels.%s: %w", name, err)
	}
	return nil
}

// on lists a call's buffers.
func on(buffers ...compute.AnyBuffer) []compute.AnyBuffer { return buffers }

func newCall(ctx context.Context, opts []Option, buffers []compute.AnyBuffer) (*algo.Call, error) {
	var s settings
	for _, opt := range opts {
		opt(&s)
	}
	if s.chosen && s.queue == nil {
		return nil, algo.Invalid("the queue is nil")
	}
	for _, b := range buffers {
		if b == nil || b.Context() == nil {
			return nil, fmt.Errorf("a buffer is nil or %w", compute.ErrClosed)
		}
		if s.queue == nil {
			s.queue = b.Context().Queue()
		}
		if b.Context() != s.queue.Context() {
			return nil, algo.Invalid("the buffers and the queue must belong to one context")
		}
	}
	if s.queue == nil {
		return nil, algo.Invalid("there is no buffer to work on")
	}
	c, err := algo.Start(ctx, s.queue, s.after)
	if s.pretend != nil {
		s.pretend(&c.Target)
	}
	return c, err
}
