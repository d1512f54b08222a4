package cache

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
)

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
	note := func(path string, err error) {
		if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrNewerFormat) {
			return
		}
		if named, ok := errors.AsType[*fs.PathError](err); ok {
			err = named.Err // Path says it already
		}
		problems = append(problems, Problem{path, err})
	}
	for id, err := range c.walk(ctx, entryFolder, "") {
		if err != nil {
			return problems, err
		}
		note(c.Path(Key(id)), c.verifyEntry(Key(id)))
	}
	for id, err := range c.walk(ctx, recordFolder, "") {
		if err != nil {
			return problems, err
		}
		_, err := c.readRecord(id, anyOwner)
		note(c.path(recordFolder, id), err)
	}
	for id, err := range c.walk(ctx, retiredFolder, "") {
		if err != nil {
			return problems, err
		}
		_, _, err := c.readRetired(id, anyOwner)
		note(c.retiredPath(id), err)
	}
	_, err := c.peekLedger()
	note(c.ledgerPath(), err)
	return problems, nil
}

func (c *Cache) verifyEntry(k Key) error {
	e, err := c.readEntry(k, anyOwner)
	if err != nil {
		return err
	}
	for name := range e.parts {
		if _, err := e.Part(name); err != nil {
			return err
		}
	}
	return nil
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
	_, untrusted := c.trustDir() // where nothing can be retired
	damagedRecords := false
	for _, p := range problems {
		switch suffix := filepath.Ext(p.Path); {
		case !errors.Is(p.Err, ErrDamaged):
			failure = cmp.Or(failure, fmt.Errorf("cannot repair %s: %w", p.Path, p.Err))
		case suffix == recordFolder.suffix && untrusted == nil:
			damagedRecords = true
		default:
			if suffix == recordFolder.suffix || suffix == retiredFolder.suffix {
				c.warnOnce("clkit: some names are forgotten, so a layer or the remote may give older code for them", "", "dir", c.dir)
			}
			failure = cmp.Or(failure, remove(p.Path))
		}
	}
	if damagedRecords {
		failure = cmp.Or(failure, c.retireRecords(ctx, func(record, string) bool { return false }))
	}
	return problems, errors.Join(failure, c.recountIfTrusted(ctx))
}
