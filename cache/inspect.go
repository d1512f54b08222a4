package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/clkit/clkit/cache/internal/diff"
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

// An Explanation says why a lookup misses.
type Explanation struct {
	// Nearest is the most alike entry of the same program, or zero if there is
	// none. It is the key itself if an entry is there.
	Nearest Key `json:"nearest,omitzero"`
	// Reasons are phrases that are safe to print, such as "header common.h
	// changed". A usable hit has none.
	Reasons []string `json:"reasons"`
}

// String returns the reasons on one line.
func (e Explanation) String() string {
	if len(e.Reasons) == 0 {
		return "the entry is cached"
	}
	return strings.Join(e.Reasons, "; ")
}

// Explain says why in would miss: what is wrong with the entry under its key, or
// else how it differs from the nearest entry of the same program, which is one
// with the same label, name, main file or source. It looks in the bundles and layers
// too, and may read every entry, so it is not for the path of an ordinary build.
func (c *Cache) Explain(ctx context.Context, label string, in Inputs) (Explanation, error) {
	if err := ctx.Err(); err != nil {
		return Explanation{}, err
	}
	k, n := in.Key(), nearest{label: label, in: in}
	why := explanation(Key{}, "no entry of this program: it was never built here, or was removed")
	e, err := c.peek(k)
	switch {
	case errors.Is(err, disk.ErrNoDir):
		why = explanation(Key{}, disk.ErrNoDir.Error())
	case errors.Is(err, fs.ErrNotExist):
		if err := c.scan(ctx, "", n.consider); err != nil {
			return Explanation{}, err
		}
	case errors.Is(err, ErrDamaged), errors.Is(err, ErrNewerFormat):
		why = explanation(k, "the entry is "+errors.Unwrap(err).Error())
	case err != nil:
		why = explanation(Key{}, err.Error())
	case c.mode == Refresh:
		return explanation(k, "the cache is in refresh mode"), nil
	case e.State == format.Pending:
		why = explanation(k, "the entry is pending: it has no binary yet")
	default:
		return explanation(k), nil
	}
	var refusals []string
	for e, err := range c.ListLayers(ctx) {
		if err != nil {
			refusals = append(refusals, printable(err.Error()))
		} else if e.Key != k {
			_ = n.consider(e.Info, nil)
		} else if _, _, err := c.Lookup(ctx, in); err == nil && e.State != Pending && c.mode != Refresh {
			return explanation(k), nil
		}
	}
	if n.least != nil && why.Nearest != k {
		why = explanation(n.Key, n.least.Reasons...)
	}
	why.Reasons = append(why.Reasons, refusals...)
	return why, ctx.Err()
}

// nearest finds the entry that is most like some inputs.
type nearest struct {
	label string
	in    Inputs
	Info
	least *diff.Difference
}

func (n *nearest) consider(info Info, unreadable error) error {
	if unreadable == nil && info.related(n.label, n.in) {
		d := diff.Inputs(info.Inputs.stored(), n.in.stored())
		if n.least == nil || d.Distance < n.least.Distance || d.Distance == n.least.Distance && info.LastUsed.After(n.LastUsed) {
			n.Info, n.least = info, d
		}
	}
	return nil
}

func (i Info) related(label string, in Inputs) bool {
	old := i.Inputs
	return label != "" && (i.Label == label || i.hasName(label)) ||
		old.Source == in.Source ||
		len(old.Files) > 0 && len(in.Files) > 0 && old.Files[0].Digest == in.Files[0].Digest
}

func explanation(nearest Key, reasons ...string) Explanation {
	return Explanation{nearest, convert(reasons, printable)}
}

// printable escapes whatever a terminal might act on.
func printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}
