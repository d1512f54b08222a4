package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
)

// Every file, in this format and all later ones, is a magic, a version, a body
// and a SHA-256 of those three. That is how a reader tells a newer file, which
// it leaves alone, from one with a damaged version, which it replaces.
const (
	formatVersion = 1

	magicSize    = 8
	envelopeHead = magicSize + 4
	trailerSize  = sha256.Size
)

// A magic marks a kind of file.
type magic string

const (
	entryMagic   magic = "clkit\x00en"
	recordMagic  magic = "clkit\x00nm"
	ledgerMagic  magic = "clkit\x00lg"
	retiredMagic magic = "clkit\x00rt"

	bundleMagic  magic = "clkit\x00bn"
	indexMagic   magic = "clkit\x00ix"
	voucherMagic magic = "clkit\x00sg"
)

var (
	errTruncated = damaged("it is cut short")
	errChecksum  = damaged("its checksum does not match")
	errMalformed = damaged("its fields are malformed")
)

func (m magic) begin() *writer {
	return &writer{buf: binary.LittleEndian.AppendUint32([]byte(m), formatVersion)}
}

func seal(data []byte) []byte {
	sum := sha256.Sum256(data)
	return append(data, sum[:]...)
}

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

// checkHead may be believed about a newer format only if the checksum holds.
func (m magic) checkHead(head []byte) error {
	switch version := binary.LittleEndian.Uint32(head[magicSize:]); {
	case magic(head[:magicSize]) != m || version == 0:
		return damaged("it does not start as clkit's files do")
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

func readAt(f io.ReaderAt, offset, size int64) ([]byte, error) {
	data := newBuffer(int(size))
	_, err := f.ReadAt(data, offset)
	if err == io.EOF {
		return nil, errTruncated
	}
	return data, err
}
