// Package entries keeps the entry files of a cache directory within a size cap.
// It owns the ledger, which holds their total size and the counts of hits and
// misses, and evicts by each entry's time of last use.
package entries

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/format"
	"github.com/clkit/clkit/cache/internal/names"
	"github.com/clkit/clkit/internal/sharedfile"
)

// touchInterval is how far an entry's time of last use may lag. It spares nearly
// all hits a write, and eviction needs no finer order.
const touchInterval = time.Hour

// A Store holds the entries of one directory. Reading takes no lock.
type Store struct {
	Dir        *disk.Dir
	Names      *names.Table // whose records are retired with their entries
	MaxSize    int64
	Background func(func()) // runs eviction and other work that no caller waits for

	upkeepMu     sync.Mutex // taken before disk.UpkeepLock
	upkeepQueued atomic.Bool
	flushing     sync.Mutex // held while counts move from unsaved to the ledger; taken before the two below
	ledgerMu     sync.Mutex // taken with disk.LedgerLock

	mu         sync.Mutex // guards the fields below
	unsaved    format.Counts
	flushTimer *time.Timer
	closed     bool
}

func (s *Store) path(k format.Digest) string { return s.Dir.Path(disk.Entries, k) }

// Read returns the entry for k with its checksum verified.
func (s *Store) Read(k format.Digest, check disk.Check) (*format.Entry, error) {
	return disk.Load(s.path(k), format.MaxEntrySize, check, func(data []byte, stat fs.FileInfo) (*format.Entry, error) {
		e, err := format.DecodeEntry(data, k)
		if err == nil {
			e.LastUsed = stat.ModTime()
		}
		return e, err
	})
}

func (s *Store) readInfo(k format.Digest, check disk.Check) (format.Info, error) {
	return disk.Read(s.path(k), format.MaxEntrySize, check, func(f disk.File) (format.Info, error) {
		info, err := format.DecodeInfo(f, f.Info.Size(), k)
		info.LastUsed = f.Info.ModTime()
		return info, err
	})
}

// Scan visits the metadata of each entry whose key starts with prefix, until visit
// fails. An unreadable entry comes with its error, and only Key, Size and LastUsed.
func (s *Store) Scan(ctx context.Context, prefix string, visit func(info format.Info, unreadable error) error) error {
	return s.Dir.Walk(ctx, disk.Entries, prefix, func(k format.Digest) error {
		info, err := s.readInfo(k, disk.AnyOwner)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			info = format.Info{Key: k}
			if stat, err := os.Lstat(s.path(k)); err == nil {
				info.Size, info.LastUsed = stat.Size(), stat.ModTime()
			}
		}
		return visit(info, err)
	})
}

// Verify reads every entry, record and the ledger in full, and reports each outcome.
func (s *Store) Verify(ctx context.Context, report func(path string, err error)) error {
	err := s.Dir.Each(ctx, disk.Entries, func(k format.Digest, path string) {
		e, err := s.Read(k, disk.AnyOwner)
		if err == nil {
			err = e.Parts.Verify()
		}
		report(path, err)
	})
	if err == nil {
		err = s.Names.Verify(ctx, report)
	}
	if err == nil {
		_, unreadable := s.peekLedger()
		report(s.Dir.LedgerPath(), unreadable)
	}
	return err
}

// OverCap returns the error for something that alone exceeds the size cap.
func (s *Store) OverCap(what string) error {
	return fmt.Errorf("%w; raise CLKIT_CACHE_MAX", format.OverLimit(what, s.MaxSize))
}

// Put stores e, and warns if it cannot. With keepHigher, a valid entry of a higher state stays.
func (s *Store) Put(e *format.Entry, keepHigher bool) error {
	data, err := e.Encode()
	if int64(len(data)) > s.MaxSize {
		err = s.OverCap("its size")
	}
	if err != nil {
		err = fmt.Errorf("cannot store entry %q: %w", e.Label, err)
		s.Dir.Warn(err)
		return err
	}
	var after ledger
	err = s.Dir.Publish(data, func(temp string) (err error) {
		after, err = s.commit(temp, e.Info, int64(len(data)), keepHigher)
		return err
	})
	if err != nil {
		return s.Dir.WriteFailed(err)
	}
	// At most one run waits behind the one in progress.
	if s.needsUpkeep(after.Ledger) && !s.upkeepQueued.Swap(true) {
		s.Background(s.Upkeep)
	}
	return nil
}

// commit moves temp into place and returns the ledger as it leaves it.
func (s *Store) commit(temp string, info format.Info, size int64, keepHigher bool) (ledger, error) {
	l, unlock := s.lockLedger()
	defer unlock()
	check, err := s.Dir.Trust()
	if err != nil {
		return l, err
	}
	// A file system may give a new file an owner or a mode that lookups refuse.
	if _, err := disk.Read(temp, format.MaxEntrySize, check, func(disk.File) (bool, error) { return true, nil }); err != nil {
		return l, err
	}
	old, err := s.readInfo(info.Key, check)
	if errors.Is(err, format.ErrNewerFormat) {
		return l, err
	}
	if err == nil && keepHigher && old.State > info.State {
		if _, err := s.Read(info.Key, check); err == nil {
			return l, nil
		}
	}

	// Add before the rename and subtract after it, so that a kill in between
	// counts too much, which only brings the next scan forward. A damaged file
	// has no Size here and stays counted: it may have grown since it was added.
	l.Size += size
	l.Added += size
	s.writeLedger(l)
	freed := old.Size
	if err = s.Dir.RenameEntry(temp, info.Key); err != nil {
		freed = size
	}
	if freed > 0 {
		l.Size -= freed
		s.writeLedger(l)
	}
	return l, err
}

// NoteHit calls MarkUsed in the background, if the entry's time of last use is out of date.
func (s *Store) NoteHit(k format.Digest, lastUsed time.Time) {
	// A time in the future, left by a wrong clock, would outlive every eviction.
	now := s.Dir.Now()
	if s.Dir.ReadOnly || now.Sub(lastUsed).Abs() <= touchInterval {
		return
	}
	s.Background(func() {
		if err := s.MarkUsed(k, now); s.Dir.Shared && errors.Is(err, fs.ErrPermission) {
			s.Dir.Log.Once("clkit: your hits do not keep entries from eviction; let every user write the shared directory's folders, as with umask 002", "", "dir", s.Dir.Root, "error", err)
		}
	})
}

// MarkUsed sets an entry's time of last use. In a shared directory, if only
// another user may write the file, it replaces the file with a copy.
func (s *Store) MarkUsed(k format.Digest, now time.Time) error {
	path := s.path(k)
	if err := sharedfile.Touch(path, now); !s.Dir.Shared || !errors.Is(err, fs.ErrPermission) {
		return err
	}
	var original fs.FileInfo
	data, err := disk.Load(path, format.MaxEntrySize, disk.AnyOwner, func(data []byte, stat fs.FileInfo) ([]byte, error) {
		original = stat
		return data, nil
	})
	if err != nil {
		return err
	}
	return s.Dir.PublishOnce(data, func(temp string) error {
		_, unlock := s.lockLedger()
		defer unlock()
		if current, err := os.Lstat(path); err != nil || !os.SameFile(current, original) || !current.ModTime().Equal(original.ModTime()) {
			return err // it was removed or stored again meanwhile
		}
		return s.Dir.RenameEntry(temp, k)
	})
}
