package compute

import (
	"bytes"
	"context"

	"github.com/clkit/clkit/internal/alloc"
	"github.com/clkit/clkit/internal/stream"
)

const (
	// pieceBytes takes a CPU about a millisecond to copy, which is how late a large transfer may notice that its context has ended.
	pieceBytes = 8 << 20
	// bounceBytes is the most that goes through a copy of the caller's memory.
	bounceBytes = 64 << 10
)

// runInPieces carries out a plain read or write whose turn has come, and whose context can end.
func (t *transfer) runInPieces(ctx context.Context) error {
	rest := t.HostCopy
	cut := func(size int) (piece alloc.HostCopy) {
		piece, size = rest, min(size, len(rest.Host))
		piece.Host, rest.Host, rest.Offset = rest.Host[:size], rest.Host[size:], rest.Offset+size
		return piece
	}
	// On a CPU, the kernels of other queues can hold up a transfer for as long as they run. So the first piece goes where it can be left behind.
	if t.on.Device.UnifiedMemory() && t.on.Device.Busy() {
		if err := t.bounce(ctx, cut(bounceBytes)); err != nil {
			return err
		}
	}
	service := t.on.Device.Borrow()
	defer service.Return()
	for len(rest.Host) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		piece := cut(pieceBytes)
		if err := t.block(service, len(piece.Host), piece.Enqueue); err != nil {
			return err
		}
	}
	return nil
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
