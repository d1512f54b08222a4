package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/format"
)

// prefix puts the device first, so that a pull lists only its own. The "v1" lets
// a later layout share a bucket with this one.
func prefix(device format.Digest, f disk.Folder) string {
	if device == format.AnyDevice {
		return "v1/latest/" + f.Name + "/"
	}
	return fmt.Sprintf("v1/%x/%s/", device, f.Name)
}

// ObjectName returns where a store keeps what a directory keeps in f under id.
func ObjectName(device format.Digest, f disk.Folder, id format.Digest) string {
	return prefix(device, f) + f.FileName(id)
}

// unusable reports whether the store answered, but with no object or a refused one.
func unusable(err error) bool { return errors.Is(err, fs.ErrNotExist) || format.Refused(err) }

func get[T any](ctx context.Context, c *Client, name string, limit int64, p format.Policy, decode func([]byte) (T, error)) (zero T, _ error) {
	store, err := c.open()
	if err != nil {
		return zero, err
	}
	body, err := store.Get(ctx, name)
	if err != nil {
		return zero, err
	}
	defer func() { _ = body.Close() }()
	return format.ReadSigned(body, limit, p, decode)
}

func (c *Client) put(ctx context.Context, name string, file []byte) error {
	store, err := c.open()
	if err != nil {
		return err
	}
	return store.Put(ctx, name, append(format.Sign(file, c.Key), file...))
}

// FetchEntry reads an entry whose signature p accepts, outside the time budget.
func (c *Client) FetchEntry(ctx context.Context, device, k format.Digest, p format.Policy) (*format.Entry, error) {
	return get(ctx, c, ObjectName(device, disk.Entries, k), format.MaxEntrySize, p, func(file []byte) (*format.Entry, error) {
		e, err := format.DecodeEntry(file, k)
		if err == nil && (e.State == format.Pending || e.Inputs.Fingerprint.Digest() != device) {
			return nil, format.Damaged("it does not belong where it is")
		}
		return e, err
	})
}

// FetchRecord is FetchEntry for a record. Unlike a directory's, the remote's record
// of a latest build keeps its device, which says where the entry is.
func (c *Client) FetchRecord(ctx context.Context, device, id format.Digest, p format.Policy) (format.Record, error) {
	return get(ctx, c, ObjectName(device, disk.Records, id), format.MaxRecordSize, p, func(file []byte) (format.Record, error) {
		rec, err := format.DecodeRecord(file)
		if err == nil && (rec.Ref.ID(device) != id || device != format.AnyDevice && rec.Device != device) {
			return format.Record{}, format.ErrOtherName
		}
		return rec, err
	})
}

// Ping sends one request, which fails if the store's settings are wrong.
func (c *Client) Ping(ctx context.Context) error {
	_, err := get(ctx, c, ObjectName(format.AnyDevice, disk.Records, format.Digest{}), format.MaxRecordSize, format.Policy{}, format.DecodeRecord)
	return disk.IgnoreMissing(err)
}

// IsLatest reports whether the remote has no later source for r, in a record that p accepts.
func (c *Client) IsLatest(ctx context.Context, r format.Ref, source format.Digest, p format.Policy) (bool, error) {
	latest, err := c.FetchRecord(ctx, format.AnyDevice, r.ID(format.AnyDevice), p)
	if unusable(err) {
		return true, nil
	}
	return latest.Source == source, err
}

// SendEntry uploads e and returns the size of its file. Unless replace is set, it
// leaves an entry of no lower state in place, and returns zero.
func (c *Client) SendEntry(ctx context.Context, e *format.Entry, replace bool) (size int64, err error) {
	device := e.Inputs.Fingerprint.Digest()
	if !replace {
		old, err := c.FetchEntry(ctx, device, e.Key, c.Keep)
		if send, err := mustSend(err, err == nil && old.State >= e.State); !send {
			return 0, err
		}
	}
	file, err := e.Encode()
	if err == nil {
		err = c.put(ctx, ObjectName(device, disk.Entries, e.Key), file)
	}
	return int64(len(file)), err
}

// SendRecord uploads rec as the record for a device, or for any, unless an equivalent one is there.
func (c *Client) SendRecord(ctx context.Context, device format.Digest, rec format.Record) (sent bool, err error) {
	id := rec.Ref.ID(device)
	old, err := c.FetchRecord(ctx, device, id, c.Keep)
	if send, err := mustSend(err, old.Key == rec.Key || device == format.AnyDevice && old.Source == rec.Source); !send {
		return false, err
	}
	return true, c.put(ctx, ObjectName(device, disk.Records, id), rec.Encode())
}

// mustSend decides whether to replace an object, given the outcome of reading it.
func mustSend(readErr error, goodEnough bool) (bool, error) {
	switch {
	case readErr == nil:
		return !goodEnough, nil
	case unusable(readErr):
		return !errors.Is(readErr, format.ErrNewerFormat), nil
	}
	return false, readErr
}

// List visits the id of each of a device's objects in f. The wait for each is limited.
func (c *Client) List(ctx context.Context, device format.Digest, f disk.Folder, visit func(id format.Digest)) error {
	store, err := c.open()
	if err != nil {
		return err
	}
	listing, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.requestLimit(), func() { cancel(c.stalled()) })
	defer watchdog.Stop()
	under := prefix(device, f)
	for name, err := range store.List(listing, under) {
		watchdog.Stop()
		if err != nil {
			return cmp.Or(context.Cause(listing), err)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if id, ours := f.Parse(strings.TrimPrefix(name, under)); ours {
			visit(id)
		}
		watchdog.Reset(c.requestLimit())
	}
	return context.Cause(listing)
}
