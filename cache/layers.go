package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"

	"github.com/clkit/clkit/cache/internal/bundle"
	"github.com/clkit/clkit/cache/internal/format"
)

// ListLayers yields the entries of the bundles and read-only directories, with their Names and
// Layer set. It works in every mode. A layer or an entry that cannot be read gives a nil entry
// and an error, and the listing goes on.
func (c *Cache) ListLayers(ctx context.Context) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		for i, t := range c.layers {
			keys, names, err := contents(ctx, t.source)
			if err != nil && !yield(nil, fmt.Errorf("%v: %w", t, err)) {
				return
			}
			for _, k := range keys {
				stored, err := t.Entry(ctx, format.AnyDevice, k)
				var e *Entry
				if err = errors.Join(err, ctx.Err()); err != nil {
					err = fmt.Errorf("%v: entry %x: %w", t, k, err)
				} else {
					e = entryOf(stored)
					e.Layer, e.Names = c.places[i].name, convert(names[k], func(r format.Ref) Ref { return Ref(r) })
				}
				if !yield(e, err) || ctx.Err() != nil {
					return
				}
			}
		}
	}
}

func contents(ctx context.Context, s source) (keys []format.Digest, names map[format.Digest][]format.Ref, err error) {
	if b, ok := s.(*bundle.Layer); ok {
		return b.Contents()
	}
	d := s.(directory)
	if _, err = d.trust(); err == nil {
		names, err = d.store.Names.ByKey(ctx)
	}
	if err == nil {
		err = d.store.Scan(ctx, "", func(info format.Info, _ error) error {
			keys = append(keys, info.Key)
			return nil
		})
	}
	return keys, names, err
}

// LookupLayers returns the entry that r leads to on f itself, in the first bundle or read-only
// directory that has one. Unlike [Cache.LookupName] it never waits for the remote. The error wraps [ErrMiss].
func (c private) LookupLayers(ctx context.Context, r Ref, f Fingerprint) (*Entry, error) {
	s, device := search{c: c.Cache, ctx: ctx}, f.Digest()
	for _, t := range c.layers {
		if c.mode == Off && !t.pinned {
			continue
		}
		records, err := t.Records(ctx, format.Ref(r), device)
		if s.note(t, err); len(records) > 0 && !records[0].Retired() {
			if h := s.entry(t, device, records[0].Key); h.Entry != nil {
				return entryOf(h.Entry), nil
			}
		}
	}
	return nil, miss(s.because(fs.ErrNotExist))
}
