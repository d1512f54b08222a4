package cache

import (
	"errors"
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
