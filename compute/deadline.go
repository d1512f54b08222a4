package compute

import (
	"bytes"
	"context"
	"time"

	"github.com/clkit/clkit/internal/alloc"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/stream"
)

const (
	// pieceBytes takes a CPU about a millisecond to copy, which is how far a large transfer may pass its deadline.
	pieceBytes = 8 << 20
	// longPieceBytes is for when no deadline is within longPieceTime. Short pieces go through the processor's cache, which costs a third more.
	longPieceBytes = 256 << 20
	longPieceTime  = 500 * time.Millisecond
	// bounceBytes is the most that goes through a copy of the caller's memory.
	bounceBytes = 64 << 10
)

// runInPieces carries out a plain read or write whose turn has come.
func (t *transfer) runInPieces(ctx context.Context) error {
	rest := t.HostCopy
	// On a CPU, the kernels of other queues can hold up a transfer for as long as they run. So the first piece goes where it can be left behind.
	if t.on.Device.UnifiedMemory() && t.on.Device.Busy() {
		if err := t.bounce(ctx, rest.Cut(bounceBytes)); err != nil {
			return err
		}
	}
	service := t.on.Device.Borrow()
	defer service.Return()
	for len(rest.Host) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		size := longPieceBytes
		if deadline, has := ctx.Deadline(); has && time.Until(deadline) < longPieceTime || t.on.Device.SplitsCopies() {
			size = pieceBytes
		}
		piece := rest.Cut(size)
		if err := t.block(service, len(piece.Host), piece.Enqueue); err != nil {
			return err
		}
	}
	return nil
}

// inSteps makes one command of the pieces of a copy that does not block.
func inSteps(h alloc.HostCopy) stream.Enqueue {
	return func(cmd *cl.Command) error {
		rest := h
		return cmd.InSteps(func() (bool, error) {
			err := rest.Cut(pieceBytes).Enqueue(cmd)
			return len(rest.Host) > 0, err
		})
	}
}

// bounce makes a copy through memory of its own, so that it need not wait for the end.
func (t *transfer) bounce(ctx context.Context, h alloc.HostCopy) error {
	q := t.on // whose later commands must follow a write that lands late
	if t.service {
		q = q.Device.Borrow()
	}
	own := h
	c, err := t.newCommand(q, stream.WithEvent, len(h.Host))
	var e *stream.Event
	if err == nil {
		own.Host = bytes.Clone(h.Host)
		c.Pin(own.Host)
		e, err = c.Submit(nil, own.Enqueue)
	}
	if err == nil {
		err = e.Wait(ctx)
	}
	if err == nil && h.Direction == alloc.ToHost {
		copy(h.Host, own.Host)
	}
	if t.service && err != nil {
		go func() {
			defer q.Return()
			<-e.Done()
		}()
	} else if t.service {
		q.Return()
	}
	return err
}
