package format

import (
	"bytes"
	"crypto/ed25519"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	signatureScheme = "clkit signature 1"
	signatureSize   = envelopeHead + 8 + ed25519.PublicKeySize + ed25519.SignatureSize + trailerSize
)

var errAltered = fmt.Errorf("%w: it was altered after it was signed", ErrBadSignature)

// A signature block travels with another file. It states that file's size and
// signs its checksum, which covers the kind of file, its key or name, and its content.
type signature struct {
	size   int64
	signer ed25519.PublicKey // zeros if unsigned
	value  []byte
}

func signedMessage(file []byte) []byte {
	w := beginHash(signatureScheme)
	w.digest(checksumOf(file))
	return w.buf
}

// Sign returns the signature block for a file. With a nil key it states only the size.
func Sign(file []byte, key ed25519.PrivateKey) []byte {
	signed := make([]byte, ed25519.PublicKeySize+ed25519.SignatureSize)
	if key != nil {
		signed = slices.Concat(key[ed25519.SeedSize:], ed25519.Sign(key, signedMessage(file)))
	}
	return seal(append(binary.LittleEndian.AppendUint64(signatureMagic.begin().buf, uint64(len(file))), signed...))
}

func decodeSignature(data []byte, limit int64) (s signature, err error) {
	if len(data) < signatureSize {
		return s, errTruncated
	}
	body, err := signatureMagic.unseal(data)
	if err != nil {
		return s, err
	}
	s = signature{int64(binary.LittleEndian.Uint64(body)), body[8:][:ed25519.PublicKeySize], body[8+ed25519.PublicKeySize:]}
	switch {
	case s.size < 0 || s.size > limit:
		return s, Damaged(OverLimit("its size", limit).Error())
	case s.size < envelopeHead+trailerSize:
		return s, errMalformed
	}
	return s, nil
}

func (s signature) signed() bool { return Digest(s.signer) != Digest{} }

// explain reports a wrong checksum in a signed file as an alteration.
func (s signature) explain(err error) error {
	if s.signed() && errors.Is(err, errChecksum) {
		return fmt.Errorf("%w (%w)", errAltered, err)
	}
	return err
}

// A Policy says whose signatures count. With Unsigned and no Keys, none is checked.
type Policy struct {
	Keys     []ed25519.PublicKey
	Unsigned bool // a file without a signature is accepted
}

// check verifies the signature on file's checksum. Decoding file verifies that checksum.
func (p Policy) check(s signature, file []byte) error {
	switch {
	case int64(len(file)) < s.size:
		return errTruncated
	case int64(len(file)) > s.size:
		return Damaged("it is longer than it states")
	case p.Unsigned && (!s.signed() || len(p.Keys) == 0):
		return nil
	case !s.signed():
		return fmt.Errorf("it is %w; sign it, or set CLKIT_ALLOW_UNSIGNED=true if whoever can write it may run code as you", ErrUnsigned)
	case !ed25519.Verify(s.signer, signedMessage(file), s.value):
		return errAltered
	case !slices.ContainsFunc(p.Keys, func(k ed25519.PublicKey) bool { return k.Equal(s.signer) }):
		return fmt.Errorf("%w: unknown signer %x; if you trust it, add its public key to CLKIT_TRUSTED_KEYS", ErrBadSignature, s.signer[:8])
	}
	return nil
}

// ReadSigned reads a signature block and then a file of up to limit bytes. It
// passes the file to decode only if p accepts the signature.
func ReadSigned[T any](r io.Reader, limit int64, p Policy, decode func([]byte) (T, error)) (zero T, _ error) {
	head, err := readUpTo(r, signatureSize)
	if err != nil {
		return zero, err
	}
	if bytes.HasPrefix(head, []byte(entryMagic)) || bytes.HasPrefix(head, []byte(recordMagic)) {
		return zero, fmt.Errorf("it is %w: it was copied from a cache directory; use clcache push", ErrUnsigned)
	}
	s, err := decodeSignature(head, limit)
	if err != nil {
		return zero, err
	}
	file, err := readUpTo(r, s.size+1)
	if err == nil {
		err = p.check(s, file)
	}
	if err != nil {
		return zero, err
	}
	value, err := decode(file)
	return value, s.explain(err)
}

// readUpTo, unlike [io.ReadFull], tells a short object from a broken connection.
func readUpTo(r io.Reader, size int64) ([]byte, error) {
	buf := bytes.NewBuffer(newBuffer(int(min(size, largeFile)) + bytes.MinRead)[:0])
	_, err := buf.ReadFrom(io.LimitReader(r, size))
	return buf.Bytes(), err
}
