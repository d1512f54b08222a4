package algo

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/errs"
)

// Options is what a caller may choose about any call.
type Options struct {
	Name   string // of the public function, such as "kernels.Map"
	Label  string // the caller's name for its expressions, if any
	After  []*compute.Event
	NoWait bool
	Into   *Buffer // where the result stays, if on the device
	// Brief is set if the work is too short for cancelling to matter.
	Brief bool
}

// A Call is one run of an algorithm: commands in sequence on one queue, and their scratch memory.
type Call struct {
	Target
	ctx     context.Context
	context *compute.Context
	queue   *compute.Queue
	state   *queueState
	space   *workspace
	opts    Options
	err     error

	chained bool             // each command names the one before it, as the queue's order is not enough
	after   []*compute.Event // what the next command waits for
	busy    bool             // there are commands that after does not cover, and nothing has waited for
	scratch []*compute.Buffer[byte]
	texts   []callerText
	faults  faultRecord
}

// Start begins a call on q. Unless it fails, the call must be finished.
func Start(ctx context.Context, q *compute.Queue, opts Options) (*Call, error) {
	state, err := stateOf(ctx, q)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	// Without the queue's order, nothing would put later commands behind this call's.
	opts.NoWait = opts.NoWait && q.InOrder()
	opts.Brief = opts.Brief && len(opts.After) == 0 && state.Stream.Idle()
	w := state.takeWorkspace()
	c := &w.call
	c.Target, c.ctx, c.context, c.queue, c.state, c.space = state.target, ctx, q.Context(), q, state, w
	c.opts, c.after, c.chained = opts, opts.After, len(opts.After) > 0 || !q.InOrder()
	return c, nil
}

// Fail keeps err if it is the call's first error, and reports whether the call has failed.
func (c *Call) Fail(err error) bool {
	if c.err == nil {
		c.err = err
	}
	return c.err != nil
}

// Waits reports whether the call ends with a wait, so that it may as well wait earlier.
func (c *Call) Waits() bool { return !c.opts.NoWait }

// Err returns the call's first error.
func (c *Call) Err() error { return c.err }

// Finish waits for the commands, unless the call has failed or is not to wait, and gives back its memory.
// c is part of that, and must not be used again.
func (c *Call) Finish() error {
	c.finishFaults()
	if !c.opts.NoWait {
		if c.wait(); c.err == nil {
			c.Fail(c.state.Check(c.ctx))
		}
		if c.err == nil {
			c.Fail(c.state.Stream.TakeFault())
		}
	}
	c.trimTables()
	for _, b := range c.scratch {
		c.Fail(b.Close())
	}
	state, w, err := c.state, c.space, c.err
	if errors.Is(err, errs.ErrFrozen) { // the rest is about a kernel that the caller does not know
		err = errs.ErrFrozen
	}
	*c = Call{texts: c.texts[:0]}
	return cmp.Or(err, state.returnWorkspace(w, err != nil))
}

// wait waits for the commands so far.
func (c *Call) wait() {
	switch stream := c.state.Stream; {
	case c.err != nil:
	case !c.busy:
		c.Fail(compute.Wait(c.ctx, c.after...))
	// The driver's own wait needs no event, but cannot be cancelled, and on a CPU it lasts while others keep the queue busy.
	case (c.opts.Brief || c.ctx.Done() == nil) && !c.Device.UnifiedMemory() && !stream.MustPostpone(nil):
		c.Fail(stream.Block(c.opts.Name))
	default:
		if marker, err := c.queue.Marker(); !c.Fail(err) {
			c.Fail(marker.Wait(c.ctx))
		}
	}
	c.after, c.busy = nil, false
}

// follow makes a command that has an event the last in the sequence.
func (c *Call) follow(e *compute.Event, err error) {
	if c.Fail(err) {
		return
	}
	if c.busy = !c.chained; c.chained {
		c.after = []*compute.Event{e}
	}
}

// Invalid formats an error that wraps [compute.ErrInvalid].
func Invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", compute.ErrInvalid, fmt.Sprintf(format, args...))
}
