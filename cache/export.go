package cache

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"
)

// noTime stands for Created in a bundle.
var noTime = time.Unix(0, 0)

// Export writes the finished entries that match accepts, and their names, to w
// as a bundle. A nil match accepts all. [SignWith] signs the bundle, and
// [OmitSource] leaves out the sources and the build logs, which quote them.
//
// Host, Created and CompileTime are left out, so the same binaries under the
// same names give the same bytes anywhere. Export works in every mode. It fails
// at a damaged entry that match accepts, and what w then holds is no bundle.
func (c *Cache) Export(ctx context.Context, w io.Writer, match func(Info) bool) (Transferred, error) {
	var (
		done    Transferred
		x       index
		devices = map[Digest]int{}
	)
	if _, err := w.Write(bundleMagic.begin().buf); err != nil {
		return done, err
	}
	for out, err := range c.chosen(ctx, match, func() { done.Pending++ }) {
		if err != nil {
			return done, err
		}
		if len(x.members) == maxItems {
			return done, errLargeBundle
		}
		e, err := out.read()
		if err != nil {
			return done, err
		}
		e.Host, e.Created, e.CompileTime = "", noTime, 0
		file, err := c.encodeOutgoing(e)
		if err != nil {
			return done, err
		}
		if _, err := w.Write(file); err != nil {
			return done, err
		}
		device := e.Inputs.Fingerprint.Digest()
		if _, known := devices[device]; !known {
			devices[device], x.devices = len(x.devices), append(x.devices, e.Inputs.Fingerprint)
		}
		for _, n := range out.names {
			x.names = append(x.names, bundleName{n.ref, len(x.members), n.latest})
		}
		x.members = append(x.members, member{
			key: e.Key, device: devices[device], source: e.Inputs.Source, checksum: checksumOf(file), size: int64(len(file)),
		})
		done.copied(int64(len(file)))
	}
	slices.SortFunc(x.names, func(a, b bundleName) int { return cmp.Or(compareRefs(a.ref, b.ref), a.member-b.member) })
	done.Names = len(x.names)
	data, err := x.encode()
	if err == nil {
		_, err = w.Write(append(data, vouchFor(data, c.signingKey)...))
	}
	return done, err
}

// Import copies a bundle's entries into the directory, and makes names lead
// where the bundle says. With a nil fsys, name is an ordinary path. An entry that
// is already there stays, unless the bundle's is of a higher [State].
//
// The whole bundle is checked first, with its signature if any key is trusted,
// so a bad one changes nothing. Import fails for a bundle above the size cap,
// if eviction takes any of its entries before it ends, and in a mode that does
// not write.
func (c *Cache) Import(ctx context.Context, fsys fs.FS, name string) (done Transferred, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("importing %s: %w", name, err)
		}
	}()
	if err := c.mustWrite(); err != nil {
		return done, err
	}
	b, err := openBundle(place{fsys: fsys, name: name}, c.bundlePolicy())
	if err != nil {
		return done, err
	}
	defer func() { _ = b.file.Close() }()
	if n := len(b.members); n > 0 && b.members[n-1].offset+b.members[n-1].size-envelopeHead > c.maxSize {
		return done, c.overCap()
	}
	if err := b.each(ctx, func(*Entry) error { return nil }); err != nil {
		return done, err
	}
	var keys []Key
	err = b.each(ctx, func(e *Entry) error {
		keys = append(keys, e.Key)
		if old, err := c.claim(e.Key); err == nil && old.State >= e.State {
			done.Present++
			return nil
		}
		if err := c.adopt(e); err != nil {
			return err
		}
		done.copied(e.Size)
		return nil
	})
	if err != nil {
		return done, err
	}
	for _, n := range b.names {
		if err := ctx.Err(); err != nil {
			return done, err
		}
		changed, err := c.adoptName(b.named(n))
		if err != nil {
			return done, err
		}
		if changed {
			done.Names++
		}
	}
	return done, c.checkKept(keys)
}

func (b *bundleFile) each(ctx context.Context, visit func(*Entry) error) error {
	for _, m := range b.members {
		if err := ctx.Err(); err != nil {
			return err
		}
		e, err := b.read(b.data, m)
		if err == nil {
			err = visit(e)
		}
		if err != nil {
			return fmt.Errorf("entry %v: %w", m.key, err)
		}
	}
	return nil
}
