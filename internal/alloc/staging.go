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

	mu      sync.Mutex
	idle    [][2]HostMemory // a pair for each worker
	working int
}

// StageAlways treats every device as a discrete one, so that tests on a CPU cover these routes.
func (a *Allocator) StageAlways() {
	if a.staging.always = true; a.freeSlots == nil {
		a.pinReadSlots()
	}
}

// StagingWorkers counts the workers that have pinned chunks.
func (a *Allocator) StagingWorkers() int { return len(a.staging.idle) }

func (a *Allocator) gainsFromPinning(d *stream.Device) bool {
	return !d.UnifiedMemory() || a.staging.always
}

// WorthStaging reports whether [Allocator.Stage] is faster than the driver for h, on d.
func (a *Allocator) WorthStaging(d *stream.Device, h HostCopy) bool {
	return len(h.Host) >= StagingThreshold && a.gainsFromPinning(d) && a.Mapping(h.Host) == nil
}

// Stage makes the copy on a service queue of d, and stops between chunks if ctx ends. The caller has retained h's buffer.
func (a *Allocator) Stage(ctx context.Context, d *stream.Device, h HostCopy) error {
	job := &stagedCopy{HostCopy: h, allocator: a, queue: d.Borrow()}
	defer job.queue.Return()
	group, groupCtx := errgroup.WithContext(ctx)
	for _, pair := range a.staging.take(min(runtime.GOMAXPROCS(0), len(h.Host)/(2*StagingChunk))) {
		group.Go(func() error {
			err := job.work(groupCtx, &pair)
			return errors.Join(err, a.staging.giveBack(pair))
		})
	}
	return group.Wait()
}

// take returns the chunks of up to so many workers. A transfer that starts beside another waits for none, and makes do with a few.
func (s *staging) take(workers int) (pairs [][2]HostMemory) {
	const few = 3
	s.mu.Lock()
	defer s.mu.Unlock()
	pairs = make([][2]HostMemory, max(min(workers, max(stagingWorkers-s.working, few)), 1))
	kept := max(len(s.idle)-len(pairs), 0)
	copy(pairs, s.idle[kept:])
	s.idle, s.working = s.idle[:kept], s.working+len(pairs)
	return pairs
}

func (s *staging) giveBack(pair [2]HostMemory) error {
	s.mu.Lock()
	keep := len(s.idle) < 2*stagingWorkers
	if s.working--; keep {
		s.idle = append(s.idle, pair)
	}
	s.mu.Unlock()
	if keep {
		return nil
	}
	return errors.Join(pair[0].Free(), pair[1].Free())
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
