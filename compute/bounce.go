package compute

import (
	"context"
	"slices"

	"github.com/clkit/clkit/internal/cl"
)

// A small read behind other commands, such as that of a sum, goes to a slot of
// pinned memory on its own queue. That spares a discrete device the round trip
// of first waiting for the queue, and a cancelled read lands harmlessly in the slot.
const (
	bounceSize  = 1 << 10
	bounceSlots = 64
)

type bouncer struct {
	pinned *pinned // nil if no device gains from it, or there is none to be had
	free   chan []byte
}

func (b *bouncer) setUp(c *core) {
	if b.pinned != nil || !slices.ContainsFunc(c.devices, c.gainsFromPinning) {
		return
	}
	if b.pinned, _ = c.newPinned(bounceSize * bounceSlots); b.pinned != nil {
		b.free = make(chan []byte, bounceSlots)
		for slot := range slices.Chunk(b.pinned.bytes, bounceSize) {
			b.free <- slot
		}
	}
}

// take returns a free slot, or nil.
func (b *bouncer) take() []byte {
	select {
	case slot := <-b.free:
		return slot
	default:
		return nil
	}
}

func (b *bouncer) release() error {
	if b.pinned == nil {
		return nil
	}
	return b.pinned.release()
}

// bounce runs the read of v, or reports that it has not.
func (t *transfer) bounce(ctx context.Context, v *view) (bool, error) {
	co := t.on.core
	if err := co.Retain(); err != nil { // keeps the slots mapped
		return true, err
	}
	defer co.Release()
	e, err := t.prepare(t.on, true)
	if err != nil {
		return true, err
	}
	slot := co.bouncer.take()
	if slot == nil {
		e.abandon()
		return false, nil
	}
	// The slot is free again once both the command and this call are done with it.
	lifetime := co.owner.Open("read slot", 0, func() error {
		co.bouncer.free <- slot
		return nil
	})
	lifetime.RetainAgain()
	defer func() { co.owner.Report(lifetime.Close()) }()
	e.held, e.blocking = append(e.held, lifetime), false
	landing := slot[:len(t.host)]
	if _, err = e.submitInTurn(t.after, func(cmd *cl.Command) error { return cmd.Read(v.memory.handle, v.offset, landing) }); err == nil {
		err = e.Wait(ctx)
	}
	if err == nil {
		copy(t.host, landing)
	}
	return true, err
}
