package format

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const (
	// compressionLevel is the best that keeps a store far cheaper than the
	// compile before it. The next takes several times as long and as much memory.
	compressionLevel = zstd.SpeedBetterCompression
	// compressionWindow spans a large binary; the encoder allocates this much.
	compressionWindow = 4 << 20
	// decodeSlack is the room past the end that zstd's fastest copy loop needs.
	decodeSlack = 16
)

// Parts holds an entry's contents by name. A part never changes, so copies of
// the map share its bytes, and it is compressed at most once.
type Parts map[string]part

type part struct {
	rawSize int
	raw     []byte // nil if the part was read from a file
	packed  func() ([]byte, error)
}

// Has reports whether there is a part of that name.
func (ps Parts) Has(name string) bool { return ps[name].packed != nil }

// Get returns a part in a slice that the caller owns, or nil if there is none.
func (ps Parts) Get(name string) ([]byte, error) {
	p, ok := ps[name]
	if !ok || p.raw != nil {
		return bytes.Clone(p.raw), nil
	}
	data, err := p.packed()
	if err == nil {
		data, err = decompress(data, p.rawSize)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: part %q: %w", ErrDamaged, name, err)
	}
	return data, nil
}

// Set sets a part to a copy of data, or removes it if data is empty.
func (ps *Parts) Set(name string, data []byte) {
	if len(data) == 0 {
		delete(*ps, name)
		return
	}
	if *ps == nil {
		*ps = Parts{}
	}
	raw := bytes.Clone(data)
	(*ps)[name] = part{len(raw), raw, sync.OnceValues(func() ([]byte, error) { return compress(raw) })}
}

// Verify decompresses every part.
func (ps Parts) Verify() error {
	for name := range ps {
		if _, err := ps.Get(name); err != nil {
			return err
		}
	}
	return nil
}

// encoder is shared: its tables take megabytes, and stores are too far apart for
// taking turns to matter. A process that only hits never makes it.
var encoder = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil,
		zstd.WithEncoderLevel(compressionLevel),
		zstd.WithWindowSize(compressionWindow),
		zstd.WithLowerEncoderMem(true),
		zstd.WithEncoderConcurrency(1),
		zstd.WithEncoderCRC(false)) // the file's own checksum covers it
})

// decoders are pooled, so that hits run side by side.
var decoders sync.Pool

func compress(raw []byte) ([]byte, error) {
	enc, err := encoder()
	if err != nil {
		return nil, err
	}
	return enc.EncodeAll(raw, nil), nil
}

var errWrongSize = errors.New("it is not of the size that the entry states")

// decompress never grows past rawSize, whatever packed claims or holds.
func decompress(packed []byte, rawSize int) ([]byte, error) {
	var frame zstd.Header
	if err := frame.Decode(packed); err != nil {
		return nil, err
	}
	if frame.HasFCS && frame.FrameContentSize != uint64(rawSize) {
		return nil, errWrongSize
	}
	dec, ok := decoders.Get().(*zstd.Decoder)
	if !ok {
		var err error
		dec, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
		if err != nil {
			return nil, err
		}
	}
	defer decoders.Put(dec)
	raw, err := dec.DecodeAll(packed, newBuffer(rawSize + decodeSlack)[:0])
	if err != nil {
		return nil, err
	}
	if len(raw) != rawSize {
		return nil, errWrongSize
	}
	return raw, nil
}
