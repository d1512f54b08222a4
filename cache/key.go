package cache

import (
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/clkit/clkit/cache/internal/format"
)

// A Digest is a SHA-256 sum. Its text form is hexadecimal.
type Digest [32]byte

// String returns the digest in hexadecimal.
func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// MarshalText implements [encoding.TextMarshaler].
func (d Digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Digest) UnmarshalText(text []byte) error {
	raw, err := hex.AppendDecode(nil, text)
	if err != nil || len(raw) != len(d) {
		return fmt.Errorf("%q is not %d hexadecimal digits", text, 2*len(d))
	}
	*d = Digest(raw)
	return nil
}

// A Key identifies an entry. Its text form is hexadecimal.
type Key [32]byte

// String returns the key in hexadecimal.
func (k Key) String() string { return Digest(k).String() }

// MarshalText implements [encoding.TextMarshaler].
func (k Key) MarshalText() ([]byte, error) { return Digest(k).MarshalText() }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (k *Key) UnmarshalText(text []byte) error { return (*Digest)(k).UnmarshalText(text) }

// A Fingerprint is everything about a device and its driver that can change the
// code that they produce.
type Fingerprint struct {
	Platform        string `json:"platform"`
	PlatformVersion string `json:"platform_version"`
	Device          string `json:"device"`
	DeviceVersion   string `json:"device_version"`
	Driver          string `json:"driver"` // the driver's version

	// Traits describe the device and its host: address bits, byte order,
	// extensions, operating system and so on. [Info.Superseded] takes a trait
	// with "extensions" in its name to belong to the driver and all others to
	// the hardware, and one whose name starts with "cpu" to mark a processor.
	Traits map[string]string `json:"traits,omitempty"`
	// Settings are the driver's environment variables that change its code.
	Settings map[string]string `json:"settings,omitempty"`
}

// Digest returns a hash of every field. Nil and empty maps are alike.
func (f Fingerprint) Digest() Digest { return format.Fingerprint(f).Digest() }

// A File is one of the files that a source was put together from.
type File struct {
	Name   string `json:"name"`
	Digest Digest `json:"digest"`
}

// Inputs are what a compiled program depends on.
type Inputs struct {
	Version     string      `json:"version"`
	Source      Digest      `json:"source"` // of the self-contained text
	Options     []string    `json:"options,omitempty"`
	Fingerprint Fingerprint `json:"fingerprint"`

	// Files lists the main file and then its headers. It serves
	// [Cache.Explain] and is not part of the key.
	Files []File `json:"files,omitempty"`
}

// Key returns a hash of every field but Files.
func (in Inputs) Key() Key { return in.hashed().Key() }

// hashed converts the fields that the key covers.
func (in Inputs) hashed() format.Inputs {
	return format.Inputs{Version: in.Version, Source: in.Source, Options: in.Options, Fingerprint: format.Fingerprint(in.Fingerprint)}
}

// stored converts every field.
func (in Inputs) stored() format.Inputs {
	out := in.hashed()
	out.Files = convert(in.Files, func(f File) format.File { return format.File{Name: f.Name, Digest: f.Digest} })
	return out
}

func inputsOf(in format.Inputs) Inputs {
	files := convert(in.Files, func(f format.File) File { return File{f.Name, f.Digest} })
	return Inputs{in.Version, in.Source, in.Options, Fingerprint(in.Fingerprint), files}
}

// convert applies f to each item. An empty list becomes nil.
func convert[A, B any](from []A, f func(A) B) []B {
	to := slices.Grow([]B(nil), len(from))
	for _, item := range from {
		to = append(to, f(item))
	}
	return to
}
