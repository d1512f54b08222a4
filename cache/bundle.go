package cache

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/clkit/clkit/internal/sharedfile"
)

// A bundleFile is an open bundle whose index has passed its checks.
type bundleFile struct {
	*index
	data io.ReaderAt
	file io.Closer
}

func openBundle(at place, p policy) (_ *bundleFile, err error) {
	var f fs.File
	if at.fsys == nil {
		f, err = sharedfile.Open(at.name)
	} else {
		f, err = at.fsys.Open(at.name)
	}
	if err != nil {
		// Not wrapped: a missing bundle is trouble, where a missing entry is not.
		return nil, fmt.Errorf("cannot be read: %s", err.Error())
	}
	defer func() {
		if err != nil {
			_ = f.Close()
		}
	}()
	stat, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if !stat.Mode().IsRegular() {
		return nil, errNotRegular
	}
	data, ok := f.(io.ReaderAt)
	if !ok {
		if stat.Size() > maxBufferedBundle {
			return nil, overLimit("for a file without ReadAt, its size", maxBufferedBundle)
		}
		whole, err := io.ReadAll(io.LimitReader(f, stat.Size()))
		if err != nil {
			return nil, err
		}
		data = bytes.NewReader(whole)
	}
	x, err := readIndex(data, stat.Size(), p)
	if err != nil {
		return nil, err
	}
	return &bundleFile{x, data, f}, nil
}

// A bundleLayer keeps its file open, so that replacing the file by rename does
// not disturb a running program.
type bundleLayer struct {
	at     place
	policy policy

	reading sync.RWMutex // keeps close from cutting a read short

	mu   sync.Mutex
	file *bundleFile
	err  error
}

func (b *bundleLayer) tier() Tier     { return TierBundle }
func (b *bundleLayer) String() string { return "bundle " + b.at.name }

func (b *bundleLayer) open() (*bundleFile, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.file == nil && b.err == nil {
		b.file, b.err = openBundle(b.at, b.policy)
	}
	return b.file, b.err
}

func (b *bundleLayer) close() {
	b.reading.Lock()
	defer b.reading.Unlock()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.file != nil {
		_ = b.file.file.Close()
		b.file = nil
	}
}

func (b *bundleLayer) entry(_ context.Context, _ Digest, k Key) (*Entry, error) {
	b.reading.RLock()
	defer b.reading.RUnlock()
	f, err := b.open()
	if err != nil {
		return nil, err
	}
	m, found := f.find(k)
	if !found {
		return nil, fs.ErrNotExist
	}
	return f.read(f.data, m)
}

func (b *bundleLayer) records(_ context.Context, r Ref, device Digest) ([]record, error) {
	f, err := b.open()
	if err != nil {
		return nil, err
	}
	var found []named
	for _, n := range f.namesOf(r) {
		if n := f.named(n); device == anyDevice || device == n.device {
			found = append(found, n)
		}
	}
	if len(found) == 0 {
		return nil, fs.ErrNotExist
	}
	// Devices that were warmed at different times may differ in their source.
	newest := found[max(slices.IndexFunc(found, func(n named) bool { return n.latest }), 0)].source
	var records []record
	for _, n := range found {
		if n.source == newest {
			records = append(records, n.record)
		}
	}
	return records, nil
}

func (x *index) namesOf(r Ref) []bundleName {
	start, _ := slices.BinarySearchFunc(x.names, r, func(n bundleName, r Ref) int { return compareRefs(n.ref, r) })
	end := start
	for end < len(x.names) && compareRefs(x.names[end].ref, r) == 0 {
		end++
	}
	return x.names[start:end]
}

// covers lists the devices that the bundle has r for.
func (b *bundleLayer) covers(r Ref) (devices []Fingerprint) {
	if f, err := b.open(); err == nil {
		for _, n := range f.namesOf(r) {
			devices = append(devices, f.devices[f.members[n.member].device])
		}
	}
	return devices
}
