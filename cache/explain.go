package cache

import (
	"context"
	"errors"
	"io/fs"
	"strconv"
	"strings"
	"unicode"

	"github.com/clkit/clkit/cache/internal/diff"
	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/format"
)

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
// with the same label, name, main file or source. It may read every entry's
// metadata, so it is not for the path of an ordinary build.
func (c *Cache) Explain(ctx context.Context, label string, in Inputs) (Explanation, error) {
	if err := ctx.Err(); err != nil {
		return Explanation{}, err
	}
	k := in.Key()
	e, err := c.peek(k)
	switch {
	case errors.Is(err, disk.ErrNoDir):
		return explanation(Key{}, disk.ErrNoDir.Error()), nil
	case errors.Is(err, fs.ErrNotExist):
		return c.explainAbsence(ctx, label, in)
	case errors.Is(err, ErrDamaged), errors.Is(err, ErrNewerFormat):
		return explanation(k, "the entry is "+errors.Unwrap(err).Error()), nil
	case err != nil:
		return explanation(Key{}, err.Error()), nil
	case c.mode == Refresh:
		return explanation(k, "the cache is in refresh mode"), nil
	case e.State == format.Pending:
		return explanation(k, "the entry is pending: it has no binary yet"), nil
	}
	return explanation(k), nil
}

func (c *Cache) explainAbsence(ctx context.Context, label string, in Inputs) (Explanation, error) {
	var nearest Info
	var least *diff.Difference
	err := c.scan(ctx, "", func(info Info, unreadable error) error {
		if unreadable == nil && info.related(label, in) {
			d := diff.Inputs(info.Inputs.stored(), in.stored())
			if least == nil || d.Distance < least.Distance || d.Distance == least.Distance && info.LastUsed.After(nearest.LastUsed) {
				nearest, least = info, d
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return Explanation{}, err
	case least == nil:
		return explanation(Key{}, "no entry of this program: it was never built here, or was removed"), nil
	}
	return explanation(nearest.Key, least.Reasons...), nil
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
