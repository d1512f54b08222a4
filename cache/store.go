package cache

import (
	"errors"
	"fmt"
)

// Get returns the directory's entry for k with its checksum verified. It takes no
// lock and waits for no write. The entry may be pending.
//
// Every error wraps [ErrMiss] and the reason, such as [io/fs.ErrNotExist],
// [ErrDamaged], [ErrNewerFormat] or [ErrUntrusted]. In mode Off it always misses.
func (c *Cache) Get(k Key) (*Entry, error) {
	e, err := c.use(k)
	if err != nil {
		return nil, miss(err)
	}
	return e, nil
}

// use is Get with the bare reason for an error.
func (c *Cache) use(k Key) (*Entry, error) {
	e, err := c.lookup(k)
	if err != nil {
		return nil, err
	}
	c.noteHit(k, e.LastUsed)
	return e, nil
}

// lookup is Get without counting as a use.
func (c *Cache) lookup(k Key) (*Entry, error) {
	check, err := c.trustForReading()
	if err != nil {
		return nil, err
	}
	return c.readEntry(k, check)
}

func (c *Cache) readEntry(k Key, check fileCheck) (*Entry, error) {
	return readStored(c.Path(k), maxEntrySize, check, func(f storedFile) (*Entry, error) {
		data, err := f.readAll()
		if err != nil {
			return nil, err
		}
		e, err := decodeEntry(data, k)
		if err != nil {
			return nil, err
		}
		e.LastUsed = f.stat.ModTime()
		return e, nil
	})
}

func (c *Cache) readInfo(k Key, check fileCheck) (Info, error) {
	return readStored(c.Path(k), maxEntrySize, check, func(f storedFile) (Info, error) {
		info, err := decodeInfo(f, f.stat.Size(), k)
		info.LastUsed = f.stat.ModTime()
		return info, err
	})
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
	e = c.stamped(e)
	if err := c.write(e, keepHigher); err != nil {
		return err
	}
	if e.State != Pending {
		c.queueUpload(e.Key, true)
	}
	return nil
}

// write warns of whatever keeps e from being found again.
func (c *Cache) write(e *Entry, keepHigher bool) error {
	data, err := encodeEntry(e)
	if e.Size = int64(len(data)); e.Size > c.maxSize {
		err = fmt.Errorf("%w; raise %s", overLimit("its size", uint64(c.maxSize)), envMax)
	}
	if err != nil {
		err = fmt.Errorf("cannot store entry %q: %w", e.Label, err)
		c.warn(err)
		return err
	}
	var after ledger
	err = c.publish(data, func(temp string) (err error) {
		after, err = c.commit(temp, e.Info, keepHigher)
		return err
	})
	if err != nil {
		return c.writeFailed(err)
	}
	if c.needsUpkeep(after) {
		c.queueUpkeep()
	}
	return nil
}

// stamped returns the copy of e that goes to disk.
func (c *Cache) stamped(e *Entry) *Entry {
	e = e.Clone()
	e.Key = e.Inputs.Key()
	if e.Host == "" {
		e.Host = hostname()
	}
	if e.Created.IsZero() {
		e.Created = c.now()
	}
	if c.omitSrc {
		e.SetPart(PartSource, nil)
	}
	return e
}

// commit moves temp into place and returns the ledger as it leaves it.
func (c *Cache) commit(temp string, info Info, keepHigher bool) (ledger, error) {
	l, unlock := c.lockLedger()
	defer unlock()
	check, err := c.trustDir()
	if err != nil {
		return l, err
	}
	// A file system may give a new file an owner or a mode that lookups refuse.
	if _, err := readStored(temp, maxEntrySize, check, func(storedFile) (bool, error) { return true, nil }); err != nil {
		return l, err
	}
	old, err := c.readInfo(info.Key, check)
	if errors.Is(err, ErrNewerFormat) {
		return l, err
	}
	if err == nil && keepHigher && old.State > info.State {
		if _, err := c.readEntry(info.Key, check); err == nil {
			return l, nil
		}
	}

	// Add before the rename and subtract after it, so that a kill in between
	// counts too much, which only brings the next scan forward. A damaged file
	// has no Size here and stays counted: it may have grown since it was added.
	l.size += info.Size
	l.added += info.Size
	c.writeLedger(l)
	freed := old.Size
	if err = c.renameEntry(temp, info.Key); err != nil {
		freed = info.Size
	}
	if freed > 0 {
		l.size -= freed
		c.writeLedger(l)
	}
	return l, err
}
