package format

import (
	"encoding/binary"
	"time"
)

const (
	// ledgerSize is fixed so that one write in place replaces the whole file.
	ledgerSize = envelopeHead + 6*8 + trailerSize
	// MaxLedgerSize leaves room for later formats.
	MaxLedgerSize = 64 << 10
)

// A Ledger holds the totals that would otherwise take a scan.
type Ledger struct {
	Scanned bool  // Size started from a scan; otherwise it covers only some entries
	Size    int64 // of all entries, or more
	Added   int64 // bytes ever stored, which tells a scan what it may have missed
	Counts
}

// Counts sums up lookups.
type Counts struct {
	Hits, Misses int64
	Saved        time.Duration
}

// Add adds d to c.
func (c *Counts) Add(d Counts) { *c = Counts{c.Hits + d.Hits, c.Misses + d.Misses, c.Saved + d.Saved} }

// Encode returns the ledger's file.
func (l Ledger) Encode() []byte {
	data := ledgerMagic.begin().buf
	for _, n := range []int64{bit(l.Scanned), l.Size, l.Added, l.Hits, l.Misses, int64(l.Saved)} {
		data = binary.LittleEndian.AppendUint64(data, uint64(n))
	}
	return seal(data)
}

// DecodeLedger checks a whole file.
func DecodeLedger(data []byte) (Ledger, error) {
	body, err := ledgerMagic.unseal(data)
	if err != nil {
		return Ledger{}, err
	}
	if len(data) != ledgerSize {
		return Ledger{}, errMalformed
	}
	field := func(i int) int64 { return int64(binary.LittleEndian.Uint64(body[8*i:])) }
	return Ledger{field(0) == 1 && field(1) >= 0, field(1), field(2), Counts{field(3), field(4), time.Duration(field(5))}}, nil
}
