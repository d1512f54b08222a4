package cache

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"slices"
)

// maxRecordSize is far above any real name with its options.
const maxRecordSize = 1 << 20

var errLongName = errors.New("with its options it is over the limit of 1 MiB and 65,536 options")

// A Ref asks for a program by name, without its source. Options are compared as
// they are: compute spells each definition -DNAME=VALUE and leaves out -I.
type Ref struct {
	Name    string   `json:"name"`
	Version string   `json:"version"`
	Options []string `json:"options,omitempty"`
}

func compareRefs(a, b Ref) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version), slices.Compare(a.Options, b.Options))
}

// A record leads from a Ref on one device, or on any, to a key.
type record struct {
	ref    Ref
	device Digest // of the fingerprint, or anyDevice
	key    Key    // zero if the record is retired
	source Digest
	origin origin
}

// An origin says how a record came about. A lower one has the better claim.
type origin int

const (
	// built records come from a build, or from a bundle.
	built origin = iota
	// pulled records copy the remote's, which may have moved on since.
	pulled
	// followed records come from a lookup that followed another record: the
	// remote's, or that of the latest build.
	followed
)

func recordOf(r Ref, in Inputs, o origin) record {
	return record{r, in.Fingerprint.Digest(), in.Key(), in.Source, o}
}

func (r record) retired() bool { return r.key == Key{} }

func (r record) asLatest() record {
	r.device = anyDevice
	return r
}

// anyDevice marks the record of a Ref's latest build, wherever that was.
var anyDevice Digest

func recordID(r Ref, device Digest) Digest {
	var w writer
	w.string(recordScheme)
	w.ref(r)
	w.digest(device)
	return sha256.Sum256(w.buf)
}

func (r record) encode() []byte {
	w := recordMagic.begin()
	w.ref(r.ref)
	w.digest(r.device)
	w.digest(Digest(r.key))
	w.digest(r.source)
	if r.origin != built {
		w.int(int64(r.origin))
	}
	return seal(w.buf)
}

var errOtherName = damaged("it belongs to another name")

func parseRecord(data []byte) (record, error) {
	body, err := recordMagic.unseal(data)
	if err != nil {
		return record{}, err
	}
	r := reader{buf: body}
	rec := record{ref: r.ref(), device: r.digest(), key: Key(r.digest()), source: r.digest()}
	if len(r.buf) > 0 {
		rec.origin = origin(r.size(int(followed)))
	}
	if r.failed {
		return record{}, errMalformed
	}
	return rec, nil
}

func decodeRecord(data []byte, id Digest) (record, error) {
	rec, err := parseRecord(data)
	if err == nil && recordID(rec.ref, rec.device) != id {
		return record{}, errOtherName
	}
	return rec, err
}

func (c *Cache) readRecord(id Digest, check fileCheck) (record, error) {
	return readStored(c.path(recordFolder, id), maxRecordSize, check, func(f storedFile) (record, error) {
		if f.stat.ModTime().Equal(voidTime) {
			return record{}, errVoid
		}
		data, err := f.readAll()
		if err != nil {
			return record{}, err
		}
		return decodeRecord(data, id)
	})
}
