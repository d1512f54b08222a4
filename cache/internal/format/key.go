package format

import "crypto/sha256"

// Each kind of hash starts with its own scheme, so that no two kinds meet.
// Changing one orphans what is stored; a new file format does not need to.
const (
	keyScheme         = "clkit key 1"
	fingerprintScheme = "clkit fingerprint 1"
	recordScheme      = "clkit name 1"
)

// beginHash starts the input of a hash, with room for a usual one.
func beginHash(scheme string) *writer {
	w := &writer{make([]byte, 0, 256)}
	w.string(scheme)
	return w
}

// A Digest is a SHA-256 sum: a key, the id of a record, or the hash of a source or
// device. It is an alias, so that package cache's types need no conversion.
type Digest = [32]byte

// A Fingerprint describes a device and its driver. It converts to cache.Fingerprint.
type Fingerprint struct {
	Platform, PlatformVersion, Device, DeviceVersion, Driver string
	Traits, Settings                                         map[string]string
}

// Digest returns a hash of every field. Nil and empty maps are alike.
func (f Fingerprint) Digest() Digest {
	w := beginHash(fingerprintScheme)
	w.fingerprint(f)
	return sha256.Sum256(w.buf)
}

// A File is one of the files that a source was put together from.
type File struct {
	Name   string
	Digest Digest
}

// Inputs are what a compiled program depends on.
type Inputs struct {
	Version     string
	Source      Digest
	Options     []string
	Fingerprint Fingerprint
	Files       []File
}

// Key returns a hash of every field but Files.
func (in Inputs) Key() Digest {
	w := beginHash(keyScheme)
	w.string(in.Version)
	w.digest(in.Source)
	w.strings(in.Options)
	w.digest(in.Fingerprint.Digest())
	return sha256.Sum256(w.buf)
}
