package compute

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/clkit/clkit/internal/cl"
)

// A discrete GPU moves ordinary memory several times slower than pinned memory,
// because its driver copies it through a pinned buffer on one thread. Staging
// does that copy on several, while the device moves the chunks that are ready.
const (
	// stagingChunk is large enough to hide the cost of a command.
	stagingChunk = 2 << 20
	// stagingThreshold is where several chunks start to repay the set-up.
	stagingThreshold = 16 << 20
	// stagingWorkers is about what fills PCIe 5 from memory copies.
	stagingWorkers = 12
)

// staging keeps a context's pinned chunks between transfers.
type staging struct {
	always bool // for tests on devices that gain nothing

	mu     sync.Mutex // one transfer at a time fills the bus, and bounds the pinned memory
	chunks [][2]*pinned
}

func (c *core) gainsFromPinning(d *device) bool { return !d.UnifiedMemory() || c.staging.always }

func (c *core) worthStaging(d *device, host []byte) bool {
	return len(host) >= stagingThreshold && c.gainsFromPinning(d) && c.mappings.containing(host) == nil
}

func (s *staging) release() (err error) {
	for _, pair := range s.chunks {
		for _, chunk := range pair {
			if chunk != nil {
				err = errors.Join(err, chunk.release())
			}
		}
	}
	return err
}

// stage moves host to or from a buffer that the caller holds. It stops between chunks if ctx ends.
func (c *core) stage(ctx context.Context, d *device, dir direction, handle cl.Mem, offset int, host []byte) error {
	s := &c.staging
	s.mu.Lock()
	defer s.mu.Unlock()
	workers := min(stagingWorkers, runtime.GOMAXPROCS(0), max(len(host)/(2*stagingChunk), 1))
	for len(s.chunks) < workers {
		s.chunks = append(s.chunks, [2]*pinned{})
	}
	job := &stagedTransfer{queue: d.service, direction: dir, handle: handle, offset: offset, host: host}
	group, groupCtx := errgroup.WithContext(ctx)
	for i := range workers {
		group.Go(func() error { return job.work(groupCtx, &s.chunks[i]) })
	}
	return group.Wait()
}

type stagedTransfer struct {
	queue     *queue
	direction direction
	handle    cl.Mem
	offset    int
	host      []byte
	next      atomic.Int64 // the first byte that no worker has taken
}

// inFlight is a chunk that the device is moving.
type inFlight struct {
	event        *Event
	pinned, host []byte
}

// work copies one of its two chunks while the device moves the other.
func (t *stagedTransfer) work(ctx context.Context, chunks *[2]*pinned) (err error) {
	var flights [2]inFlight
	defer func() { err = errors.Join(err, t.land(&flights[0]), t.land(&flights[1])) }()
	for turn := 0; ; turn ^= 1 {
		f := &flights[turn]
		if err := t.land(f); err != nil {
			return err
		}
		start := int(t.next.Add(int64(stagingChunk))) - stagingChunk
		if start >= len(t.host) {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if chunks[turn] == nil {
			if chunks[turn], err = t.queue.core.newPinned(stagingChunk); err != nil {
				return err
			}
		}
		f.host = t.host[start:min(start+stagingChunk, len(t.host))]
		f.pinned = chunks[turn].bytes[:len(f.host)]
		if t.direction == toDevice {
			copy(f.pinned, f.host)
		}
		e := t.queue.newEvent(string(t.direction), categoryTransfer)
		e.bytes = len(f.host)
		f.event, err = e.submit(nil, func(cmd *cl.Command) error {
			return t.direction.enqueue(cmd, t.handle, t.offset+start, f.pinned)
		})
		if err != nil {
			return err
		}
	}
}

// land waits for a chunk and, in a download, hands it over.
func (t *stagedTransfer) land(f *inFlight) error {
	e := f.event
	if e == nil {
		return nil
	}
	f.event = nil
	e.block()
	err := e.outcome()
	if err == nil && t.direction == toHost {
		copy(f.host, f.pinned)
	}
	return err
}
