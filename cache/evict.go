package cache

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"
)

// evictionMargin is the share of the cap, one in ten, that eviction frees, so
// that one scan pays for many stores.
const evictionMargin = 10

type entryFile struct {
	key      Key
	size     int64
	lastUsed time.Time
}

func (c *Cache) needsUpkeep(l ledger) bool { return !l.scanned || l.size > c.maxSize }

// queueUpkeep keeps at most one run waiting behind the one in progress.
func (c *Cache) queueUpkeep() {
	if c.upkeepQueued.Swap(true) {
		return
	}
	c.background(c.runUpkeep)
}

func (c *Cache) runUpkeep() {
	c.upkeepMu.Lock()
	defer c.upkeepMu.Unlock()
	c.upkeepQueued.Store(false)
	if err := c.upkeep(context.Background()); err != nil {
		c.warnOnce("clkit: the cache may grow past its size cap", rootCause(err).Error(), "dir", c.dir, "error", err)
	}
}

// upkeep counts the entries, and evicts if they exceed the cap.
func (c *Cache) upkeep(ctx context.Context) error {
	if _, err := c.trustDir(); err != nil {
		return ignoreMissing(err)
	}
	unlock, err := c.lockWithHeartbeat(ctx, upkeepLock)
	if err != nil {
		return err
	}
	defer unlock()
	if l, _ := c.peekLedger(); !c.needsUpkeep(l) {
		return nil // another process has done it
	}
	evicted := map[Key]bool{}
	err = c.recount(ctx, func(files []entryFile, total int64) (int64, error) {
		return c.evict(files, total, evicted)
	})
	return errors.Join(err, c.sweep(ctx, evicted))
}

// evict removes the least recently used files and returns the size of the rest.
func (c *Cache) evict(files []entryFile, total int64, evicted map[Key]bool) (int64, error) {
	if total <= c.maxSize {
		return total, nil
	}
	slices.SortFunc(files, func(a, b entryFile) int { return a.lastUsed.Compare(b.lastUsed) })
	var failure error
	for n, f := range files {
		target := c.maxSize - c.maxSize/evictionMargin
		if n == len(files)-1 {
			target = c.maxSize // the margin is not worth the newest entry
		}
		if total <= target {
			break
		}
		if err := remove(c.Path(f.key)); err != nil {
			failure = err
			continue
		}
		evicted[f.key] = true
		total -= f.size
	}
	if total <= c.maxSize {
		return total, nil
	}
	return total, failure
}

// recount sets the ledger's size from a scan, which shrink may cut down first.
// Stores go on meanwhile, and some are counted twice.
func (c *Cache) recount(ctx context.Context, shrink func(files []entryFile, total int64) (int64, error)) error {
	before, unlock := c.lockLedger()
	unlock()

	var (
		files []entryFile
		total int64
	)
	for id, err := range c.walk(ctx, entryFolder, "") {
		if err != nil {
			return err
		}
		if stat, err := os.Lstat(c.Path(Key(id))); err == nil {
			files = append(files, entryFile{Key(id), stat.Size(), stat.ModTime()})
			total += stat.Size()
		}
	}
	var err error
	if shrink != nil {
		total, err = shrink(files, total)
	}

	l, unlock := c.lockLedger()
	defer unlock()
	// If added went down, the ledger was lost meanwhile and needs another scan.
	l.scanned = l.added >= before.added
	l.size = total + max(l.added-before.added, 0)
	c.writeLedger(l)
	return err
}
