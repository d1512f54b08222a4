package cache

import (
	"context"
	"sync"
	"time"
)

// flushDelay keeps the counters' write away from start-up, and makes one write
// of a burst of builds.
const flushDelay = 500 * time.Millisecond

// Stats sums up a cache directory.
type Stats struct {
	Entries int           `json:"entries"` // damaged and newer ones too
	Pending int           `json:"pending"`
	Size    int64         `json:"size"`     // of the entries' files
	RawSize int64         `json:"raw_size"` // of their parts, decompressed
	MaxSize int64         `json:"max_size"`
	Hits    int64         `json:"hits"`
	Misses  int64         `json:"misses"`
	Saved   time.Duration `json:"saved"` // compile time that hits avoided
}

type tally struct {
	hits, misses int64
	saved        time.Duration
}

func (t *tally) add(u tally) {
	t.hits += u.hits
	t.misses += u.misses
	t.saved += u.saved
}

// counts holds what has not reached the ledger yet.
type counts struct {
	flushing sync.Mutex // held while a tally is in neither place
	unsaved  tally      // guarded by Cache.mu
}

// CountHit notes a hit that avoided the given compile time. Counts reach the
// disk in the background and on [Cache.Close], unless the mode forbids writing.
func (c *Cache) CountHit(saved time.Duration) { c.count(tally{hits: 1, saved: max(saved, 0)}) }

// CountMiss notes a miss, as [Cache.CountHit] notes a hit.
func (c *Cache) CountMiss() { c.count(tally{misses: 1}) }

func (c *Cache) count(t tally) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts.unsaved.add(t)
	if c.flushTimer == nil && !c.closed && c.mode.writes() {
		c.flushTimer = time.AfterFunc(flushDelay, c.flushCounts)
	}
}

// flushCounts does not warn: a read-only directory that only hits is healthy.
func (c *Cache) flushCounts() {
	if !c.mode.writes() {
		return
	}
	c.counts.flushing.Lock()
	defer c.counts.flushing.Unlock()
	c.mu.Lock()
	t := c.counts.unsaved
	c.counts.unsaved, c.flushTimer = tally{}, nil
	c.mu.Unlock()
	if t == (tally{}) || c.prepareDir() != nil {
		return
	}
	l, unlock := c.lockLedger()
	defer unlock()
	l.add(t)
	c.writeLedger(l)
}

func (c *Cache) totalCounts() tally {
	c.counts.flushing.Lock()
	defer c.counts.flushing.Unlock()
	l, _ := c.peekLedger() // a damaged ledger has lost its counts
	c.mu.Lock()
	defer c.mu.Unlock()
	l.add(c.counts.unsaved)
	return l.tally
}

// Stats reads every entry's metadata and the counters. It works in every mode.
func (c *Cache) Stats(ctx context.Context) (Stats, error) {
	t := c.totalCounts()
	s := Stats{MaxSize: c.maxSize, Hits: t.hits, Misses: t.misses, Saved: t.saved}
	for item, err := range c.scan(ctx, "") {
		if err != nil {
			return Stats{}, err
		}
		s.Entries++
		s.Size += item.Size
		s.RawSize += item.RawSize
		if item.err == nil && item.State == Pending {
			s.Pending++
		}
	}
	return s, nil
}
