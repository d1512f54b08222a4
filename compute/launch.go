package compute

import (
	"context"
	"fmt"
	"runtime"
	"strings"

	"github.com/clkit/clkit/internal/bridge"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/stream"
)

// Run launches the kernel on the context's first queue, or that of [Range.On], and waits for it.
func (k *Kernel) Run(ctx context.Context, grid Range, args ...any) error {
	if k == nil || k.life == nil {
		return errs.Closed("kernel")
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	q, err := grid.queueIn(k.program.context)
	if err != nil {
		return err
	}
	// clFinish is the cheapest wait, but on a CPU it can last while other goroutines keep the queue busy.
	mode := stream.WithEvent
	if ctx.Done() == nil && !q.Device().UnifiedMemory() {
		mode = stream.NoEvent
	}
	e, err := q.launch(k, &grid, args, mode)
	if err != nil {
		return err
	} else if e == nil {
		return q.afterWait(ctx, q.queue.Block(k.name))
	}
	return q.afterWait(ctx, e.Wait(ctx))
}

// Launch starts a kernel and does not wait. Values are copied before it
// returns, and buffers stay valid until the kernel ends, even if they are closed.
func (q *Queue) Launch(k *Kernel, grid Range, args ...any) (*Event, error) {
	return publicEvent(q.launch(k, &grid, args, stream.WithEvent))
}

// Enqueue is [Queue.Launch] without an event, which on a GPU is about a third
// cheaper. It suits all but the last of a series. The driver may hold the kernel
// back until another kind of command, or [Queue.Finish], follows it.
func (q *Queue) Enqueue(k *Kernel, grid Range, args ...any) error {
	_, err := q.launch(k, &grid, args, stream.NoEvent)
	return err
}

// launch checks a launch, sets the kernel's arguments and submits it. With NoEvent it may return no event.
func (q *Queue) launch(k *Kernel, grid *Range, args []any, mode stream.Mode) (*stream.Event, error) {
	if q == nil || q.queue == nil {
		return nil, errs.Closed("queue")
	}
	if k == nil || k.life == nil {
		return nil, errs.Closed("kernel")
	}
	if grid.hasQueue && grid.queue != q {
		return nil, errs.Invalid("kernel %s: the grid's On names another queue than the one that launches it", k.name)
	}
	// The collector must not close any of these before the command has retained it.
	defer runtime.KeepAlive([...]any{q, k, args})
	if len(grid.after) > 0 {
		mode = stream.WithEvent // which reports a failure of those events
	}
	name := k.name
	if last := len(args) - 1; last >= 0 {
		if origin, ok := args[last].(bridge.Origin); ok {
			name, args = string(origin)+" "+name, args[:last]
		}
	}
	c := q.queue.NewCommand(name, stream.Kernel, 0, mode)
	instance, work, err := k.prepare(c, grid, len(args))
	if err != nil {
		c.Discard()
		return nil, fmt.Errorf("kernel %s: %w", k.name, err)
	}
	instance.mu.Lock()
	defer instance.mu.Unlock()
	switch err := instance.bind(c, args); {
	case err != nil:
		c.Discard()
		return nil, err
	case !work:
		return c.Skip(grid.after)
	}
	if q.context.core.tally.launches.Add(1); q.queue.MustPostpone(grid.after) {
		return instance.postpone(c, *grid)
	}
	return c.SubmitNow(grid.after, func(cmd *cl.Command) error { return instance.enqueue(cmd, grid) })
}

// enqueue launches the kernel with the arguments that are set.
func (k *kernelInstance) enqueue(cmd *cl.Command, grid *Range) error {
	err := cmd.Launch(k.handle, grid.global.dims, grid.offset.sizes, grid.global.sizes, grid.local.sizes)
	if err != nil && grid.local.dims > 0 && cl.HasCode(err, cl.InvalidWorkGroupSize, cl.OutOfResources) {
		return grid.explainRefusal(k, err)
	}
	if err == nil && !k.program.Launched.Load() {
		k.program.Launched.Store(true)
	}
	return err
}

// postpone launches the kernel later, with the arguments that are set now.
func (k *kernelInstance) postpone(c *stream.Command, grid Range) (*stream.Event, error) {
	saved := k.saveArguments()
	return c.Postpone(grid.after, &k.mu, func(cmd *cl.Command) error {
		if err := k.restoreArguments(saved); err != nil {
			return err
		}
		return k.enqueue(cmd, &grid)
	})
}

// prepare retains the kernel for c and checks all but the arguments' types. It reports whether the grid has any work.
func (k *Kernel) prepare(c *stream.Command, grid *Range, arguments int) (instance *kernelInstance, work bool, err error) {
	if err := c.Retain(k.life); err != nil {
		return nil, false, err
	}
	if instance, err = k.on(c.Device()); err != nil {
		return nil, false, err
	}
	if arguments != len(instance.slots) {
		var params []string
		for _, p := range k.Params() {
			params = append(params, strings.TrimSpace(p.Type+" "+p.Name))
		}
		return nil, false, errs.Invalid("want %d arguments (%s), got %d", len(params), strings.Join(params, ", "), arguments)
	}
	work, err = grid.fit(instance)
	return instance, work, err
}
