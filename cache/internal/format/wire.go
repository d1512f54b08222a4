package format

import (
	"encoding/binary"
	"maps"
	"slices"
)

// MaxItems bounds a list or map in a file. An item takes far more memory than
// the one byte that can claim it, and no real list comes near.
const MaxItems = 1 << 16

// A writer encodes the fields of hashes and files. Every string and list starts
// with its length, so different values never share an encoding. It stands in
// for encoding/json, whose first use in a process is a large share of a hit.
type writer struct{ buf []byte }

func (w *writer) int(n int64)     { w.buf = binary.AppendUvarint(w.buf, uint64(n)) }
func (w *writer) digest(d Digest) { w.buf = append(w.buf, d[:]...) }

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func (w *writer) string(s string) {
	w.int(int64(len(s)))
	w.buf = append(w.buf, s...)
}

func (w *writer) strings(list []string) { writeList(w, list, w.string) }

func (w *writer) stringMap(m map[string]string) {
	writeList(w, slices.Sorted(maps.Keys(m)), func(name string) {
		w.string(name)
		w.string(m[name])
	})
}

func (w *writer) fingerprint(f Fingerprint) {
	for _, s := range []string{f.Platform, f.PlatformVersion, f.Device, f.DeviceVersion, f.Driver} {
		w.string(s)
	}
	w.stringMap(f.Traits)
	w.stringMap(f.Settings)
}

func (w *writer) ref(r Ref) {
	w.string(r.Name)
	w.string(r.Version)
	w.strings(r.Options)
}

func writeList[T any](w *writer, list []T, write func(T)) {
	w.int(int64(len(list)))
	for _, item := range list {
		write(item)
	}
}

// A reader undoes a writer. After bad input it sets failed and yields zeros.
type reader struct {
	buf    []byte
	failed bool
}

func (r *reader) fail() { r.buf, r.failed = nil, true }

func (r *reader) int() int64 {
	n, width := binary.Uvarint(r.buf)
	if width <= 0 {
		r.fail()
		return 0
	}
	r.buf = r.buf[width:]
	return int64(n)
}

// size reads a number from 0 to limit.
func (r *reader) size(limit int) int {
	n := r.int()
	if n < 0 || n > int64(limit) {
		r.fail()
		return 0
	}
	return int(n)
}

func (r *reader) bytes(n int) []byte {
	if n > len(r.buf) {
		r.fail()
		return nil
	}
	taken := r.buf[:n]
	r.buf = r.buf[n:]
	return taken
}

func (r *reader) digest() (d Digest) {
	copy(d[:], r.bytes(len(d)))
	return d
}

func (r *reader) string() string    { return string(r.bytes(r.size(len(r.buf)))) }
func (r *reader) strings() []string { return readList(r, r.string) }
func (r *reader) count() int        { return r.size(min(MaxItems, len(r.buf))) }

func (r *reader) stringMap() map[string]string {
	n := r.count()
	if n == 0 {
		return nil
	}
	m := make(map[string]string, n)
	for range n {
		name := r.string()
		m[name] = r.string()
	}
	return m
}

func (r *reader) fingerprint() Fingerprint {
	return Fingerprint{
		Platform: r.string(), PlatformVersion: r.string(),
		Device: r.string(), DeviceVersion: r.string(), Driver: r.string(),
		Traits: r.stringMap(), Settings: r.stringMap(),
	}
}

func (r *reader) ref() Ref {
	return Ref{Name: r.string(), Version: r.string(), Options: r.strings()}
}

func readList[T any](r *reader, read func() T) []T {
	n := r.count()
	if n == 0 {
		return nil
	}
	list := make([]T, n)
	for i := range list {
		list[i] = read()
	}
	return list
}
