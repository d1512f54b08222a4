package cache

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/clkit/clkit/internal/sharedfile"
)

// abandonedAfter is the age at which a temporary file, or a record without its
// entry, can no longer belong to a write in progress.
const abandonedAfter = time.Hour

// Removed says what [Cache.Purge] removed.
type Removed struct {
	Entries int   `json:"entries"`
	Bytes   int64 `json:"bytes"`
}

// Purge removes the entries that match accepts, the records that lead to them,
// and abandoned temporary and lock files. A nil match removes nothing. The cache
// keeps each name's source digest, so that no other tier answers with older code.
//
// Match sees entries as [Cache.List] yields them, so a damaged one has zero
// Inputs. It never sees one of a newer format, which stays. Purge works in every
// mode, removes only clkit's own files, and goes on past one that will not go.
func (c *Cache) Purge(ctx context.Context, match func(Info) bool) (Removed, error) {
	if match == nil {
		return Removed{}, nil
	}
	var (
		removed Removed
		failure error
		gone    = map[Key]bool{}
	)
	for item, err := range c.scanNamed(ctx, "") {
		if err != nil {
			return removed, err
		}
		if errors.Is(item.err, ErrNewerFormat) || !match(item.Info) {
			continue
		}
		if err := sharedfile.Remove(c.Path(item.Key)); err != nil {
			failure = cmp.Or(failure, ignoreMissing(err))
			continue
		}
		gone[item.Key] = true
		removed.Entries++
		removed.Bytes += item.Size
	}
	failure = errors.Join(failure, c.sweep(ctx, gone))
	if removed.Entries > 0 {
		failure = errors.Join(failure, c.recountIfTrusted(ctx))
	}
	return removed, failure
}

// recountIfTrusted leaves the ledger of an untrusted directory counting too much.
func (c *Cache) recountIfTrusted(ctx context.Context) error {
	if _, err := c.trustDir(); err != nil {
		return nil
	}
	return c.recount(ctx, nil)
}

// sweep removes what serves no entry any more, given the keys just removed.
func (c *Cache) sweep(ctx context.Context, gone map[Key]bool) error {
	return errors.Join(
		c.retireRecords(ctx, func(rec record, path string) bool {
			return !c.hasEntry(rec.key) && (gone[rec.key] || c.abandoned(path))
		}),
		c.sweepFolder(ctx, tempFolder, func(_ Digest, path string) error {
			if c.abandoned(path) {
				return remove(path)
			}
			return nil
		}),
		c.sweepFolder(ctx, lockFolder, func(_ Digest, path string) error {
			if held, _ := c.tryLock(path); held != nil {
				held.Release()
			}
			return nil
		}))
}

// sweepFolder visits every file and returns the first failure.
func (c *Cache) sweepFolder(ctx context.Context, f folder, visit func(id Digest, path string) error) error {
	var failure error
	for id, err := range c.walk(ctx, f, "") {
		if err != nil {
			return err
		}
		failure = cmp.Or(failure, visit(id, c.path(f, id)))
	}
	return failure
}

func (c *Cache) abandoned(path string) bool {
	stat, err := os.Lstat(path)
	return err == nil && c.now().Sub(stat.ModTime()) > abandonedAfter
}

func remove(path string) error { return ignoreMissing(sharedfile.Remove(path)) }
