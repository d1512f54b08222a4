// Package alloc makes and frees a context's memory: buffers and images on the
// device, with a pool for reuse, and the driver's memory on the host.
//
// It also moves bytes through pinned host memory, where that is faster than the
// driver's own copy: large transfers ([Allocator.Stage]) and small reads
// ([Allocator.ReadSmall]).
//
// Memory is freed when it is closed and no command retains it. Since only a look
// at the queues shows that a command has ended, the allocator looks before it
// concludes that memory is short.
//
// # Locks
//
// The pool, the staging chunks and the table of mappings call nothing while they
// are locked. The lock of the watch list is held while buffers close, and that
// of a buffer's sub-buffers while it waits for commands.
package alloc

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/stream"
)

// An Allocator has the memory of one context. Callers retain the context while they allocate.
type Allocator struct {
	// Capacity is the smallest device's memory. Idle memory is freed before buffers exceed it.
	Capacity int64

	streams  *stream.Set
	pool     pool
	mappings mappingTable
	staging  staging
	dropped  watchList

	slots     HostMemory  // for small reads
	freeSlots chan []byte // nil if no device gains from slots, or the driver refused the memory
}

// New returns the allocator for the devices of streams, and becomes its Reclaim.
// The pool keeps poolLimit idle bytes, or a quarter of Capacity if that is negative.
func New(streams *stream.Set, poolLimit int64) *Allocator {
	a := &Allocator{Capacity: math.MaxInt64, streams: streams, pool: pool{limit: poolLimit, maxBlock: math.MaxInt64}}
	streams.Reclaim = a.Reclaim
	for _, d := range streams.Devices {
		a.Capacity, a.pool.maxBlock = min(a.Capacity, d.Limits.GlobalMemory), min(a.pool.maxBlock, d.Limits.MaxBuffer)
	}
	if poolLimit < 0 {
		a.pool.limit = a.Capacity / 4
	}
	if slices.ContainsFunc(streams.Devices, a.gainsFromPinning) {
		a.pinReadSlots()
	}
	return a
}

// Close frees what the allocator keeps for reuse. Call it when nothing retains
// the context. The zero Allocator keeps nothing.
func (a *Allocator) Close() (err error) {
	for _, pair := range a.staging.idle {
		err = errors.Join(err, pair[0].Free(), pair[1].Free())
	}
	return errors.Join(err, a.slots.Free(), a.pool.trim(0))
}

// CheckSize refuses n elements that some device cannot hold in one piece.
func (a *Allocator) CheckSize(n, elementSize int) error {
	if n < 0 {
		return errs.Invalid("the length is %d", n)
	}
	for _, d := range a.streams.Devices {
		if limit := d.Limits.MaxBuffer; int64(n) > limit/int64(elementSize) {
			return fmt.Errorf("%w: %d elements of %d bytes are more than the %d bytes that %v allocates at once",
				errs.ErrOutOfMemory, n, elementSize, limit, d)
		}
	}
	return nil
}

// Reclaim gives the device all the memory that is no longer needed, and reports whether there was any.
func (a *Allocator) Reclaim() bool {
	before := a.pool.allocated.Load()
	a.collect(true)
	a.streams.Poll()
	a.streams.Context.Owner().Report(a.pool.trim(0))
	return a.pool.allocated.Load() < before
}

// Usage returns the bytes of the buffers that are open or retained, and the bytes that the pool keeps.
func (a *Allocator) Usage() (buffers, idle int64) {
	a.streams.Poll()
	a.pool.mu.Lock()
	defer a.pool.mu.Unlock()
	return a.pool.allocated.Load() - a.pool.idleBytes, a.pool.idleBytes
}

// runOn submits a command to a service queue of d and waits for it.
func runOn(d *stream.Device, name string, category stream.Category, enqueue stream.Enqueue) error {
	service := d.Borrow()
	defer service.Return()
	e, err := service.NewCommand(name, category, 0, stream.WithEvent).SubmitNow(nil, enqueue)
	if err != nil {
		return err
	}
	return errs.Shortage(e.Block())
}
