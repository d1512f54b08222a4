package disk

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"sync"
	"time"

	"github.com/clkit/clkit/cache/internal/format"
	"github.com/clkit/clkit/internal/sharedfile"
)

// LockTimeouts say how long a caller waits before it goes on without a lock.
// Locks only save work, so that is always safe.
type LockTimeouts struct {
	Heartbeat time.Duration // between a holder's touches of its file
	Stuck     time.Duration // the wait for a holder that does not touch it
	Total     time.Duration // the whole wait in Lock
	Brief     time.Duration // the whole wait in LockBriefly
}

var defaultTimeouts = LockTimeouts{
	Heartbeat: time.Second,
	Stuck:     5 * time.Second,        // several beats: machines stall, and file times can be coarse
	Total:     2 * time.Minute,        // above real compiles; a hung compiler keeps beating
	Brief:     500 * time.Millisecond, // it is held for a few system calls
}

// Waiters poll, since a blocking lock cannot be cancelled. They start fast for
// brief holders, and stay fast enough for a crowd to pass in a moment.
const (
	firstPoll   = 200 * time.Microsecond
	SlowestPoll = 20 * time.Millisecond
)

// The cache's own locks have ids that no hash will. The order of locks is a key's,
// then UpkeepLock, then either of the other two.
var (
	LedgerLock = format.Digest{31: 1}
	UpkeepLock = format.Digest{31: 2}
	NamesLock  = format.Digest{31: 3}
)

// Lock takes a lock that may be held for long, and shows waiters that its holder
// is alive. The only error is that of ctx. Calling unlock again does nothing.
func (d *Dir) Lock(ctx context.Context, id format.Digest) (unlock func(), err error) {
	held, err := d.acquire(ctx, id, time.Now().Add(d.Timeouts.Total))
	if held == nil {
		return func() {}, err
	}
	stop := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		ticker := time.NewTicker(d.Timeouts.Heartbeat)
		defer ticker.Stop()
		for {
			select {
			case <-stop:
				return
			case now := <-ticker.C:
				held.Touch(now)
			}
		}
	})
	return sync.OnceFunc(func() {
		close(stop)
		beating.Wait()
		held.Release()
	}), nil
}

// LockBriefly is for a lock that is held for a few system calls. If it is slow
// to come, the caller goes on without. Goroutines queue on mu, and need not poll.
func (d *Dir) LockBriefly(mu *sync.Mutex, id format.Digest) (unlock func()) {
	deadline := time.Now().Add(d.Timeouts.Brief) // the queue for mu counts too
	mu.Lock()
	held, _ := d.acquire(context.Background(), id, deadline)
	return func() {
		if held != nil {
			held.Release()
		}
		mu.Unlock()
	}
}

// acquire returns nil if the caller should go on without the lock.
func (d *Dir) acquire(ctx context.Context, id format.Digest, deadline time.Time) (*sharedfile.Lock, error) {
	path := d.Path(Locks, id)
	var seen fs.FileInfo
	changed := time.Now()
	for pause := firstPoll; ; pause = min(2*pause, SlowestPoll) {
		held, err := d.tryLock(path)
		if held != nil || err != nil {
			return held, nil
		}
		// Look for change and not at the time itself: the holder's clock may be
		// another machine's.
		stat, err := os.Lstat(path)
		if errors.Is(err, fs.ErrNotExist) || err == nil && (seen == nil || !os.SameFile(stat, seen) || !stat.ModTime().Equal(seen.ModTime())) {
			seen, changed = stat, time.Now()
		}
		if time.Since(changed) > d.Timeouts.Stuck || time.Now().After(deadline) {
			return nil, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause/2 + rand.N(pause/2)):
		}
	}
}

// tryLock returns nil, nil if the lock is busy.
func (d *Dir) tryLock(path string) (held *sharedfile.Lock, err error) {
	err = d.makeWay(path, func() error {
		held, err = sharedfile.TryLock(path, d.filePerm())
		return err
	})
	return held, err
}
