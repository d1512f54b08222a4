// Package algo is what the algorithms of package kernels share. Each folder below
// it is a family of algorithms, with its plan in Go beside its OpenCL C. The folder
// block holds the warp and work-group code that several of them include.
//
// A family enqueues launches on a [Call]. It shapes them for the call's [Target],
// and names their code as a [Program], which is built on first use. A [Template]
// is a program with generated code before it, such as a caller's expression.
package algo

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/clkit/clkit/compute"
)

// A Call is one run of an algorithm: commands in sequence on one queue, and their scratch memory.
type Call struct {
	Target
	ctx     context.Context
	context *compute.Context
	queue   *compute.Queue

	after   []*compute.Event // what the next command waits for
	busy    bool             // there are commands that nothing has waited for
	scratch []io.Closer
	texts   []typedText
}

// Start begins a call on q, whose first command waits for the events.
func Start(ctx context.Context, q *compute.Queue, after []*compute.Event) (*Call, error) {
	t, err := compute.Once(ctx, q.Context(), TargetKey(q.Device().Handle()), func() (Target, error) { return TargetOf(q.Device()), nil })
	return &Call{Target: t, ctx: ctx, context: q.Context(), queue: q, after: after}, errors.Join(err, ctx.Err())
}

// TargetKey is the key of a device's target in [compute.Once].
type TargetKey uintptr

// Finish waits for the commands, unless err says that the call has failed, and frees the scratch memory.
func (c *Call) Finish(err error) error {
	if err == nil && c.busy && c.queue.InOrder() {
		err = c.Follow(c.queue.Marker(c.after...))
	}
	if err == nil {
		err = compute.Wait(c.ctx, c.after...)
	}
	for _, buffer := range c.scratch {
		err = errors.Join(err, buffer.Close())
	}
	return err
}

// Follow makes a command that has an event the last in the sequence.
func (c *Call) Follow(e *compute.Event, err error) error {
	c.after, c.busy = []*compute.Event{e}, false
	return err
}

// Launch enqueues one of p's kernels as the next command.
func (c *Call) Launch(p Program, name string, grid compute.Range, args ...any) error {
	k, err := c.Kernel(p, name)
	if err != nil {
		return err
	}
	if len(c.after) > 0 || !c.queue.InOrder() {
		err := c.Follow(c.queue.Launch(k, grid.After(c.after...), args...))
		if c.queue.InOrder() {
			c.after, c.busy = nil, true
		}
		return err
	}
	c.busy = true
	return c.queue.Enqueue(k, grid, args...)
}

// Next places a transfer in the sequence. Pass the event of one that does not wait to follow.
func (c *Call) Next() []compute.TransferOption {
	return []compute.TransferOption{compute.On(c.queue), compute.After(c.after...)}
}

// Scratch returns n uninitialised elements that last until the call's commands have ended.
func Scratch[T any](c *Call, n int) (*compute.Buffer[T], error) {
	b, err := compute.NewBuffer[T](c.context, n, compute.Pooled(), compute.Uninitialized())
	if err == nil {
		c.scratch = append(c.scratch, b)
	}
	return b, err
}

// Download waits for the commands so far and returns b's elements.
func Download[T any](c *Call, b *compute.Buffer[T]) ([]T, error) {
	opts := c.Next()
	c.after, c.busy = nil, false
	if !c.Device.UnifiedMemory() {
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

// DownloadPart is download for up to n elements from start.
func DownloadPart[T any](c *Call, b *compute.Buffer[T], start, n int) ([]T, error) {
	part, err := b.Slice(start, min(start+n, b.Len()))
	if err != nil {
		return nil, err
	}
	return Download(c, part)
}

// FilledScratch is scratch whose elements the next command finds set to value.
func FilledScratch[T any](c *Call, n int, value T) (*compute.Buffer[T], error) {
	b, err := Scratch[T](c, n)
	if err != nil {
		return nil, err
	}
	return b, c.Follow(b.StartFill(value, c.Next()...))
}

// Invalid formats an error that wraps [compute.ErrInvalid].
func Invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", compute.ErrInvalid, fmt.Sprintf(format, args...))
}

// Flag is a bool for a kernel, which takes it as an int.
func Flag(set bool) int32 {
	if set {
		return 1
	}
	return 0
}
