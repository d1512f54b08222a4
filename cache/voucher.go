package cache

import (
	"crypto/ed25519"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

var (
	// ErrUnsigned means that something needs a signature and has none.
	ErrUnsigned = errors.New("unsigned")
	// ErrBadSignature means that something was altered after it was signed, or
	// that its signer is not trusted. The message says which.
	ErrBadSignature = errors.New("bad signature")

	errAltered = fmt.Errorf("%w: it was altered after it was signed", ErrBadSignature)
)

const (
	signatureScheme = "clkit signature 1"
	voucherSize     = envelopeHead + 8 + ed25519.PublicKeySize + ed25519.SignatureSize + trailerSize
)

// A voucher travels with a sealed file. It states the file's size and signs its
// checksum, which covers the kind of file, its key or name, and its content.
type voucher struct {
	size      uint64
	signer    [ed25519.PublicKeySize]byte // zero if unsigned
	signature [ed25519.SignatureSize]byte
}

func checksumOf(file []byte) Digest { return Digest(file[len(file)-trailerSize:]) }

func signedMessage(file []byte) []byte {
	var w writer
	w.string(signatureScheme)
	w.digest(checksumOf(file))
	return w.buf
}

// vouchFor returns the encoded voucher for a file, unsigned if key is nil.
func vouchFor(file []byte, key ed25519.PrivateKey) []byte {
	var v voucher
	if key != nil {
		copy(v.signer[:], publicHalf(key))
		copy(v.signature[:], ed25519.Sign(key, signedMessage(file)))
	}
	head := binary.LittleEndian.AppendUint64(voucherMagic.begin().buf, uint64(len(file)))
	return seal(slices.Concat(head, v.signer[:], v.signature[:]))
}

func publicHalf(key ed25519.PrivateKey) ed25519.PublicKey {
	return ed25519.PublicKey(key[ed25519.SeedSize:])
}

func decodeVoucher(data []byte, limit uint64) (v voucher, err error) {
	if len(data) < voucherSize {
		return v, errTruncated
	}
	body, err := voucherMagic.unseal(data)
	if err != nil {
		return v, err
	}
	r := reader{buf: body}
	v.size = binary.LittleEndian.Uint64(r.bytes(8))
	copy(v.signer[:], r.bytes(len(v.signer)))
	copy(v.signature[:], r.bytes(len(v.signature)))
	switch {
	case v.size > limit:
		return v, damaged(overLimit("its size", limit).Error())
	case v.size < envelopeHead+trailerSize:
		return v, errMalformed
	}
	return v, nil
}

func (v voucher) signed() bool { return v.signer != voucher{}.signer }

// blame calls a wrong checksum under a signature an alteration.
func (v voucher) blame(err error) error {
	if v.signed() && errors.Is(err, errChecksum) {
		return fmt.Errorf("%w (%w)", errAltered, err)
	}
	return err
}

// A policy says whose signatures count. With unsigned and no keys, none is checked.
type policy struct {
	keys     []ed25519.PublicKey
	unsigned bool
}

// remotePolicy also trusts what this cache signs.
func (c *config) remotePolicy() policy {
	p := policy{c.trusted, c.allowUnsigned}
	if c.signingKey != nil && (len(p.keys) > 0 || !p.unsigned) {
		p.keys = append(slices.Clip(p.keys), publicHalf(c.signingKey))
	}
	return p
}

func (c *config) bundlePolicy() policy {
	if len(c.trusted) == 0 {
		return policy{unsigned: true}
	}
	return c.remotePolicy()
}

// check verifies the signature on file's checksum. Decoding file verifies that checksum.
func (p policy) check(v voucher, file []byte) error {
	signer := ed25519.PublicKey(v.signer[:])
	switch {
	case uint64(len(file)) < v.size:
		return errTruncated
	case uint64(len(file)) > v.size:
		return damaged("it is longer than it states")
	case p.unsigned && (!v.signed() || len(p.keys) == 0):
		return nil
	case !v.signed():
		return fmt.Errorf("it is %w; sign it, or set %s=true if whoever can write it may run code as you", ErrUnsigned, envAllowUnsigned)
	case !ed25519.Verify(signer, signedMessage(file), v.signature[:]):
		return errAltered
	case !slices.ContainsFunc(p.keys, func(k ed25519.PublicKey) bool { return k.Equal(signer) }):
		return fmt.Errorf("%w: unknown signer %x; if you trust it, add its public key to %s", ErrBadSignature, v.signer[:8], envTrustedKeys)
	}
	return nil
}

// refused reports whether err finds fault with what was read, not with the reading.
func refused(err error) bool {
	return errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewerFormat) ||
		errors.Is(err, ErrUnsigned) || errors.Is(err, ErrBadSignature)
}
