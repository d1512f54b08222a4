package format

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"
)

const (
	// MaxRecordSize is far above any real name with its options.
	MaxRecordSize = 1 << 20
	// MaxRetiredSize is a million records, in each of the 256 lists.
	MaxRetiredSize = 64 << 20
)

// ErrOtherName means that a record is intact, but not the one that was asked for.
var ErrOtherName = Damaged("it belongs to another name")

// A Ref asks for a program by name. It converts to cache.Ref.
type Ref struct {
	Name, Version string
	Options       []string
}

// Compare orders refs by name, version and options.
func (r Ref) Compare(s Ref) int {
	return cmp.Or(cmp.Compare(r.Name, s.Name), cmp.Compare(r.Version, s.Version), slices.Compare(r.Options, s.Options))
}

// ID returns the digest that names the file of r's record for a device.
func (r Ref) ID(device Digest) Digest {
	w := beginHash(recordScheme)
	w.ref(r)
	w.digest(device)
	return sha256.Sum256(w.buf)
}

// AnyDevice is the device in the record of a Ref's latest build, wherever that was.
var AnyDevice Digest

// A Record leads from a Ref on one device, or on any, to a key.
type Record struct {
	Ref    Ref
	Device Digest // of the fingerprint, or AnyDevice
	Key    Digest // zero if the record is retired
	Source Digest
	Origin Origin
}

// An Origin says how a record came about. For one key, a lower origin replaces a higher one.
type Origin int

const (
	// Built records come from a build, or from a bundle.
	Built Origin = iota
	// Pulled records copy the remote's, which may have moved on since.
	Pulled
	// Followed records come from a lookup that followed another record: the
	// remote's, or that of the latest build.
	Followed
)

// A Name is a record that travels with its entry. It leaves out what the entry
// says, which halves the memory of an export.
type Name struct {
	Ref    Ref
	Origin Origin
	Latest bool // the entry's source is that of the name's latest build
}

// NewRecord returns the record that leads from r to the entry for in.
func NewRecord(r Ref, in Inputs, o Origin) Record {
	return Record{r, in.Fingerprint.Digest(), in.Key(), in.Source, o}
}

// Retired reports whether only the record's source is still known.
func (r Record) Retired() bool { return r.Key == Digest{} }

// Encode returns the record's file.
func (r Record) Encode() []byte {
	w := recordMagic.begin()
	w.ref(r.Ref)
	w.digest(r.Device)
	w.digest(r.Key)
	w.digest(r.Source)
	if r.Origin != Built {
		w.int(int64(r.Origin))
	}
	return seal(w.buf)
}

// DecodeRecord checks a whole file. The caller checks that it is the record asked for.
func DecodeRecord(data []byte) (Record, error) {
	body, err := recordMagic.unseal(data)
	if err != nil {
		return Record{}, err
	}
	r := reader{buf: body}
	rec := Record{Ref: r.ref(), Device: r.digest(), Key: r.digest(), Source: r.digest()}
	if len(r.buf) > 0 {
		rec.Origin = Origin(r.size(int(Followed)))
	}
	if r.failed {
		return Record{}, errMalformed
	}
	return rec, nil
}

// A RetiredList maps the id of a removed record to its source, which is zero if
// the record was damaged. All ids in one list have the same first byte.
type RetiredList map[Digest]Digest

func compareDigests(a, b Digest) int { return bytes.Compare(a[:], b[:]) }

// Encode returns the list's file.
func (l RetiredList) Encode() []byte {
	w := retiredMagic.begin()
	for _, id := range slices.SortedFunc(maps.Keys(l), compareDigests) {
		w.digest(id)
		w.digest(l[id])
	}
	return seal(w.buf)
}

// DecodeRetired checks a whole file, whose ids must all start with first.
func DecodeRetired(data []byte, first byte) (RetiredList, error) {
	body, err := retiredMagic.unseal(data)
	if err != nil {
		return nil, err
	}
	list := make(RetiredList, len(body)/(2*len(Digest{})))
	for r := (reader{buf: body}); len(r.buf) > 0; {
		id, source := r.digest(), r.digest()
		if r.failed || id[0] != first {
			return nil, errMalformed
		}
		list[id] = source
	}
	return list, nil
}
