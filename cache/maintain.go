package cache

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/format"
	"github.com/clkit/clkit/internal/sharedfile"
)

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
	var removed Removed
	if match == nil {
		return removed, nil
	}
	var failure error
	gone := map[format.Digest]bool{}
	err := c.scan(ctx, "", func(info Info, unreadable error) error {
		if errors.Is(unreadable, ErrNewerFormat) || !match(info) {
			return nil
		}
		err := sharedfile.Remove(c.Path(info.Key))
		if err == nil {
			gone[info.Key], removed = true, Removed{removed.Entries + 1, removed.Bytes + info.Size}
		}
		failure = cmp.Or(failure, disk.IgnoreMissing(err))
		return nil
	})
	if err != nil {
		return removed, err
	}
	failure = errors.Join(failure, c.entries.Sweep(ctx, gone))
	if removed.Entries > 0 {
		failure = errors.Join(failure, c.entries.Recount(ctx))
	}
	return removed, failure
}

// A Problem is a file that is damaged or cannot be read.
type Problem struct {
	Path string `json:"path"`
	Err  error  `json:"error"`
}

// MarshalJSON writes Err as its message.
func (p Problem) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]string{"path": p.Path, "error": fmt.Sprint(p.Err)})
}

// Verify checks every entry, record and the ledger in full, and decompresses
// every part. It changes nothing. A newer format is not a problem.
func (c *Cache) Verify(ctx context.Context) ([]Problem, error) {
	var problems []Problem
	err := c.entries.Verify(ctx, func(path string, err error) {
		if disk.IgnoreMissing(err) == nil || errors.Is(err, ErrNewerFormat) {
			return
		}
		if named, ok := errors.AsType[*fs.PathError](err); ok {
			err = named.Err // Path says it already
		}
		problems = append(problems, Problem{path, err})
	})
	return problems, err
}

// Repair removes the damaged files that [Cache.Verify] finds and rebuilds the
// ledger. It returns all that Verify found, and an error if any of it remains.
// It works in every mode. A name whose record was damaged stays unusable until
// it is built again.
func (c *Cache) Repair(ctx context.Context) ([]Problem, error) {
	problems, err := c.Verify(ctx)
	if err != nil || len(problems) == 0 {
		return problems, err
	}
	var failure error
	_, untrusted := c.disk.Trust() // where nothing can be retired
	damagedRecords := false
	for _, p := range problems {
		switch suffix := filepath.Ext(p.Path); {
		case !errors.Is(p.Err, ErrDamaged):
			failure = cmp.Or(failure, fmt.Errorf("cannot repair %s: %w", p.Path, p.Err))
		case suffix == disk.Records.Suffix && untrusted == nil:
			damagedRecords = true
		default:
			if suffix == disk.Records.Suffix || suffix == disk.Retired.Suffix {
				c.log.Once("clkit: some names are forgotten, so a layer or the remote may give older code for them", "", "dir", c.dir)
			}
			failure = cmp.Or(failure, disk.Remove(p.Path))
		}
	}
	if damagedRecords {
		failure = cmp.Or(failure, c.names.Retire(ctx, func(format.Digest, string) bool { return false }))
	}
	return problems, errors.Join(failure, c.entries.Recount(ctx))
}
