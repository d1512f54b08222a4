package format

import (
	"io"
	"io/fs"
	"slices"
)

// A Bundle is a bundle whose index has passed its checks. Each entry is checked
// when it is read.
type Bundle struct {
	*index
	data      io.ReaderAt
	signature signature
}

// ReadBundle reads the index, whose signature p must accept.
func ReadBundle(f io.ReaderAt, size int64, p Policy) (*Bundle, error) {
	head, err := readAt(f, 0, envelopeHead)
	if err != nil {
		return nil, err
	}
	if magic(head[:magicSize]) != bundleMagic {
		return nil, Damaged("it is not a clkit bundle")
	}
	if err := bundleMagic.checkHead(head); err != nil {
		return nil, err
	}
	if size < envelopeHead+signatureSize {
		return nil, errTruncated
	}
	tail, err := readAt(f, size-signatureSize, signatureSize)
	if err != nil {
		return nil, err
	}
	if magic(tail[:magicSize]) != signatureMagic {
		return nil, Damaged("it is cut short, or was copied as text")
	}
	s, err := decodeSignature(tail, maxIndexSize)
	if err != nil {
		return nil, err
	}
	start := size - signatureSize - s.size
	if start < envelopeHead {
		return nil, errTruncated
	}
	data, err := readAt(f, start, s.size)
	if err == nil {
		err = p.check(s, data)
	}
	if err != nil {
		return nil, err
	}
	x, err := decodeIndex(data, start)
	if err != nil {
		return nil, s.explain(err)
	}
	return &Bundle{x, f, s}, nil
}

// Keys returns the keys of the entries, in order, and the size of their files together.
func (b *Bundle) Keys() (keys []Digest, size int64) {
	for _, m := range b.members {
		keys, size = append(keys, m.key), size+m.size
	}
	return keys, size
}

// Entry reads the entry for k, or returns [fs.ErrNotExist].
func (b *Bundle) Entry(k Digest) (*Entry, error) {
	at, found := slices.BinarySearchFunc(b.members, k, func(m member, k Digest) int { return compareDigests(m.key, k) })
	if !found {
		return nil, fs.ErrNotExist
	}
	m := b.members[at]
	data, err := readAt(b.data, m.offset, m.size)
	if err != nil {
		return nil, err
	}
	if checksumOf(data) != m.checksum {
		return nil, b.signature.explain(errChecksum)
	}
	e, err := DecodeEntry(data, k)
	if err != nil {
		return nil, b.signature.explain(err)
	}
	if e.State == Pending || e.Inputs.Source != m.source || e.Inputs.Fingerprint.Digest() != b.devices[m.device].Digest() {
		return nil, Damaged("it is not what the index says")
	}
	return e, nil
}

// AllRecords yields every device's record, and whether its source is the name's latest.
func (b *Bundle) AllRecords(yield func(rec Record, latest bool) bool) {
	for _, n := range b.names {
		if !yield(b.record(n), n.latest) {
			return
		}
	}
}

// Records returns r's record for a device or, for [AnyDevice], every record of
// r's latest source. If there is none, it returns [fs.ErrNotExist].
func (b *Bundle) Records(r Ref, device Digest) ([]Record, error) {
	var found []Record
	latest := -1
	for _, n := range b.namesOf(r) {
		if rec := b.record(n); device == AnyDevice || device == rec.Device {
			if n.latest && latest < 0 {
				latest = len(found)
			}
			found = append(found, rec)
		}
	}
	if len(found) == 0 {
		return nil, fs.ErrNotExist
	}
	// Devices that were warmed at different times may differ in their source.
	source := found[max(latest, 0)].Source
	return slices.DeleteFunc(found, func(rec Record) bool { return rec.Source != source }), nil
}

// Devices lists the devices that the bundle has r for.
func (b *Bundle) Devices(r Ref) (devices []Fingerprint) {
	for _, n := range b.namesOf(r) {
		devices = append(devices, b.devices[b.members[n.member].device])
	}
	return devices
}

func (b *Bundle) namesOf(r Ref) []bundleName {
	start, _ := slices.BinarySearchFunc(b.names, r, func(n bundleName, r Ref) int { return n.ref.Compare(r) })
	end := start
	for end < len(b.names) && b.names[end].ref.Compare(r) == 0 {
		end++
	}
	return b.names[start:end]
}

func (b *Bundle) record(n bundleName) Record {
	m := b.members[n.member]
	return Record{n.ref, b.devices[m.device].Digest(), m.key, m.source, Built}
}
