package cache

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"sync"
	"time"

	"github.com/clkit/clkit/internal/sharedfile"
)

type lockTimes struct {
	heartbeat time.Duration // between a holder's touches of its file
	stuck     time.Duration // without a change, before waiters go on
	total     time.Duration // before they go on whatever the holder does
	ledger    time.Duration // the same, for the locks of the ledger and the names
}

var defaultLockTimes = lockTimes{
	heartbeat: time.Second,
	stuck:     5 * time.Second,        // several beats: machines stall, and file times can be coarse
	total:     2 * time.Minute,        // above real compiles; a hung compiler keeps beating
	ledger:    500 * time.Millisecond, // it is held for a few system calls
}

// Waiters poll, since a blocking lock cannot be cancelled. They start fast for
// brief holders, and stay fast enough for a crowd to pass in a moment.
const (
	firstPoll   = 200 * time.Microsecond
	slowestPoll = 20 * time.Millisecond
)

// The cache's own locks have ids that no hash will.
var (
	ledgerLock = Digest{31: 1}
	upkeepLock = Digest{31: 2}
	namesLock  = Digest{31: 3}
)

// Lock waits until no other goroutine or process is building k. Call unlock
// once the entry is stored; calling it again does nothing.
//
// The lock only saves work, so the sole error is that of ctx. Lock returns
// without the lock in modes Off and ReadOnly, where it cannot create or lock a
// file, when the holder has shown no sign of life for 5 seconds, and after 2
// minutes in any case. A holder that dies frees the lock at once.
func (c *Cache) Lock(ctx context.Context, k Key) (unlock func(), err error) {
	if err := ctx.Err(); err != nil || !c.mode.writes() || c.prepareDir() != nil {
		return func() {}, err
	}
	return c.lockWithHeartbeat(ctx, Digest(k))
}

func (c *Cache) lockWithHeartbeat(ctx context.Context, id Digest) (unlock func(), err error) {
	held, err := c.acquire(ctx, id, time.Now().Add(c.locks.total))
	if held == nil {
		return func() {}, err
	}
	stop := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		ticker := time.NewTicker(c.locks.heartbeat)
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

// lockBriefly is for a lock that is held for a few system calls. If it is slow
// to come, the caller goes on without. Goroutines queue on mu, and need not poll.
func (c *Cache) lockBriefly(mu *sync.Mutex, id Digest) (unlock func()) {
	deadline := time.Now().Add(c.locks.ledger) // the queue for mu counts too
	mu.Lock()
	held, _ := c.acquire(context.Background(), id, deadline)
	return func() {
		if held != nil {
			held.Release()
		}
		mu.Unlock()
	}
}

// acquire returns nil if the caller should go on without the lock.
func (c *Cache) acquire(ctx context.Context, id Digest, deadline time.Time) (*sharedfile.Lock, error) {
	path := c.path(lockFolder, id)
	var seen fs.FileInfo
	changed := time.Now()
	for pause := firstPoll; ; pause = min(2*pause, slowestPoll) {
		held, err := c.tryLock(path)
		if held != nil || err != nil {
			return held, nil
		}
		// Look for change and not at the time itself: the holder's clock may be
		// another machine's.
		stat, err := os.Lstat(path)
		if errors.Is(err, fs.ErrNotExist) || err == nil && (seen == nil || !os.SameFile(stat, seen) || !stat.ModTime().Equal(seen.ModTime())) {
			seen, changed = stat, time.Now()
		}
		if time.Since(changed) > c.locks.stuck || time.Now().After(deadline) {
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
func (c *Cache) tryLock(path string) (held *sharedfile.Lock, err error) {
	err = c.makeWay(path, func() error {
		held, err = sharedfile.TryLock(path, c.filePerm())
		return err
	})
	return held, err
}
