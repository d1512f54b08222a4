package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
)

// Pull copies the remote's entries for the given devices, and their names, into
// the directory. It leaves finished entries that are already there, and makes
// names lead where the remote says.
//
// It goes on past what fails a check, and then reports the first. It stops once
// the entries alone would exceed the size cap. It fails if eviction takes any of
// them before it ends, and in a mode that does not write.
func (c *Cache) Pull(ctx context.Context, devices []Fingerprint) (Transferred, error) {
	if c.remote == nil {
		return Transferred{}, errNoRemote
	}
	if err := c.mustWrite(); err != nil {
		return Transferred{}, err
	}
	// Entries first, so that no name leads nowhere.
	entries := pull{transfer: newTransfer(ctx, c)}
	entries.each(devices, entryFolder, entries.entry)
	err := entries.group.Wait()
	done := entries.done
	if err == nil {
		names := pull{transfer: newTransfer(ctx, c)}
		names.done, names.refusal = done, entries.refusal
		names.each(devices, recordFolder, names.name)
		done, err = names.wait()
		err = errors.Join(err, c.checkKept(entries.keys))
	}
	if err != nil {
		err = fmt.Errorf("pulling from the %v: %w", c.remote, err)
	}
	return done, err
}

type pull struct {
	*transfer
	size atomic.Int64
	keys []Key // of the entries copied or present; guarded by mu
}

// each fetches the objects of a folder while it lists them.
func (p *pull) each(devices []Fingerprint, f folder, fetch func(ctx context.Context, device, id Digest) error) {
	seen := map[Digest]bool{}
	for _, fingerprint := range devices {
		device := fingerprint.Digest()
		if seen[device] {
			continue
		}
		seen[device] = true
		prefix := remotePrefix(device, f)
		for name, err := range p.c.remote.list(p.ctx, prefix) {
			if err = cmp.Or(err, p.ctx.Err()); err != nil {
				p.abort(err)
				return
			}
			if id, ours := f.parse(strings.TrimPrefix(name, prefix)); ours {
				p.do(func(ctx context.Context) error {
					if err := fetch(ctx, device, id); err != nil {
						return fmt.Errorf("%s%s: %w", id, f.suffix, err)
					}
					return nil
				})
			}
		}
	}
}

func (p *pull) entry(ctx context.Context, device, id Digest) error {
	if e, err := p.c.claim(Key(id)); err == nil && e.State != Pending {
		p.size.Add(e.Size)
		p.count(func(n *Transferred) { n.Present, p.keys = n.Present+1, append(p.keys, e.Key) })
		return nil
	}
	e, err := p.c.remote.getEntry(ctx, device, Key(id), p.c.remotePolicy())
	if err != nil {
		return ignoreMissing(err) // expired since it was listed
	}
	if p.size.Add(e.Size) > p.c.maxSize {
		return p.c.overCap()
	}
	if err := p.c.adopt(e); err != nil {
		return err
	}
	p.count(func(n *Transferred) {
		n.copied(e.Size)
		p.keys = append(p.keys, e.Key)
	})
	return nil
}

func (p *pull) name(ctx context.Context, device, id Digest) error {
	r, policy := p.c.remote, p.c.remotePolicy()
	rec, err := r.getRecord(ctx, device, id, policy)
	if err != nil || !p.c.hasEntry(rec.key) {
		return ignoreMissing(err)
	}
	rec.origin = pulled
	isLatest := true
	if local := p.c.standing(rec.ref, anyDevice, p.c.recordCheck()); !local.absent() && !local.leadsTo(rec.source) {
		if isLatest, err = r.isLatest(ctx, rec, policy); err != nil {
			return err
		}
	}
	changed, err := p.c.adoptName(named{rec, isLatest})
	if changed {
		p.count(func(n *Transferred) { n.Names++ })
	}
	return err
}
