package entries

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/format"
	"github.com/clkit/clkit/internal/sharedfile"
)

// flushDelay keeps the counters' write away from start-up, and makes one write
// of a burst of builds.
const flushDelay = 500 * time.Millisecond

type ledger struct {
	format.Ledger
	newer bool // the file belongs to a later clkit, and must stay as it is
}

func (s *Store) readLedger() (format.Ledger, error) {
	return disk.Load(s.Dir.LedgerPath(), format.MaxLedgerSize, disk.AnyOwner, func(data []byte, _ fs.FileInfo) (format.Ledger, error) {
		return format.DecodeLedger(data)
	})
}

// peekLedger reads without the lock. A read that meets a write looks damaged,
// so damage counts only if it lasts.
func (s *Store) peekLedger() (format.Ledger, error) {
	if s.Dir.Root == "" {
		return format.Ledger{}, nil
	}
	l, err := s.readLedger()
	if errors.Is(err, format.ErrDamaged) {
		time.Sleep(disk.SlowestPoll)
		l, err = s.readLedger()
	}
	return l, disk.IgnoreMissing(err)
}

// lockLedger returns the ledger, or an unscanned one if it is missing or
// damaged. If the lock is slow to come, it goes on without.
func (s *Store) lockLedger() (_ ledger, unlock func()) {
	unlock = s.Dir.LockBriefly(&s.ledgerMu, disk.LedgerLock)
	l, err := s.readLedger()
	return ledger{l, errors.Is(err, format.ErrNewerFormat)}, unlock
}

// writeLedger removes a ledger that it cannot update, since none is better than
// one that counts too little.
func (s *Store) writeLedger(l ledger) {
	if l.newer {
		return
	}
	path, data := s.Dir.LedgerPath(), l.Encode()
	f, err := sharedfile.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		truncateErr := f.Truncate(int64(len(data)))
		_, err = f.Write(data)
		err = errors.Join(truncateErr, err, f.Close())
	}
	if err != nil && !errors.Is(err, sharedfile.ErrInUse) { // a new one appears by rename, so that a kill cannot leave it empty
		err = s.Dir.PublishOnce(data, s.Dir.RenameTo(path))
	}
	if err != nil {
		_ = sharedfile.Remove(path)
	}
}

// Count adds to the counts, which reach the ledger a little later or on Close.
func (s *Store) Count(c format.Counts) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsaved.Add(c)
	if s.flushTimer == nil && !s.closed && !s.Dir.ReadOnly {
		s.flushTimer = time.AfterFunc(flushDelay, s.flush)
	}
}

// Counts returns the ledger's counts plus those that have yet to reach it.
func (s *Store) Counts() format.Counts {
	s.flushing.Lock()
	defer s.flushing.Unlock()
	l, _ := s.peekLedger() // a damaged ledger has lost its counts
	s.mu.Lock()
	defer s.mu.Unlock()
	l.Add(s.unsaved)
	return l.Counts
}

// Close saves the counts. Later ones are saved only by another Close.
func (s *Store) Close() {
	s.mu.Lock()
	s.closed = true
	if s.flushTimer != nil {
		s.flushTimer.Stop()
	}
	s.mu.Unlock()
	if !s.Dir.ReadOnly {
		s.flush()
	}
}

// flush does not warn: a read-only directory that only hits is healthy.
func (s *Store) flush() {
	s.flushing.Lock()
	defer s.flushing.Unlock()
	s.mu.Lock()
	c := s.unsaved
	s.unsaved, s.flushTimer = format.Counts{}, nil
	s.mu.Unlock()
	if c == (format.Counts{}) || s.Dir.Prepare() != nil {
		return
	}
	l, unlock := s.lockLedger()
	defer unlock()
	l.Add(c)
	s.writeLedger(l)
}
