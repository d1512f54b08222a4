package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
)

// Push copies the finished entries that match accepts, and their names, to the
// remote. A nil match accepts all. It needs [SignWith] or [AllowUnsigned], and
// honors [OmitSource] as [Cache.Export] does.
//
// Push reads what is already there, and leaves it if it is intact, trusted and
// of no lower [State]. A name on the remote leads where the last push said. Push
// works in every mode, and goes on past a damaged entry before it reports it.
func (c *Cache) Push(ctx context.Context, match func(Info) bool) (Transferred, error) {
	if c.remote == nil {
		return Transferred{}, errNoRemote
	}
	if c.signingKey == nil && !c.allowUnsigned {
		return Transferred{}, fmt.Errorf("the entries would be %w; set %s to a key from clcache keygen, or %s=true", ErrUnsigned, envSigningKey, envAllowUnsigned)
	}
	t := newTransfer(ctx, c)
	t.do(func(ctx context.Context) error { // wrong settings show even with nothing to push
		_, _, err := c.remote.get(ctx, remoteName(anyDevice, recordFolder, Digest{}), maxRecordSize, policy{})
		return ignoreMissing(err)
	})
	for out, err := range c.chosen(t.ctx, match, func() { t.count(func(n *Transferred) { n.Pending++ }) }) {
		if err != nil {
			t.abort(err)
			break
		}
		t.do(func(ctx context.Context) error {
			e, err := out.read()
			if err != nil {
				return ignoreMissing(err)
			}
			return t.send(ctx, e, out.names, false)
		})
	}
	done, err := t.wait()
	if err != nil {
		err = fmt.Errorf("pushing to the %v: %w", c.remote, err)
	}
	return done, err
}

// send uploads an entry and then its names, so that no name leads nowhere. With
// isNew it replaces an entry of any state, which a driver may have rejected.
func (t *transfer) send(ctx context.Context, e *Entry, names []outgoingName, isNew bool) error {
	r, device := t.c.remote, e.Inputs.Fingerprint.Digest()
	present := false
	if !isNew {
		old, err := r.getEntry(ctx, device, e.Key, t.c.keepPolicy())
		if present, err = stays(err, func() bool { return old.State >= e.State }); err != nil {
			return err
		}
	}
	if present {
		t.count(func(n *Transferred) { n.Present++ })
	} else {
		file, err := t.c.encodeOutgoing(e)
		if err == nil {
			err = r.put(ctx, remoteName(device, entryFolder, Digest(e.Key)), file)
		}
		if err != nil {
			return err
		}
		t.count(func(n *Transferred) { n.copied(int64(len(file))) })
	}
	for _, name := range names {
		rec := recordOf(name.ref, e.Inputs, built) // how it came to this machine is nothing to others
		sent, err := r.putRecord(ctx, device, rec)
		if err == nil && name.latest {
			_, err = r.putRecord(ctx, anyDevice, rec)
		}
		if err != nil {
			return err
		}
		if sent {
			t.count(func(n *Transferred) { n.Names++ })
		}
	}
	return nil
}

func (r *remoteLayer) putRecord(ctx context.Context, device Digest, rec record) (sent bool, err error) {
	id := recordID(rec.ref, device)
	old, err := r.getRecord(ctx, device, id, r.c.keepPolicy())
	same, err := stays(err, func() bool { return old.key == rec.key || device == anyDevice && old.source == rec.source })
	if same || err != nil {
		return false, err
	}
	return true, r.put(ctx, remoteName(device, recordFolder, id), rec.encode())
}

// keepPolicy accepts what a push would not improve: it never takes a signature
// off, and replaces one that is missing or not trusted.
func (c *config) keepPolicy() policy {
	if c.signingKey == nil {
		return policy{unsigned: true}
	}
	return policy{keys: append(slices.Clip(c.trusted), publicHalf(c.signingKey))}
}

// stays reports whether to leave an object alone, given the outcome of reading it.
func stays(readErr error, goodEnough func() bool) (bool, error) {
	switch {
	case readErr == nil:
		return goodEnough(), nil
	case errors.Is(readErr, ErrNewerFormat):
		return true, nil
	case errors.Is(readErr, fs.ErrNotExist), refused(readErr):
		return false, nil
	}
	return false, readErr
}
