package cache

import (
	"bytes"
	"fmt"
	"maps"
	"sync"
)

// A Part names one piece of an entry. Names other than these are kept too.
type Part string

const (
	// PartBinary is what the driver exported. Only a pending entry lacks it.
	PartBinary Part = "binary"
	// PartMachineCode is the binary, compiled further for one device.
	PartMachineCode Part = "machine_code"
	// PartSource is the self-contained source text.
	PartSource Part = "source"
	// PartLog is the compiler's output.
	PartLog Part = "log"
	// PartSignatures describes the kernels' arguments.
	PartSignatures Part = "signatures"
)

// An Entry is one compiled program. The zero value is an empty pending entry.
// Many goroutines may read, clone or store one at once, while none changes it.
type Entry struct {
	Info
	parts map[Part]content
}

// content is a part's immutable bytes, which clones share.
type content struct {
	rawSize int
	raw     []byte // nil if the part was read from a file
	packed  func() ([]byte, error)
}

// Has reports whether the entry holds p.
func (e *Entry) Has(p Part) bool {
	_, ok := e.parts[p]
	return ok
}

// Part returns the bytes of p in a slice that the caller owns, or nil if the
// entry lacks it. Each call decompresses. An error wraps [ErrDamaged].
func (e *Entry) Part(p Part) ([]byte, error) {
	part, ok := e.parts[p]
	if !ok || part.raw != nil {
		return bytes.Clone(part.raw), nil
	}
	data, err := part.packed()
	if err == nil {
		data, err = decompress(data, part.rawSize)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: part %q: %w", ErrDamaged, p, err)
	}
	return data, nil
}

// SetPart sets p to a copy of data, or removes p if data is empty.
func (e *Entry) SetPart(p Part, data []byte) {
	if len(data) == 0 {
		delete(e.parts, p)
		return
	}
	if e.parts == nil {
		e.parts = map[Part]content{}
	}
	raw := bytes.Clone(data)
	e.parts[p] = content{
		rawSize: len(raw),
		raw:     raw,
		packed:  sync.OnceValues(func() ([]byte, error) { return compress(raw) }),
	}
}

// Clone returns an independent copy. The parts that stay unchanged in it,
// unknown ones too, are stored again without being compressed again.
func (e *Entry) Clone() *Entry {
	return &Entry{Info: e.clone(), parts: maps.Clone(e.parts)}
}
