package alloc

import (
	"context"
	"slices"

	"github.com/clkit/clkit/internal/life"
	"github.com/clkit/clkit/internal/stream"
)

const (
	slotSize  = 1 << 10 // enough for a sum, a count or a few of them
	slotCount = 64
)

// pinReadSlots makes the pinned memory that small reads land in.
func (a *Allocator) pinReadSlots() {
	if a.slots, _ = a.NewPinned(slotSize * slotCount); a.slots.Bytes != nil { // reads also work without it
		a.freeSlots = make(chan []byte, slotCount)
		for slot := range slices.Chunk(a.slots.Bytes, slotSize) {
			a.freeSlots <- slot
		}
	}
}

// IsSmallRead reports whether h, on d, suits [Allocator.ReadSmall].
func (a *Allocator) IsSmallRead(d *stream.Device, h HostCopy) bool {
	return h.Direction == ToHost && len(h.Host) <= slotSize && a.gainsFromPinning(d)
}

// ReadSmall submits c, which has retained h's buffer, as a read into a slot of
// pinned memory, and then copies that to the host. The read can follow a kernel
// at once, since it does no harm if it lands after ctx has ended.
//
// If no slot is free, ReadSmall discards c and reports false.
func (a *Allocator) ReadSmall(ctx context.Context, c *stream.Command, after []*stream.Event, h HostCopy) (bool, error) {
	slot, lifetime := a.takeSlot(c)
	if slot == nil {
		c.Discard()
		return false, nil
	}
	a.streams.Context.RetainAgain() // keeps the slots mapped
	defer a.streams.Context.Release()
	defer func() { lifetime.Owner().Report(lifetime.Close()) }()

	landing := h.through(slot, 0, len(h.Host))
	e, err := c.Submit(after, landing.Enqueue)
	if err == nil {
		err = e.Wait(ctx)
	}
	if err == nil {
		copy(h.Host, landing.Host)
	}
	return true, err
}

// LendSlot returns pinned memory for a small read that lasts until c ends, or nil if there is none.
func (a *Allocator) LendSlot(c *stream.Command) []byte {
	slot, lifetime := a.takeSlot(c)
	if slot != nil {
		lifetime.Owner().Report(lifetime.Close())
	}
	return slot
}

// takeSlot returns a slot, or nil. It is free again once c has ended and the lifetime is closed.
func (a *Allocator) takeSlot(c *stream.Command) (slot []byte, lifetime *life.Resource) {
	select {
	case slot = <-a.freeSlots:
	default:
		return nil, nil
	}
	lifetime = a.streams.Context.Owner().Open("read slot", 0, func() error {
		a.freeSlots <- slot
		return nil
	})
	lifetime.RetainAgain()
	c.TakeOver(lifetime)
	return slot, lifetime
}
