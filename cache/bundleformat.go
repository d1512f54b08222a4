package cache

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// A bundle is a head, entry files back to back, an index and its voucher. The
// index comes last so that a writer holds one entry at a time. It lists each
// entry's checksum, so one signature covers everything, and it holds no path.
const (
	// The limits are far above a large fleet's programs on all its devices.
	maxIndexSize = 64 << 20
	// maxBufferedBundle applies to a file that can only be read from its start.
	maxBufferedBundle = 1 << 30
)

var errLargeBundle = errors.New("a bundle holds at most 65,536 entries, as many names and an index of 64 MiB; export fewer")

type index struct {
	devices []Fingerprint
	members []member     // in the order of their keys, as in the file
	names   []bundleName // in the order of their refs

	voucher voucher // not stored in the index
}

// A member is an entry in a bundle.
type member struct {
	key              Key
	device           int // in devices
	source, checksum Digest
	size             int64
	offset           int64 // not stored
}

type bundleName struct {
	ref    Ref
	member int
	latest bool // its source is that of the name's latest build
}

func (x *index) encode() ([]byte, error) {
	w := indexMagic.begin()
	writeList(w, x.devices, w.fingerprint)
	writeList(w, x.members, func(m member) {
		w.digest(Digest(m.key))
		w.int(int64(m.device))
		w.digest(m.source)
		w.digest(m.checksum)
		w.int(m.size)
	})
	writeList(w, x.names, func(n bundleName) {
		w.ref(n.ref)
		w.int(int64(n.member))
		w.bool(n.latest)
	})
	data := seal(w.buf)
	if len(x.members) > maxItems || len(x.names) > maxItems || len(data) > maxIndexSize {
		return nil, errLargeBundle
	}
	return data, nil
}

// decodeIndex checks that the members fill the file exactly up to end.
func decodeIndex(data []byte, end int64) (*index, error) {
	body, err := indexMagic.unseal(data)
	if err != nil {
		return nil, err
	}
	r, x, offset := &reader{buf: body}, new(index), int64(envelopeHead)
	x.devices = readList(r, r.fingerprint)
	x.members = readList(r, func() member {
		m := member{Key(r.digest()), r.size(len(x.devices) - 1), r.digest(), r.digest(), int64(r.size(maxEntrySize)), offset}
		offset += m.size
		return m
	})
	x.names = readList(r, func() bundleName { return bundleName{r.ref(), r.size(len(x.members) - 1), r.size(1) == 1} })
	for n, m := range x.members {
		if m.size < entryHead+trailerSize || n > 0 && m.compare(x.members[n-1].key) <= 0 {
			r.fail()
		}
	}
	switch {
	case r.failed:
		return nil, errMalformed
	case offset != end:
		return nil, damaged("it is not of the size that it states")
	}
	slices.SortStableFunc(x.names, func(a, b bundleName) int { return compareRefs(a.ref, b.ref) })
	return x, nil
}

func (m member) compare(k Key) int { return bytes.Compare(m.key[:], k[:]) }

func readIndex(f io.ReaderAt, size int64, p policy) (*index, error) {
	head, err := readAt(f, 0, envelopeHead)
	if err != nil {
		return nil, err
	}
	if magic(head[:magicSize]) != bundleMagic {
		return nil, damaged("it is not a clkit bundle")
	}
	if err := bundleMagic.checkHead(head); err != nil {
		return nil, err
	}
	if size < envelopeHead+voucherSize {
		return nil, errTruncated
	}
	tail, err := readAt(f, size-voucherSize, voucherSize)
	if err != nil {
		return nil, err
	}
	if magic(tail[:magicSize]) != voucherMagic {
		return nil, damaged("it is cut short, or was copied as text")
	}
	v, err := decodeVoucher(tail, maxIndexSize)
	if err != nil {
		return nil, err
	}
	start := size - voucherSize - int64(v.size)
	if start < envelopeHead {
		return nil, errTruncated
	}
	data, err := readAt(f, start, int64(v.size))
	if err != nil {
		return nil, err
	}
	if err := p.check(v, data); err != nil {
		return nil, err
	}
	x, err := decodeIndex(data, start)
	if err != nil {
		return nil, v.blame(err)
	}
	x.voucher = v
	return x, nil
}

func (x *index) find(k Key) (member, bool) {
	at, found := slices.BinarySearchFunc(x.members, k, member.compare)
	if !found {
		return member{}, false
	}
	return x.members[at], true
}

func (x *index) read(f io.ReaderAt, m member) (*Entry, error) {
	data, err := readAt(f, m.offset, m.size)
	if err != nil {
		return nil, err
	}
	if checksumOf(data) != m.checksum {
		return nil, x.voucher.blame(errChecksum)
	}
	e, err := decodeEntry(data, m.key)
	if err != nil {
		return nil, x.voucher.blame(err)
	}
	if e.State == Pending || e.Inputs.Source != m.source || e.Inputs.Fingerprint.Digest() != x.devices[m.device].Digest() {
		return nil, damaged("it is not what the index says")
	}
	return e, nil
}

func (x *index) named(n bundleName) named {
	m := x.members[n.member]
	return named{record{n.ref, x.devices[m.device].Digest(), m.key, m.source, built}, n.latest}
}
