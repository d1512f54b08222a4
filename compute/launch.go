package compute

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
)

// Run launches the kernel on the context's first queue and waits for it.
func (k *Kernel) Run(ctx context.Context, grid Range, args ...any) error {
	if k == nil || k.life == nil {
		return errs.Closed("kernel")
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	q := k.program.context.Queue()
	// clFinish is the cheapest wait, but on a CPU it can last while other goroutines keep the queue busy.
	finish := ctx.Done() == nil && !q.queue.device.UnifiedMemory()
	e, err := q.launch(k, &grid, args, finish)
	switch {
	case err != nil:
		return err
	case e == nil:
		return q.queue.finishSilent(k.name)
	}
	return e.Wait(ctx)
}

// Launch starts a kernel and does not wait. Values are copied before it
// returns, and buffers stay valid until the kernel ends, even if they are closed.
func (q *Queue) Launch(k *Kernel, grid Range, args ...any) (*Event, error) {
	return q.launch(k, &grid, args, false)
}

// Enqueue is [Queue.Launch] without an event, which on a GPU is about a third
// cheaper. It suits all but the last of a series. The driver may hold the kernel
// back until another kind of command, or [Queue.Finish], follows it.
func (q *Queue) Enqueue(k *Kernel, grid Range, args ...any) error {
	_, err := q.launch(k, &grid, args, true)
	return err
}

// maxSilent bounds how long closed buffers stay held by commands that nobody waits for.
const maxSilent = 256

// silentEvents reuses the records of launches without an event, which nothing refers to afterwards.
var silentEvents = sync.Pool{New: func() any { return new(Event) }}

// launch returns no event if silent is set and the queue can do without one.
func (q *Queue) launch(k *Kernel, grid *Range, args []any, silent bool) (*Event, error) {
	if q == nil || q.queue == nil {
		return nil, errs.Closed("queue")
	}
	if k == nil || k.life == nil {
		return nil, errs.Closed("kernel")
	}
	var e *Event
	if own := q.queue; silent && own.inOrder() && own.core.profiler == nil && len(grid.after) == 0 && own.events.silentCount() < maxSilent {
		e = own.initEvent(silentEvents.Get().(*Event), k.name, categoryKernel)
		e.silent = true
	} else {
		e = own.newEvent(k.name, categoryKernel)
	}
	err := k.launch(e, grid, args)
	runtime.KeepAlive(q)
	runtime.KeepAlive(k)
	runtime.KeepAlive(args)
	switch {
	case err != nil:
		return nil, err
	case e.silent:
		*e = Event{}
		silentEvents.Put(e)
		return nil, nil
	}
	return e, nil
}

func (k *Kernel) launch(e *Event, grid *Range, args []any) error {
	instance, work, err := k.prepare(e, grid, len(args))
	if err != nil {
		e.abandon()
		return fmt.Errorf("kernel %s: %w", k.name, err)
	}
	instance.mu.Lock()
	defer instance.mu.Unlock()
	if err := instance.bind(e, args); err != nil {
		e.abandon()
		return err
	}
	switch {
	case !work:
		e.category, e.silent = categoryNone, false
		_, err = e.submitInTurn(grid.after, (*cl.Command).Marker)
	case e.queue.mustPostpone(grid.after):
		err = instance.postpone(e, *grid)
	default:
		_, err = e.submit(grid.after, func(cmd *cl.Command) error { return instance.enqueue(cmd, grid) })
	}
	return err
}

// enqueue launches the kernel with the arguments that are set.
func (k *kernelInstance) enqueue(cmd *cl.Command, grid *Range) error {
	err := cmd.Launch(k.handle, grid.global.dims, grid.offset.sizes, grid.global.sizes, grid.local.sizes)
	if err != nil && grid.local.dims > 0 && cl.HasCode(err, cl.InvalidWorkGroupSize, cl.OutOfResources) {
		return grid.explainRefusal(k, err)
	}
	if err == nil && !k.build.launched.Load() {
		k.build.launched.Store(true)
	}
	return err
}

// postpone launches the kernel later, with the arguments that are set now.
func (k *kernelInstance) postpone(e *Event, grid Range) error {
	saved := k.saveArguments()
	_, err := e.postpone(grid.after, false, func(after []*Event) error {
		k.mu.Lock()
		defer k.mu.Unlock()
		if err := k.restoreArguments(saved); err != nil {
			return err
		}
		return e.send(after, func(cmd *cl.Command) error { return k.enqueue(cmd, &grid) })
	})
	return err
}

func (k *Kernel) prepare(e *Event, grid *Range, arguments int) (instance *kernelInstance, work bool, err error) {
	if err := e.hold(k.life); err != nil {
		return nil, false, err
	}
	if instance, err = k.on(e.queue.device); err != nil {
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

// finishSilent waits for the queue's commands without making an event.
func (q *queue) finishSilent(name string) error {
	if q.Retain() != nil {
		q.waitForAll() // the context is closing
		return nil
	}
	defer q.Release()
	mark := q.events.mark()
	if err := q.handle.Finish(); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	cl.FlushOutput()
	q.events.endSilent(mark)
	q.events.tidy(true)
	return nil
}
