package format

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"io"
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
