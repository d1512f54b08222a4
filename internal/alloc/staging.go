package alloc

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/clkit/clkit/internal/stream"
)

// A discrete GPU moves ordinary memory several times slower than pinned memory,
// because its driver copies it through a pinned buffer on one thread. Staging
// does that copy on several, while the device moves the chunks that are ready.
const (
	// StagingChunk is large enough to hide the cost of a command.
	StagingChunk = 2 << 20
	// StagingThreshold is where several chunks start to repay the set-up.
	StagingThreshold = 16 << 20
	// stagingWorkers is about what fills PCIe 5 from memory copies.
	stagingWorkers = 12
)

// staging keeps a context's pinned chunks between transfers.
type staging struct {
	always bool

	mu     sync.Mutex      // one transfer at a time fills the bus, and bounds the pinned memory
	chunks [][2]HostMemory // a pair for each worker
}

// StageAlways treats every device as a discrete one, so that tests on a CPU cover these routes.
func (a *Allocator) StageAlways() {
	if a.staging.always = true; a.freeSlots == nil {
		a.pinReadSlots()
	}
}

// StagingWorkers counts the workers that have pinned chunks.
func (a *Allocator) StagingWorkers() int { return len(a.staging.chunks) }

func (a *Allocator) gainsFromPinning(d *stream.Device) bool {
	return !d.UnifiedMemory() || a.staging.always
}

// WorthStaging reports whether [Allocator.Stage] is faster than the driver for h, on d.
func (a *Allocator) WorthStaging(d *stream.Device, h HostCopy) bool {
	return len(h.Host) >= StagingThreshold && a.gainsFromPinning(d) && a.Mapping(h.Host) == nil
}

// Stage makes the copy on d's service queue, and stops between chunks if ctx ends. The caller has retained h's buffer.
func (a *Allocator) Stage(ctx context.Context, d *stream.Device, h HostCopy) error {
	s := &a.staging
	s.mu.Lock()
	defer s.mu.Unlock()
	workers := min(stagingWorkers, runtime.GOMAXPROCS(0), max(len(h.Host)/(2*StagingChunk), 1))
	for len(s.chunks) < workers {
		s.chunks = append(s.chunks, [2]HostMemory{})
	}
	job := &stagedCopy{HostCopy: h, allocator: a, queue: d.Service}
	group, groupCtx := errgroup.WithContext(ctx)
	for i := range workers {
		group.Go(func() error { return job.work(groupCtx, &s.chunks[i]) })
	}
	return group.Wait()
}

type stagedCopy struct {
	HostCopy
	allocator *Allocator
	queue     *stream.Queue
	next      atomic.Int64 // the first byte that no worker has taken
}

// inFlight is a chunk that the device is moving.
type inFlight struct {
	event        *stream.Event
	pinned, host []byte
}

// work copies one of its two chunks while the device moves the other.
func (s *stagedCopy) work(ctx context.Context, chunks *[2]HostMemory) (err error) {
	var flights [2]inFlight
	defer func() { err = errors.Join(err, s.await(&flights[0]), s.await(&flights[1])) }()
	for turn := 0; ; turn ^= 1 {
		f := &flights[turn]
		if err := s.await(f); err != nil {
			return err
		}
		start := int(s.next.Add(StagingChunk)) - StagingChunk
		if start >= len(s.Host) {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if chunks[turn].Bytes == nil {
			if chunks[turn], err = s.allocator.NewPinned(StagingChunk); err != nil {
				return err
			}
		}
		f.host = s.Host[start:min(start+StagingChunk, len(s.Host))]
		piece := s.through(chunks[turn].Bytes, start, len(f.host))
		if f.pinned = piece.Host; s.Direction == ToDevice {
			copy(f.pinned, f.host)
		}
		c := s.queue.NewCommand(string(s.Direction), stream.Transfer, len(f.host), stream.WithEvent)
		if f.event, err = c.SubmitNow(nil, piece.Enqueue); err != nil {
			return err
		}
	}
}

// await waits for a chunk and, in a read, copies it to the host memory.
func (s *stagedCopy) await(f *inFlight) error {
	if f.event == nil {
		return nil
	}
	err := f.event.Block()
	if f.event = nil; err == nil && s.Direction == ToHost {
		copy(f.host, f.pinned)
	}
	return err
}
