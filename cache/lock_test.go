package cache

import (
	"context"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clkit/clkit/cache/internal/disk"
)

func TestLockExcludesACrowd(t *testing.T) {
	c := open(t)
	var (
		inside  atomic.Int32
		waiters sync.WaitGroup
	)
	for range 64 {
		waiters.Go(func() {
			unlock, err := c.Lock(t.Context(), Key{1})
			defer unlock()
			if n := inside.Add(1); err != nil || n != 1 {
				t.Errorf("%d holders, error %v", n, err)
			}
			time.Sleep(time.Millisecond)
			inside.Add(-1)
			unlock()
		})
	}
	waiters.Wait()
	equal(t, "files", len(filesUnder(t, c.Dir())), 0)
}

func TestLiveHolderIsWaitedForUpToTheLimit(t *testing.T) {
	t.Parallel()
	c := open(t)
	c.disk.Timeouts = disk.LockTimeouts{Heartbeat: 20 * time.Millisecond, Stuck: time.Second, Total: time.Minute}
	unlock, err := c.Lock(t.Context(), Key{1})
	ok(t, err)
	defer unlock()

	ctx, cancel := context.WithTimeout(t.Context(), 3*c.disk.Timeouts.Stuck/2)
	defer cancel()
	_, err = c.Lock(ctx, Key{1})
	wantErr(t, err, context.DeadlineExceeded)

	hurried := open(t, Dir(c.Dir()))
	hurried.disk.Timeouts.Total = 50 * time.Millisecond
	noop, err := hurried.Lock(t.Context(), Key{1})
	ok(t, err)
	noop()
	equal(t, "the holder keeps its file", exists(c.disk.Path(disk.Locks, Digest{1})), true)
}

func TestLockGoesOnWhereItCannotLock(t *testing.T) {
	c := open(t)
	write(t, filepath.Join(c.Dir(), disk.Locks.Name), nil)
	for range 2 {
		_, err := c.Lock(t.Context(), Key{1})
		ok(t, err)
	}
	build(t, c, 1)
	get(t, c, sampleKey(1))
}

func TestPutGoesOnPastAStuckLedger(t *testing.T) {
	c := openSync(t)
	unlock := c.disk.LockBriefly(new(sync.Mutex), disk.LedgerLock)
	defer unlock()
	c.disk.Timeouts.Brief = 10 * time.Millisecond
	build(t, c, 1)
	checkLedger(t, c)
}
