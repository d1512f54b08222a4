package format

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"time"
)

// A State ranks an entry by how much work is left when it is loaded.
type State int

// The states, as cache.State describes them.
const (
	Pending State = iota
	Binary
	Ready
)

// StateNames holds the name of each state.
var StateNames = []string{"pending", "binary", "ready"}

func (s State) String() string {
	if s < Pending || s > Ready {
		return fmt.Sprintf("State(%d)", int(s))
	}
	return StateNames[s]
}

// The parts that the cache itself treats specially.
const (
	PartBinary = "binary"
	PartSource = "source"
	PartLog    = "log"
)

// Info is an entry's metadata. cache.Info describes the fields.
type Info struct {
	Key               Digest
	Label, Note, Host string
	Inputs            Inputs
	State             State
	Kernels           []string
	CompileTime       time.Duration
	Created           time.Time

	Size, RawSize int64     // set by decoding
	LastUsed      time.Time // set by the directory
}

// An Entry is one compiled program.
type Entry struct {
	Info
	Parts Parts
}

// An entry's body is the length and CRC-32 of its metadata, the metadata, and
// the compressed parts. The CRC lets a listing stop reading after the metadata.
const (
	entryHead = envelopeHead + 4 + 4

	// The limits are hundreds of times what real programs need, and bound what
	// a bad file can make a reader allocate.
	MaxEntrySize    = 256 << 20
	maxRawSize      = 512 << 20 // all parts together
	maxMetadataSize = 4 << 20

	// maxExpansion is zstd's best: a block of 128 KiB from four bytes.
	maxExpansion = 128 << 10 / 4
	// usualMetadataSize lets one read serve a listing for nearly every entry.
	usualMetadataSize = 4 << 10
)

// An extent is a row of the metadata's table of parts.
type extent struct {
	name                string
	rawSize, packedSize int
}

// Encode returns the file for e, unless a reader would refuse it.
func (e *Entry) Encode() ([]byte, error) {
	if e.State < Pending || e.State > Ready {
		return nil, fmt.Errorf("it has the unknown %v", e.State)
	}
	if e.State != Pending && !e.Parts.Has(PartBinary) {
		return nil, fmt.Errorf("it is %v but its binary is empty", e.State)
	}
	var extents []extent
	var packed [][]byte
	var rawSize int64
	for _, name := range slices.Sorted(maps.Keys(e.Parts)) {
		part := e.Parts[name]
		if rawSize += int64(part.rawSize); rawSize > maxRawSize {
			return nil, OverLimit("its content", maxRawSize)
		}
		data, err := part.packed()
		if err != nil {
			return nil, err
		}
		extents = append(extents, extent{name, part.rawSize, len(data)})
		packed = append(packed, data)
	}
	metadata := encodeMetadata(e.Info, extents)
	if len(metadata) > maxMetadataSize {
		return nil, OverLimit("its metadata", maxMetadataSize)
	}
	data := joinEntry(metadata, packed...)
	if len(data) > MaxEntrySize {
		return nil, OverLimit("its file", MaxEntrySize)
	}
	if _, _, err := decodeMetadata(metadata, e.Key, int64(len(data))); err != nil {
		return nil, fmt.Errorf("its options, files or kernels are over the limit of %d items", MaxItems)
	}
	return data, nil
}

func joinEntry(metadata []byte, packed ...[]byte) []byte {
	head := binary.LittleEndian.AppendUint32(entryMagic.begin().buf, uint32(len(metadata)))
	head = binary.LittleEndian.AppendUint32(head, crc32.ChecksumIEEE(metadata))
	return seal(slices.Concat(append([][]byte{head, metadata}, packed...)...))
}

func encodeMetadata(i Info, extents []extent) []byte {
	w := new(writer)
	w.digest(i.Key)
	w.string(i.Label)
	w.string(i.Inputs.Version)
	w.digest(i.Inputs.Source)
	w.strings(i.Inputs.Options)
	w.fingerprint(i.Inputs.Fingerprint)
	writeList(w, i.Inputs.Files, func(f File) {
		w.string(f.Name)
		w.digest(f.Digest)
	})
	w.int(int64(i.State))
	w.string(i.Note)
	w.strings(i.Kernels)
	w.int(int64(i.CompileTime))
	w.string(i.Host)
	w.int(i.Created.UnixNano())
	writeList(w, extents, func(x extent) {
		w.string(x.name)
		w.int(int64(x.rawSize))
		w.int(int64(x.packedSize))
	})
	return w.buf
}

// decodeMetadata checks the metadata against the file's name and size. It
// ignores bytes after the last field, which leaves room for optional ones.
func decodeMetadata(metadata []byte, want Digest, fileSize int64) (Info, []extent, error) {
	r := &reader{buf: metadata}
	info := Info{
		Key:   r.digest(),
		Label: r.string(),
		Inputs: Inputs{
			Version:     r.string(),
			Source:      r.digest(),
			Options:     r.strings(),
			Fingerprint: r.fingerprint(),
			Files:       readList(r, func() File { return File{r.string(), r.digest()} }),
		},
		State:       State(r.size(int(Ready))),
		Note:        r.string(),
		Kernels:     r.strings(),
		CompileTime: time.Duration(r.int()),
		Host:        r.string(),
		Created:     time.Unix(0, r.int()).UTC(),
		Size:        fileSize,
	}
	extents := readList(r, func() extent { return extent{r.string(), r.size(maxRawSize), r.size(MaxEntrySize)} })
	if r.failed {
		return Info{}, nil, errMalformed
	}
	if info.Key != want || info.Inputs.Key() != want {
		return Info{}, nil, Damaged("it belongs to another key")
	}
	size, hasBinary := int64(entryHead+len(metadata)+trailerSize), false
	for n, x := range extents {
		inOrder := n == 0 || extents[n-1].name < x.name
		if !inOrder || x.rawSize == 0 || int64(x.rawSize) > int64(x.packedSize)*maxExpansion {
			return Info{}, nil, errMalformed
		}
		size += int64(x.packedSize)
		info.RawSize += int64(x.rawSize)
		hasBinary = hasBinary || x.name == PartBinary
	}
	switch {
	case size != fileSize:
		return Info{}, nil, errFileSize
	case info.RawSize > maxRawSize:
		return Info{}, nil, Damaged(OverLimit("its content", maxRawSize).Error())
	case info.State != Pending && !hasBinary:
		return Info{}, nil, Damaged("it has no binary")
	}
	return info, extents, nil
}

// metadataEnd returns where the parts start, given a file's first bytes.
func metadataEnd(head []byte) int64 {
	return entryHead + int64(binary.LittleEndian.Uint32(head[envelopeHead:]))
}

// metadataOf returns the checked metadata from a file's first bytes.
func metadataOf(data []byte) ([]byte, error) {
	if len(data) < entryHead {
		return nil, errTruncated
	}
	end := metadataEnd(data)
	if end > min(int64(len(data)), entryHead+maxMetadataSize) {
		return nil, errMalformed
	}
	metadata := data[entryHead:end]
	if crc32.ChecksumIEEE(metadata) != binary.LittleEndian.Uint32(data[envelopeHead+4:]) {
		return nil, errChecksum
	}
	return metadata, nil
}

// DecodeEntry checks a whole file. The entry keeps data.
func DecodeEntry(data []byte, want Digest) (*Entry, error) {
	if _, err := entryMagic.unseal(data); err != nil {
		return nil, err
	}
	metadata, err := metadataOf(data)
	if err != nil {
		return nil, err
	}
	info, extents, err := decodeMetadata(metadata, want, int64(len(data)))
	if err != nil {
		return nil, err
	}
	e := &Entry{Info: info, Parts: make(Parts, len(extents))}
	rest := reader{buf: data[metadataEnd(data):]}
	for _, x := range extents {
		packed := rest.bytes(x.packedSize)
		e.Parts[x.name] = part{rawSize: x.rawSize, packed: func() ([]byte, error) { return packed, nil }}
	}
	return e, nil
}

// DecodeInfo reads only the metadata. The exception is a file that claims a newer
// format, which only its checksum can tell from a damaged one.
func DecodeInfo(f io.ReaderAt, size int64, want Digest) (Info, error) {
	if size < envelopeHead+trailerSize {
		return Info{}, errTruncated
	}
	head, err := readAt(f, 0, min(size, usualMetadataSize))
	if err != nil {
		return Info{}, err
	}
	if err := entryMagic.checkHead(head); errors.Is(err, ErrNewerFormat) {
		return Info{}, cmp.Or(checkTrailer(f, size), err)
	} else if err != nil {
		return Info{}, err
	}
	if end := metadataEnd(head); end > int64(len(head)) && end <= min(size, entryHead+maxMetadataSize) {
		if head, err = readAt(f, 0, end); err != nil {
			return Info{}, err
		}
	}
	metadata, err := metadataOf(head)
	if err != nil {
		return Info{}, err
	}
	info, _, err := decodeMetadata(metadata, want, size)
	return info, err
}
