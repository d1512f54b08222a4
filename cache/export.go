package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/format"
)

// Export writes the finished entries that match accepts, and their names, to w
// as a bundle. A nil match accepts all. [SignWith] signs the bundle, and
// [OmitSource] leaves out the sources and the build logs, which quote them.
//
// Host, Created and CompileTime are left out, so the same binaries under the
// same names give the same bytes anywhere. Export works in every mode. It fails
// at a damaged entry that match accepts, and what w then holds is no bundle.
func (c *Cache) Export(ctx context.Context, w io.Writer, match func(Info) bool) (Transferred, error) {
	var done Transferred
	b, err := format.NewBundleWriter(w)
	if err != nil {
		return done, err
	}
	done.Pending, err = c.eachOutgoing(ctx, match, func(read func() (*format.Entry, error), refs []format.Name) error {
		e, err := read()
		if err != nil {
			return err
		}
		size, err := b.Add(*e, refs)
		if err == nil {
			done.add(Transferred{Entries: 1, Bytes: size})
		}
		return err
	})
	if err == nil {
		done.Names, err = b.Finish(c.signingKey)
	}
	return done, err
}

// eachOutgoing visits the finished entries that match accepts, in the order of
// their keys, and counts the pending ones. Each comes unread, with its names.
// Only files that a lookup would trust go out, since they may get a signature.
func (c *Cache) eachOutgoing(ctx context.Context, match func(Info) bool, visit func(read func() (*format.Entry, error), refs []format.Name) error) (pending int, _ error) {
	byKey, check, err := c.names.Outgoing(ctx)
	if err != nil {
		return 0, disk.IgnoreMissing(err)
	}
	err = c.entries.Scan(ctx, "", func(stored format.Info, unreadable error) error {
		info, refs := infoOf(stored), byKey[stored.Key]
		delete(byKey, stored.Key)
		info.Names = convert(refs, func(n format.Name) Ref { return Ref(n.Ref) })
		slices.SortFunc(info.Names, func(a, b Ref) int { return format.Ref(a).Compare(format.Ref(b)) })
		switch {
		case match != nil && !match(info):
			return nil
		case unreadable == nil && info.State == Pending:
			pending++
			return nil
		}
		return visit(func() (*format.Entry, error) { return c.readOutgoing(info.Key, check) }, refs)
	})
	return pending, err
}

// readOutgoing reads a finished entry as it leaves the machine.
func (c *Cache) readOutgoing(k Key, check disk.Check) (*format.Entry, error) {
	e, err := c.entries.Read(k, check)
	switch {
	case errors.Is(err, ErrDamaged):
		return nil, fmt.Errorf("%w; run clcache verify --repair", err)
	case err != nil:
		return nil, err
	case e.State == format.Pending:
		return nil, fmt.Errorf("entry %v was replaced meanwhile: %w", k, fs.ErrNotExist)
	case c.omitSrc:
		delete(e.Parts, format.PartSource)
		delete(e.Parts, format.PartLog) // it quotes the source
	}
	return e, nil
}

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
	if !c.maySend() {
		return Transferred{}, fmt.Errorf("the entries would be %w; set %s to a key from clcache keygen, or %s=true", ErrUnsigned, envSigningKey, envAllowUnsigned)
	}
	b := c.newBatch()
	err := b.finish(b.Run(ctx, func(ctx context.Context) error {
		b.Go(c.remote.Ping) // wrong settings show even with nothing to push
		pending, err := c.eachOutgoing(ctx, match, func(read func() (*format.Entry, error), refs []format.Name) error {
			b.Go(func(ctx context.Context) error {
				e, err := read()
				if err != nil {
					return disk.IgnoreMissing(err)
				}
				return b.send(ctx, e, refs, false)
			})
			return nil
		})
		b.count(Transferred{Pending: pending})
		return err
	}))
	return b.done, during("pushing to the "+c.remote.String(), err)
}

// send uploads an entry and then its names, so that no name leads nowhere. With
// isNew it replaces an entry of any state, which a driver may have rejected.
func (b *batch) send(ctx context.Context, e *format.Entry, refs []format.Name, isNew bool) error {
	size, err := b.Client.SendEntry(ctx, e, isNew)
	if err != nil {
		return err
	}
	if size == 0 {
		b.count(Transferred{Present: 1})
	} else {
		b.count(Transferred{Entries: 1, Bytes: size})
	}
	for _, name := range refs {
		rec := format.NewRecord(name.Ref, e.Inputs, format.Built) // its origin matters only on this machine
		sent, err := b.Client.SendRecord(ctx, rec.Device, rec)
		if err == nil && name.Latest {
			_, err = b.Client.SendRecord(ctx, format.AnyDevice, rec)
		}
		if err != nil {
			return err
		}
		if sent {
			b.count(Transferred{Names: 1})
		}
	}
	return nil
}

// queueUpload sends an entry and its names in the background or, after Close, at once.
func (c *Cache) queueUpload(k Key, isNew bool) {
	if c.remote == nil || !c.upload || !c.maySend() {
		return
	}
	c.uploads.Add(k, isNew)
	c.mu.Lock()
	closed := c.closed
	c.mu.Unlock()
	if closed {
		c.uploads.Wait()
	}
}

func (c *Cache) sendQueued(ctx context.Context, queued map[format.Digest]bool) error {
	byKey, check, err := c.names.Outgoing(ctx)
	if err != nil {
		return disk.IgnoreMissing(err)
	}
	b := c.newBatch()
	upload := func(ctx context.Context, k Key, isNew bool) error {
		e, err := c.readOutgoing(k, check)
		if err != nil {
			return nil // evicted, in a read-only layer, or not finished yet
		}
		var current []format.Name
		for _, n := range byKey[k] {
			ok := n.Origin == format.Built
			if !ok { // a name that came from the remote must not undo a later change there
				if ok, err = c.remote.IsLatest(ctx, n.Ref, e.Inputs.Source, c.remote.Keep); err != nil {
					return err
				}
			}
			if ok {
				current = append(current, n)
			}
		}
		return b.send(ctx, e, current, isNew)
	}
	return during("uploading", b.finish(b.Run(ctx, func(context.Context) error {
		for k, isNew := range queued {
			b.Go(func(ctx context.Context) error { return upload(ctx, k, isNew) })
		}
		return nil
	})))
}
