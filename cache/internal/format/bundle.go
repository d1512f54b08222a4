package format

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"io"
	"io/fs"
	"slices"
	"time"
)

// A bundle is a head, entry files back to back, an index and the index's signature
// block. The index comes last so that a writer holds one entry at a time. It lists
// each entry's checksum, so one signature covers everything, and it holds no path.
type index struct {
	devices []Fingerprint
	members []member     // in the order of their keys, as in the file
	names   []bundleName // in the order of their refs
}

// maxIndexSize is far above a large fleet's programs on all its devices.
const maxIndexSize = 64 << 20

var errLargeBundle = errors.New("a bundle holds at most 65,536 entries, as many names and an index of 64 MiB; export fewer")

// A member is an entry in a bundle.
type member struct {
	key              Digest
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
		w.digest(m.key)
		w.int(int64(m.device))
		w.digest(m.source)
		w.digest(m.checksum)
		w.int(m.size)
	})
	writeList(w, x.names, func(n bundleName) {
		w.ref(n.ref)
		w.int(int64(n.member))
		w.int(bit(n.latest))
	})
	data := seal(w.buf)
	if len(x.members) > MaxItems || len(x.names) > MaxItems || len(data) > maxIndexSize {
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
		m := member{r.digest(), r.size(len(x.devices) - 1), r.digest(), r.digest(), int64(r.size(MaxEntrySize)), offset}
		offset += m.size
		return m
	})
	x.names = readList(r, func() bundleName { return bundleName{r.ref(), r.size(len(x.members) - 1), r.size(1) == 1} })
	for n, m := range x.members {
		if m.size < entryHead+trailerSize || n > 0 && compareDigests(m.key, x.members[n-1].key) <= 0 {
			r.fail()
		}
	}
	switch {
	case r.failed:
		return nil, errMalformed
	case offset != end:
		return nil, errFileSize
	}
	slices.SortStableFunc(x.names, func(a, b bundleName) int { return a.ref.Compare(b.ref) })
	return x, nil
}

// NoTime is what a bundle's entries have for Created.
var NoTime = time.Unix(0, 0)

// A BundleWriter writes a bundle, one entry at a time.
type BundleWriter struct {
	index
	w        io.Writer
	deviceAt map[Digest]int
}

// NewBundleWriter writes a bundle's head to w.
func NewBundleWriter(w io.Writer) (*BundleWriter, error) {
	_, err := w.Write(bundleMagic.begin().buf)
	return &BundleWriter{w: w, deviceAt: map[Digest]int{}}, err
}

// Add writes e without its host and times, so that the same binaries give the same
// bundle anywhere, and returns its size. Entries must come in the order of their keys.
func (b *BundleWriter) Add(e Entry, names []Name) (size int64, err error) {
	if len(b.members) == MaxItems {
		return 0, errLargeBundle
	}
	e.Host, e.Created, e.CompileTime = "", NoTime, 0
	file, err := e.Encode()
	if err != nil {
		return 0, err
	}
	device := e.Inputs.Fingerprint.Digest()
	if _, known := b.deviceAt[device]; !known {
		b.deviceAt[device], b.devices = len(b.devices), append(b.devices, e.Inputs.Fingerprint)
	}
	for _, n := range names {
		b.names = append(b.names, bundleName{n.Ref, len(b.members), n.Latest})
	}
	b.members = append(b.members, member{e.Key, b.deviceAt[device], e.Inputs.Source, checksumOf(file), int64(len(file)), 0})
	_, err = b.w.Write(file)
	return int64(len(file)), err
}

// Finish writes the index, signed if key is not nil, and returns the number of names.
func (b *BundleWriter) Finish(key ed25519.PrivateKey) (names int, err error) {
	slices.SortFunc(b.names, func(m, n bundleName) int { return cmp.Or(m.ref.Compare(n.ref), m.member-n.member) })
	data, err := b.encode()
	if err == nil {
		_, err = b.w.Write(append(data, Sign(data, key)...))
	}
	return len(b.names), err
}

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
