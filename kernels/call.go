package kernels

import (
	"context"
	"fmt"
	"sync"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
)

// A call is one run of a function of this package.
type call struct {
	*algo.Call
	choices
}

// run checks that the buffers are open and of one context, has algorithm
// check the rest and enqueue its commands, and waits for them unless told not to.
func run(ctx context.Context, name string, opts []Option, buffers []compute.AnyBuffer, algorithm func(*call)) error {
	return runWith(ctx, name, opts, buffers, 0, algorithm)
}

// runOrdered is run for a function that takes [Ascending] and [Descending].
func runOrdered(ctx context.Context, name string, opts []Option, buffers []compute.AnyBuffer, algorithm func(*call)) error {
	return runWith(ctx, name, opts, buffers, takesOrder, algorithm)
}

// runFor is run for a function that returns one value, or stores it where [Into] says.
func runFor[R any](ctx context.Context, name string, opts []Option, buffers []compute.AnyBuffer, algorithm func(*call) R) (result R, err error) {
	err = runWith(ctx, name, opts, buffers, takesInto, func(c *call) { result = algorithm(c) })
	return result, err
}

// takes says which of the options that few functions take a function does.
type takes int

const (
	takesInto takes = 1 << iota
	takesOrder
	takesTF32
	takesEdge
)

func runWith(ctx context.Context, name string, opts []Option, buffers []compute.AnyBuffer, takes takes, algorithm func(*call)) error {
	c, err := newCall(ctx, name, opts, buffers, takes)
	if err == nil {
		algorithm(c)
		err = c.Finish()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// on lists a call's buffers.
func on(buffers ...compute.AnyBuffer) []compute.AnyBuffer { return buffers }

// briefElements is how many a GPU gets through in a few milliseconds at most.
const briefElements = 1 << 24

func newCall(ctx context.Context, name string, opts []Option, buffers []compute.AnyBuffer, takes takes) (*call, error) {
	s := settingsPool.Get().(*settings)
	defer s.recycle()
	s.Name, s.Brief = name, true
	for _, opt := range opts {
		opt(s)
	}
	if err := s.check(takes); err != nil {
		return nil, err
	}
	for _, b := range buffers {
		if err := s.admit(b); err != nil {
			return nil, err
		}
		s.Brief = s.Brief && b.Len() <= briefElements
	}
	if len(buffers) == 0 {
		return nil, algo.Invalid("there is no buffer to work on")
	}
	if s.hasInto {
		if err := s.admitInto(buffers); err != nil {
			return nil, err
		}
	}
	c, err := algo.Start(ctx, s.queue, s.Options)
	if err == nil && s.pretend != nil {
		s.pretend(&c.Target)
	}
	return &call{c, s.choices}, err
}

// settingsPool spares a small call an allocation, since an option's pointer escapes.
var settingsPool = sync.Pool{New: func() any { return new(settings) }}

func (s *settings) recycle() {
	*s = settings{}
	settingsPool.Put(s)
}

func (s *settings) check(takes takes) error {
	switch {
	case s.chosen && s.queue == nil:
		return algo.Invalid("the queue is nil")
	case s.hasInto && takes&takesInto == 0:
		return algo.Invalid("Into does not apply, as the call returns no single value; use NoWait")
	case s.NoWait && !s.hasInto && takes&takesInto != 0:
		return algo.Invalid("the call cannot return its result without waiting; use Into in place of NoWait")
	case s.order != usualOrder && takes&takesOrder == 0:
		return algo.Invalid("Ascending and Descending do not apply")
	case s.tf32 && takes&takesTF32 == 0:
		return algo.Invalid("TF32 does not apply")
	case s.hasEdge && takes&takesEdge == 0:
		return algo.Invalid("Pad and PadWith do not apply")
	case len(s.Label) > maxName:
		return algo.Invalid("the name has %d bytes, and the limit is %d", len(s.Label), maxName)
	}
	return nil
}

// admit checks that b is open and of the queue's context. The first buffer chooses the queue, if need be.
func (s *settings) admit(b compute.AnyBuffer) error {
	var c *compute.Context
	if b != nil {
		c = b.Context()
	}
	switch {
	case c == nil:
		return fmt.Errorf("a buffer is nil or %w", compute.ErrClosed)
	case s.queue == nil:
		s.queue = c.Queue()
	case c != s.queue.Context():
		return algo.Invalid("the buffers and the queue must belong to one context")
	}
	return nil
}

func (s *settings) admitInto(others []compute.AnyBuffer) error {
	if err := s.admit(s.into); err != nil {
		return err
	}
	into := algo.BufferOf(s.into)
	if s.Into = &into; into.Len != 1 || into.Type.Size == 0 {
		return algo.Invalid("Into needs a buffer of one number, and got a %T of %d; use Slice", s.into, into.Len)
	}
	for _, b := range others {
		if into.Overlaps(algo.BufferOf(b)) {
			return algo.Invalid("the buffer of Into overlaps another of the call's")
		}
	}
	return nil
}

// sameLength refuses two buffers whose lengths differ.
func (c *call) sameLength(name string, b algo.Buffer, otherName string, other algo.Buffer) {
	if b.Len != other.Len {
		c.Fail(algo.Invalid("the lengths differ: %s has %d elements, and %s %d", name, b.Len, otherName, other.Len))
	}
}
