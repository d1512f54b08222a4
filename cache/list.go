package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"strings"
	"time"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/format"
)

// scan is [entries.Store.Scan] with each entry's Names filled in.
func (c *Cache) scan(ctx context.Context, prefix string, visit func(info Info, unreadable error) error) error {
	refs, err := c.names.ByKey(ctx)
	if err != nil {
		return err
	}
	return c.entries.Scan(ctx, prefix, func(stored format.Info, unreadable error) error {
		info := infoOf(stored)
		info.Names = convert(refs[stored.Key], func(r format.Ref) Ref { return Ref(r) })
		return visit(info, unreadable)
	})
}

// List yields every entry in the order of the keys. It works in every mode. It
// reads only metadata, so it takes [Cache.Verify] to find damage in the parts.
//
// An entry that is damaged, newer or unreadable comes with an error and with
// only Key, Names, Size and LastUsed set, and the listing goes on. An error with
// a zero Key, such as that of ctx, ends it.
func (c *Cache) List(ctx context.Context) iter.Seq2[Info, error] {
	return func(yield func(Info, error) bool) {
		err := c.scan(ctx, "", func(info Info, unreadable error) error {
			if !yield(info, unreadable) {
				return fs.SkipAll
			}
			return nil
		})
		if err != nil && !errors.Is(err, fs.SkipAll) {
			yield(Info{}, err)
		}
	}
}

// Find returns, as [Cache.List] would yield it, the one entry whose key starts
// with idPrefix in hexadecimal. If there is none, the error wraps [ErrMiss].
func (c *Cache) Find(ctx context.Context, idPrefix string) (Info, error) {
	var match Info
	found, matchErr := false, miss(fmt.Errorf("no entry has the id %q", idPrefix))
	prefix := strings.ToLower(idPrefix)
	if prefix == "" || !disk.IsHex(prefix) {
		return match, matchErr
	}
	err := c.scan(ctx, prefix, func(info Info, unreadable error) error {
		if found {
			return fmt.Errorf("the id %q is ambiguous: both %v and %v start with it; give more digits", idPrefix, match.Key, info.Key)
		}
		found, match, matchErr = true, info, unreadable
		return nil
	})
	if err != nil {
		return Info{}, err
	}
	return match, matchErr
}

// Stats sums up a cache directory.
type Stats struct {
	Entries int           `json:"entries"` // damaged and newer ones too
	Pending int           `json:"pending"`
	Size    int64         `json:"size"`     // of the entries' files
	RawSize int64         `json:"raw_size"` // of their parts, decompressed
	MaxSize int64         `json:"max_size"`
	Hits    int64         `json:"hits"`
	Misses  int64         `json:"misses"`
	Saved   time.Duration `json:"saved"` // compile time that hits avoided
}

// Stats reads every entry's metadata and the counters. It works in every mode.
func (c *Cache) Stats(ctx context.Context) (Stats, error) {
	counts := c.entries.Counts()
	s := Stats{MaxSize: c.maxSize, Hits: counts.Hits, Misses: counts.Misses, Saved: counts.Saved}
	err := c.entries.Scan(ctx, "", func(info format.Info, unreadable error) error {
		s.Entries++
		s.Size += info.Size
		s.RawSize += info.RawSize
		if unreadable == nil && info.State == format.Pending {
			s.Pending++
		}
		return nil
	})
	if err != nil {
		return Stats{}, err
	}
	return s, nil
}
