package entries

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/format"
	"github.com/clkit/clkit/cache/internal/warn"
)

// evictionMargin is the share of the cap, one in ten, that eviction frees, so
// that one scan pays for many stores.
const evictionMargin = 10

type entryFile struct {
	key      format.Digest
	size     int64
	lastUsed time.Time
}

func (s *Store) needsUpkeep(l format.Ledger) bool { return !l.Scanned || l.Size > s.MaxSize }

// Upkeep adds up the entries' sizes if the ledger lacks the total or is over the
// cap, and then evicts. It warns of a failure.
func (s *Store) Upkeep() {
	s.upkeepMu.Lock()
	defer s.upkeepMu.Unlock()
	s.upkeepQueued.Store(false)
	if err := s.upkeep(context.Background()); err != nil {
		s.Dir.Log.Once("clkit: the cache may grow past its size cap", warn.Cause(err), "dir", s.Dir.Root, "error", err)
	}
}

func (s *Store) upkeep(ctx context.Context) error {
	if _, err := s.Dir.Trust(); err != nil {
		return disk.IgnoreMissing(err)
	}
	unlock, err := s.Dir.Lock(ctx, disk.UpkeepLock)
	if err != nil {
		return err
	}
	defer unlock()
	if l, _ := s.peekLedger(); !s.needsUpkeep(l) {
		return nil // another process has done it
	}
	evicted := map[format.Digest]bool{}
	return errors.Join(s.recount(ctx, evicted), s.Sweep(ctx, evicted))
}

// evict removes the least recently used files and returns the size of the rest.
func (s *Store) evict(files []entryFile, total int64, evicted map[format.Digest]bool) (int64, error) {
	slices.SortFunc(files, func(a, b entryFile) int { return a.lastUsed.Compare(b.lastUsed) })
	var failure error
	for n, f := range files {
		target := s.MaxSize - s.MaxSize/evictionMargin
		if n == len(files)-1 {
			target = s.MaxSize // the margin is not worth the newest entry
		}
		if total <= target {
			break
		}
		if err := disk.Remove(s.path(f.key)); err != nil {
			failure = err
			continue
		}
		evicted[f.key] = true
		total -= f.size
	}
	if total <= s.MaxSize {
		return total, nil
	}
	return total, failure
}

// Recount sets the ledger's size from a scan. The ledger of an untrusted directory
// stays as it is, and counts too much.
func (s *Store) Recount(ctx context.Context) error {
	if _, err := s.Dir.Trust(); err != nil {
		return nil
	}
	return s.recount(ctx, nil)
}

// recount sets the ledger's size from a scan. Unless evicted is nil, it evicts
// first, and adds the keys there. Stores go on meanwhile, and some are counted twice.
func (s *Store) recount(ctx context.Context, evicted map[format.Digest]bool) error {
	before, unlock := s.lockLedger()
	unlock()

	var files []entryFile
	var total int64
	err := s.Dir.Each(ctx, disk.Entries, func(k format.Digest, path string) {
		if stat, err := os.Lstat(path); err == nil {
			files = append(files, entryFile{k, stat.Size(), stat.ModTime()})
			total += stat.Size()
		}
	})
	if err != nil {
		return err
	}
	if evicted != nil && total > s.MaxSize {
		total, err = s.evict(files, total, evicted)
	}

	l, unlock := s.lockLedger()
	defer unlock()
	// If Added went down, the ledger was lost meanwhile and needs another scan.
	l.Scanned = l.Added >= before.Added
	l.Size = total + max(l.Added-before.Added, 0)
	s.writeLedger(l)
	return err
}

// Sweep retires the records of the entries just removed and of those long gone,
// and removes abandoned files.
func (s *Store) Sweep(ctx context.Context, removed map[format.Digest]bool) error {
	return errors.Join(s.Names.Retire(ctx, func(k format.Digest, path string) bool {
		return !s.Dir.HasEntry(k) && (removed[k] || s.Dir.Abandoned(path))
	}), s.Dir.Sweep(ctx))
}
