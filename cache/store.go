package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"time"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/format"
)

// Get returns the directory's entry for k with its checksum verified. It takes no
// lock and waits for no write. The entry may be pending.
//
// Every error wraps [ErrMiss] and the reason, such as [io/fs.ErrNotExist],
// [ErrDamaged], [ErrNewerFormat] or [ErrUntrusted]. In mode Off it always misses.
func (c *Cache) Get(k Key) (*Entry, error) {
	e, err := c.get(k)
	if err != nil {
		return nil, miss(err)
	}
	return entryOf(e), nil
}

// get reads the directory's entry for k, and counts that as a use.
func (c *Cache) get(k Key) (*format.Entry, error) {
	e, err := c.peek(k)
	if err == nil {
		c.entries.NoteHit(k, e.LastUsed)
	}
	return e, err
}

// peek is get without counting as a use.
func (c *Cache) peek(k Key) (*format.Entry, error) {
	check, err := c.trustForReading()
	if err != nil {
		return nil, err
	}
	return c.entries.Read(k, check)
}

// trustForReading checks the mode and the directory for a lookup, whose errors are misses.
func (c *Cache) trustForReading() (disk.Check, error) {
	if c.mode == Off {
		return nil, errOff
	}
	check, err := c.disk.Trust()
	switch {
	case errors.Is(err, disk.ErrNoDir):
		err = fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	case errors.Is(err, ErrUntrusted):
		c.disk.Warn(err)
	}
	return check, err
}

// Put stores e under the key of its Inputs, with Host and Created filled in if
// they are unset. It does not change e.
//
// If a valid entry of a higher [State] is there, Put keeps that one and returns
// nil. An entry of a newer format stays too, and the error wraps
// [ErrNewerFormat]. Put refuses an entry that has no binary and is not pending,
// one past a limit, and one that alone exceeds the size cap; it also logs a
// warning for each cause. In modes Off and ReadOnly it does nothing. With a
// [Remote], a finished entry is uploaded in the background.
func (c *Cache) Put(e *Entry) error { return c.store(e, true) }

// Replace is [Cache.Put] that also overwrites an entry of a higher State. It is
// for a refresh, and for an entry that the driver rejected.
func (c *Cache) Replace(e *Entry) error { return c.store(e, false) }

func (c *Cache) store(e *Entry, keepHigher bool) error {
	if !c.mode.writes() {
		return nil
	}
	if e == nil {
		return errors.New("cannot store a nil entry")
	}
	stored := format.Entry{Info: e.stored(), Parts: e.parts}
	stored.Host = cmp.Or(e.Host, hostname())
	err := c.put(stored, keepHigher)
	if err == nil && e.State != Pending {
		c.queueUpload(stored.Key, true)
	}
	return err
}

// put writes e to the directory, with Created filled in and [OmitSource] applied.
func (c *Cache) put(e format.Entry, keepHigher bool) error {
	if e.Created.IsZero() {
		e.Created = c.disk.Now()
	}
	if c.omitSrc {
		e.Parts = maps.Clone(e.Parts)
		delete(e.Parts, format.PartSource)
	}
	return c.entries.Put(&e, keepHigher)
}

// Lock waits until no other goroutine or process is building k. Call unlock
// once the entry is stored; calling it again does nothing.
//
// The lock only saves work, so the sole error is that of ctx. Lock returns
// without the lock in modes Off and ReadOnly, where it cannot create or lock a
// file, when the holder has shown no sign of life for 5 seconds, and after 2
// minutes in any case. A holder that dies frees the lock at once.
func (c *Cache) Lock(ctx context.Context, k Key) (unlock func(), err error) {
	if err := ctx.Err(); err != nil || !c.mode.writes() || c.disk.Prepare() != nil {
		return func() {}, err
	}
	return c.disk.Lock(ctx, k)
}

// CountHit notes a hit that avoided the given compile time. Counts reach the
// disk in the background and on [Cache.Close], unless the mode forbids writing.
func (c *Cache) CountHit(saved time.Duration) {
	c.entries.Count(format.Counts{Hits: 1, Saved: max(saved, 0)})
}

// CountMiss notes a miss, as [Cache.CountHit] notes a hit.
func (c *Cache) CountMiss() { c.entries.Count(format.Counts{Misses: 1}) }
