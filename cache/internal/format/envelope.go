// Package format encodes and decodes every file that the cache stores or sends:
// entries, name records, the ledger, bundles and signatures. docs/cache.md gives
// their layouts.
//
// It opens no file and takes no lock. Decoders accept any bytes: they check sizes
// before they allocate, and [Refused] recognizes their errors.
package format

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
)

// The reasons to refuse a file. Package cache exports and documents them.
var (
	ErrDamaged      = errors.New("damaged")
	ErrNewerFormat  = errors.New("written in a newer format")
	ErrUnsigned     = errors.New("unsigned")
	ErrBadSignature = errors.New("bad signature")

	errTruncated = Damaged("it is cut short")
	errChecksum  = Damaged("its checksum does not match")
	errMalformed = Damaged("its fields are malformed")
	errFileSize  = Damaged("it is not of the size that it states")
)

// Refused reports whether err is about a file's content, and not a failure to read it.
func Refused(err error) bool {
	return errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewerFormat) ||
		errors.Is(err, ErrUnsigned) || errors.Is(err, ErrBadSignature)
}

// Damaged returns an [ErrDamaged] with its reason.
func Damaged(why string) error { return fmt.Errorf("%w: %s", ErrDamaged, why) }

// OverLimit returns the error for something that takes more than limit bytes.
func OverLimit(what string, limit int64) error {
	return errors.New(what + " is over the limit of " + humanize.IBytes(uint64(limit)))
}

// Every file, in this format and all later ones, is a magic, a version, a body
// and a SHA-256 of those three. That is how a reader tells a newer file, which
// it leaves alone, from one with a damaged version, which it replaces.
const (
	formatVersion = 1

	magicSize    = 8
	envelopeHead = magicSize + 4
	trailerSize  = sha256.Size

	// largeFile is the size above which a file's checksum is verified before it is
	// loaded, so that a large bad one costs no memory. Good ones this large are
	// rare enough to be read twice.
	largeFile = 16 << 20
)

// A magic marks a kind of file.
type magic string

const (
	entryMagic   magic = "clkit\x00en"
	recordMagic  magic = "clkit\x00nm"
	ledgerMagic  magic = "clkit\x00lg"
	retiredMagic magic = "clkit\x00rt"

	bundleMagic    magic = "clkit\x00bn"
	indexMagic     magic = "clkit\x00ix"
	signatureMagic magic = "clkit\x00sg"
)

func (m magic) begin() *writer {
	return &writer{buf: binary.LittleEndian.AppendUint32([]byte(m), formatVersion)}
}

func seal(data []byte) []byte {
	sum := sha256.Sum256(data)
	return append(data, sum[:]...)
}

func checksumOf(file []byte) Digest { return Digest(file[len(file)-trailerSize:]) }

// unseal checks a whole file and returns its body.
func (m magic) unseal(data []byte) ([]byte, error) {
	end := len(data) - trailerSize
	if end < envelopeHead {
		return nil, errTruncated
	}
	if sha256.Sum256(data[:end]) != Digest(data[end:]) {
		return nil, errChecksum
	}
	if err := m.checkHead(data); err != nil {
		return nil, err
	}
	return data[envelopeHead:end], nil
}

// checkHead checks the magic and the version. A damaged version can look newer,
// so a caller that gets [ErrNewerFormat] must verify the checksum too.
func (m magic) checkHead(head []byte) error {
	switch version := binary.LittleEndian.Uint32(head[magicSize:]); {
	case magic(head[:magicSize]) != m || version == 0:
		return Damaged("it does not start as clkit's files do")
	case version > formatVersion:
		return fmt.Errorf("%w (%d, where this clkit reads %d); upgrade clkit to use it", ErrNewerFormat, version, formatVersion)
	}
	return nil
}

// checkTrailer verifies a file's checksum without holding the file in memory.
func checkTrailer(f io.ReaderAt, size int64) error {
	if size < envelopeHead+trailerSize {
		return errTruncated
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, io.NewSectionReader(f, 0, size-trailerSize)); err != nil {
		return err
	}
	trailer, err := readAt(f, size-trailerSize, trailerSize)
	if err != nil {
		return err
	}
	if !bytes.Equal(hash.Sum(nil), trailer) {
		return errChecksum
	}
	return nil
}

// ReadAll reads a whole file of the given size.
func ReadAll(f io.ReaderAt, size int64) ([]byte, error) {
	if size > largeFile {
		if err := checkTrailer(f, size); err != nil {
			return nil, err
		}
	}
	return readAt(f, 0, size)
}

func readAt(f io.ReaderAt, offset, size int64) ([]byte, error) {
	data := newBuffer(int(size))
	_, err := f.ReadAt(data, offset)
	if err == io.EOF {
		return nil, errTruncated
	}
	return data, err
}
