// Package bundle opens bundle files, and keeps one open for lookups.
package bundle

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/clkit/clkit/cache/internal/format"
	"github.com/clkit/clkit/internal/sharedfile"
)

// maxBuffered limits a file that can only be read from its start, and so is held in memory.
const maxBuffered = 1 << 30

// A File is an open bundle.
type File struct {
	*format.Bundle
	io.Closer
}

// Open opens a bundle whose signature p accepts. With a nil fsys, name is an ordinary path.
func Open(fsys fs.FS, name string, p format.Policy) (_ *File, err error) {
	var f fs.File
	if fsys == nil {
		f, err = sharedfile.Open(name)
	} else {
		f, err = fsys.Open(name)
	}
	if err != nil {
		// Not wrapped, since callers take fs.ErrNotExist for an ordinary miss.
		return nil, fmt.Errorf("cannot be read: %s", err.Error())
	}
	b, err := read(f, p)
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	return &File{b, f}, nil
}

func read(f fs.File, p format.Policy) (*format.Bundle, error) {
	stat, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if !stat.Mode().IsRegular() {
		return nil, format.Damaged("it is not a regular file")
	}
	if data, ok := f.(io.ReaderAt); ok {
		return format.ReadBundle(data, stat.Size(), p)
	}
	if stat.Size() > maxBuffered {
		return nil, format.OverLimit("for a file without ReadAt, its size", maxBuffered)
	}
	whole, err := io.ReadAll(io.LimitReader(f, stat.Size()))
	if err != nil {
		return nil, err
	}
	return format.ReadBundle(bytes.NewReader(whole), stat.Size(), p)
}

// Each reads and visits every entry, until either fails.
func (f *File) Each(ctx context.Context, visit func(*format.Entry) error) error {
	keys, _ := f.Keys()
	for _, k := range keys {
		if err := ctx.Err(); err != nil {
			return err
		}
		e, err := f.Entry(k)
		if err == nil {
			err = visit(e)
		}
		if err != nil {
			return fmt.Errorf("entry %x: %w", k, err)
		}
	}
	return nil
}

// A Layer opens its bundle at the first lookup. It keeps the file open, so that
// replacing the file by rename does not disturb a running program.
type Layer struct {
	FS     fs.FS
	Name   string
	Policy format.Policy

	mu   sync.RWMutex // keeps Close from cutting a lookup short
	once sync.Once
	file *File
	err  error
}

func (l *Layer) String() string { return "bundle " + l.Name }

// withFile calls f with the open file. A bundle that fails to open is not tried again.
func withFile[T any](l *Layer, f func(*File) (T, error)) (zero T, _ error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	l.once.Do(func() { l.file, l.err = Open(l.FS, l.Name, l.Policy) })
	if l.err != nil {
		return zero, l.err
	}
	return f(l.file)
}

// Close closes the file. A later lookup opens it again.
func (l *Layer) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil {
		_ = l.file.Close()
		l.file, l.once = nil, sync.Once{}
	}
}

// Entry is [format.Bundle.Entry].
func (l *Layer) Entry(_ context.Context, _, k format.Digest) (*format.Entry, error) {
	return withFile(l, func(f *File) (*format.Entry, error) { return f.Entry(k) })
}

// Records is [format.Bundle.Records].
func (l *Layer) Records(_ context.Context, r format.Ref, device format.Digest) ([]format.Record, error) {
	return withFile(l, func(f *File) ([]format.Record, error) { return f.Records(r, device) })
}

// Devices is [format.Bundle.Devices]. A bundle that does not open has none.
func (l *Layer) Devices(r format.Ref) []format.Fingerprint {
	devices, _ := withFile(l, func(f *File) ([]format.Fingerprint, error) { return f.Devices(r), nil })
	return devices
}

// Contents returns the keys of the entries, and the names that lead to each.
func (l *Layer) Contents() (keys []format.Digest, names map[format.Digest][]format.Ref, err error) {
	names = map[format.Digest][]format.Ref{}
	keys, err = withFile(l, func(f *File) ([]format.Digest, error) {
		for rec := range f.AllRecords {
			names[rec.Key] = append(names[rec.Key], rec.Ref)
		}
		keys, _ := f.Keys()
		return keys, nil
	})
	return keys, names, err
}
