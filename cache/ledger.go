package cache

import (
	"encoding/binary"
	"errors"
	"os"
	"time"

	"github.com/clkit/clkit/internal/sharedfile"
)

const (
	// ledgerSize is fixed so that one write in place replaces the whole file.
	ledgerSize = envelopeHead + 6*8 + trailerSize
	// maxLedgerSize leaves room for later formats.
	maxLedgerSize = 64 << 10
)

// A ledger holds the totals that would otherwise take a scan.
type ledger struct {
	scanned bool  // size started from a scan; otherwise it is only a part
	size    int64 // of all entries, or more
	added   int64 // bytes ever stored, which tells a scan what it may have missed
	tally

	newer bool // not stored: the file belongs to a later clkit
}

func (l ledger) encode() []byte {
	var scanned int64
	if l.scanned {
		scanned = 1
	}
	data := ledgerMagic.begin().buf
	for _, n := range []int64{scanned, l.size, l.added, l.hits, l.misses, int64(l.saved)} {
		data = binary.LittleEndian.AppendUint64(data, uint64(n))
	}
	return seal(data)
}

func decodeLedger(data []byte) (ledger, error) {
	body, err := ledgerMagic.unseal(data)
	if err != nil {
		return ledger{}, err
	}
	if len(data) != ledgerSize {
		return ledger{}, errMalformed
	}
	field := func(i int) int64 { return int64(binary.LittleEndian.Uint64(body[8*i:])) }
	return ledger{
		scanned: field(0) == 1 && field(1) >= 0, size: field(1), added: field(2),
		tally: tally{field(3), field(4), time.Duration(field(5))},
	}, nil
}

func (c *Cache) readLedger() (ledger, error) {
	return readStored(c.ledgerPath(), maxLedgerSize, anyOwner, func(f storedFile) (ledger, error) {
		data, err := f.readAll()
		if err != nil {
			return ledger{}, err
		}
		return decodeLedger(data)
	})
}

// peekLedger reads without the lock. A read that meets a write looks damaged,
// so damage counts only if it lasts.
func (c *Cache) peekLedger() (ledger, error) {
	if c.dir == "" {
		return ledger{}, nil
	}
	l, err := c.readLedger()
	if errors.Is(err, ErrDamaged) {
		time.Sleep(slowestPoll)
		l, err = c.readLedger()
	}
	return l, ignoreMissing(err)
}

// lockLedger returns the ledger, or an unscanned one if it is missing or
// damaged. If the lock is slow to come, it goes on without.
func (c *Cache) lockLedger() (l ledger, unlock func()) {
	unlock = c.lockBriefly(&c.ledgerMu, ledgerLock)
	l, err := c.readLedger()
	l.newer = errors.Is(err, ErrNewerFormat)
	return l, unlock
}

// writeLedger removes a ledger that it cannot update, since none is better than
// one that counts too little.
func (c *Cache) writeLedger(l ledger) {
	if l.newer {
		return
	}
	path, data := c.ledgerPath(), l.encode()
	f, err := sharedfile.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		err = errors.Join(f.Truncate(ledgerSize), writeAndClose(f, data))
	}
	if err != nil && !errors.Is(err, sharedfile.ErrInUse) { // a new one appears by rename, so that a kill cannot leave it empty
		err = c.publishOnce(data, func(temp string) error { return c.rename(temp, path) })
	}
	if err != nil {
		_ = sharedfile.Remove(path)
	}
}
