package cache

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
)

// A keyForm is how PEM holds one half of an Ed25519 key (RFC 8410): fixed DER
// and then 32 bytes. It spares every program crypto/x509 and, with it, net.
type keyForm struct{ label, prefix string }

var (
	publicForm  = keyForm{"PUBLIC KEY", "\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00"}
	privateForm = keyForm{"PRIVATE KEY", "\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20"}
)

// EncodePublicKey returns key as a PEM file, in the form that OpenSSL writes.
func EncodePublicKey(key ed25519.PublicKey) []byte { return publicForm.encode(key) }

// EncodePrivateKey returns key as an unencrypted PKCS #8 PEM file.
func EncodePrivateKey(key ed25519.PrivateKey) []byte { return privateForm.encode(key.Seed()) }

// ParsePublicKeys reads one or more PEM public keys. Text between them is ignored.
func ParsePublicKeys(data []byte) ([]ed25519.PublicKey, error) {
	raw, err := publicForm.parse(data)
	return convert(raw, func(key []byte) ed25519.PublicKey { return key }), err
}

// ParsePrivateKey reads one PEM private key. Its errors never quote data.
func ParsePrivateKey(data []byte) (ed25519.PrivateKey, error) {
	seeds, err := privateForm.parse(data)
	if err != nil {
		return nil, err
	}
	if len(seeds) > 1 {
		return nil, errors.New("it holds several private keys; keep one")
	}
	return ed25519.NewKeyFromSeed(seeds[0]), nil
}

func (f keyForm) encode(key []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: f.label, Bytes: append([]byte(f.prefix), key...)})
}

func (f keyForm) parse(data []byte) ([][]byte, error) {
	data = bytes.ReplaceAll(data, []byte("\ufeff"), nil)
	// Files that were joined without their last newline.
	data = bytes.ReplaceAll(data, []byte("----------"), []byte("-----\n-----"))
	var keys [][]byte
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != f.label {
			return nil, fmt.Errorf("it holds a %.40q where a %q belongs", block.Type, f.label)
		}
		key, found := bytes.CutPrefix(block.Bytes, []byte(f.prefix))
		if !found || len(key) != ed25519.SeedSize {
			return nil, errors.New("it holds a key that is not Ed25519; make one with clcache keygen")
		}
		keys = append(keys, key)
	}
	switch {
	case len(keys) != bytes.Count(data, []byte("-----BEGIN")):
		return nil, errors.New("a key in it is cut short or has lost its line breaks")
	case len(keys) == 0:
		return nil, fmt.Errorf("it holds no %q in PEM form; make one with clcache keygen", f.label)
	}
	return keys, nil
}
