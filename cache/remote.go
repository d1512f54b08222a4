package cache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"time"
)

// A Store holds the objects of a [Remote]. It need not be trusted, since what it
// returns is checked. Names are lower-case letters, digits and dots, in parts
// joined by slashes. Its methods must be safe for concurrent use, and return
// once ctx ends. Package storetest tests an implementation.
//
// If a Store has a String method, messages use it, so it must hold no secret.
// Stores with the same String, or else equal ones, share one [RemoteTimeout].
type Store interface {
	// Get opens an object. The error wraps [fs.ErrNotExist] if the store is in
	// order and lacks the object, and in no other case.
	Get(ctx context.Context, name string) (io.ReadCloser, error)
	// Put creates or replaces an object. Readers see all of it or none. Put
	// neither changes data nor keeps it.
	Put(ctx context.Context, name string, data []byte) error
	// List yields, once each and in any order, the names that start with prefix.
	// An error is the last thing it yields.
	List(ctx context.Context, prefix string) iter.Seq2[string, error]
}

// remoteRoot lets a later layout share a bucket with this one.
const remoteRoot = "v1/"

// remotePrefix puts the device first, so that a pull lists only its own.
func remotePrefix(device Digest, f folder) string {
	if device == anyDevice {
		return remoteRoot + "latest/" + f.name + "/"
	}
	return remoteRoot + device.String() + "/" + f.name + "/"
}

func remoteName(device Digest, f folder, id Digest) string {
	return remotePrefix(device, f) + id.String() + f.suffix
}

// A remoteLayer is a Store whose objects are a voucher and then a file.
type remoteLayer struct {
	c        *Cache
	name     string
	handle   storeHandle
	patience *patience
}

func newRemoteLayer(c *Cache, store Store) *remoteLayer {
	r := &remoteLayer{c: c, name: "remote", handle: storeHandle{store: store}, patience: patienceWith(store)}
	if named, ok := store.(fmt.Stringer); ok {
		r.name += " " + named.String()
	}
	if c.ownsStore {
		r.handle.open = c.openStore
	}
	return r
}

func (r *remoteLayer) tier() Tier     { return TierRemote }
func (r *remoteLayer) String() string { return r.name }

func (r *remoteLayer) entry(ctx context.Context, device Digest, k Key) (*Entry, error) {
	if device == anyDevice {
		return nil, fs.ErrNotExist // a local record that does not say where to look
	}
	e, err := await(ctx, r, func(ctx context.Context) (*Entry, time.Duration, error) {
		e, err := r.getEntry(ctx, device, k, r.c.remotePolicy())
		if err != nil {
			return nil, 0, err
		}
		return e, e.CompileTime, nil
	})
	if err == nil && r.c.mode.writes() {
		_ = r.c.adopt(e) // it warns
	}
	return e, err
}

func (r *remoteLayer) records(ctx context.Context, ref Ref, device Digest) ([]record, error) {
	return one(await(ctx, r, func(ctx context.Context) (record, time.Duration, error) {
		rec, err := r.getRecord(ctx, device, recordID(ref, device), r.c.remotePolicy())
		return rec, 0, err
	}))
}

func (r *remoteLayer) getEntry(ctx context.Context, device Digest, k Key, p policy) (*Entry, error) {
	file, v, err := r.get(ctx, remoteName(device, entryFolder, Digest(k)), maxEntrySize, p)
	if err != nil {
		return nil, err
	}
	e, err := decodeEntry(file, k)
	if err != nil {
		return nil, v.blame(err)
	}
	if e.State == Pending || e.Inputs.Fingerprint.Digest() != device {
		return nil, damaged("it does not belong where it is")
	}
	return e, nil
}

// getRecord differs from a read on disk in that the record of a latest build is
// a copy of its device's own, which says where the entry is.
func (r *remoteLayer) getRecord(ctx context.Context, device, id Digest, p policy) (record, error) {
	file, v, err := r.get(ctx, remoteName(device, recordFolder, id), maxRecordSize, p)
	if err != nil {
		return record{}, err
	}
	rec, err := parseRecord(file)
	if err != nil {
		return record{}, v.blame(err)
	}
	if recordID(rec.ref, device) != id || device != anyDevice && rec.device != device {
		return record{}, errOtherName
	}
	return rec, nil
}

// isLatest reports whether the remote has no later source for rec's name.
func (r *remoteLayer) isLatest(ctx context.Context, rec record, p policy) (bool, error) {
	latest, err := r.getRecord(ctx, anyDevice, recordID(rec.ref, anyDevice), p)
	if errors.Is(err, fs.ErrNotExist) || refused(err) {
		return true, nil
	}
	return latest.source == rec.source, err
}

func (r *remoteLayer) get(ctx context.Context, name string, limit uint64, p policy) (file []byte, v voucher, err error) {
	store, err := r.handle.get()
	if err != nil {
		return nil, v, err
	}
	body, err := store.Get(ctx, name)
	if err != nil {
		return nil, v, err
	}
	defer func() { _ = body.Close() }()
	head, err := readUpTo(body, voucherSize)
	if err != nil {
		return nil, v, err
	}
	if len(head) >= magicSize && (magic(head[:magicSize]) == entryMagic || magic(head[:magicSize]) == recordMagic) {
		return nil, v, fmt.Errorf("it is %w: it was copied from a cache directory; use clcache push", ErrUnsigned)
	}
	if v, err = decodeVoucher(head, limit); err != nil {
		return nil, v, err
	}
	if file, err = readUpTo(body, int64(v.size)+1); err != nil {
		return nil, v, err
	}
	return file, v, p.check(v, file)
}

// readUpTo, unlike [io.ReadFull], tells a short object from a broken connection.
func readUpTo(r io.Reader, size int64) ([]byte, error) {
	buf := bytes.NewBuffer(newBuffer(int(min(size, streamedCheckSize)) + bytes.MinRead)[:0])
	_, err := buf.ReadFrom(io.LimitReader(r, size))
	return buf.Bytes(), err
}

func (r *remoteLayer) put(ctx context.Context, name string, file []byte) error {
	store, err := r.handle.get()
	if err != nil {
		return err
	}
	return store.Put(ctx, name, append(vouchFor(file, r.c.signingKey), file...))
}
