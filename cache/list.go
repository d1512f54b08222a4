package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"strings"
)

// A listed entry carries its own error, apart from one that ends the scan.
type listed struct {
	Info
	err error
}

// scan reads the metadata of each entry whose id starts with prefix.
func (c *Cache) scan(ctx context.Context, prefix string) iter.Seq2[listed, error] {
	return func(yield func(listed, error) bool) {
		for id, err := range c.walk(ctx, entryFolder, prefix) {
			if err != nil {
				yield(listed{}, err)
				return
			}
			info, err := c.readInfo(Key(id), anyOwner)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err != nil {
				info = Info{Key: Key(id)}
				if stat, err := os.Lstat(c.Path(info.Key)); err == nil {
					info.Size, info.LastUsed = stat.Size(), stat.ModTime()
				}
			}
			if !yield(listed{info, err}, nil) {
				return
			}
		}
	}
}

// scanNamed is scan with Names filled in.
func (c *Cache) scanNamed(ctx context.Context, prefix string) iter.Seq2[listed, error] {
	return func(yield func(listed, error) bool) {
		names, err := c.namesByKey(ctx)
		if err != nil {
			yield(listed{}, err)
			return
		}
		for item, err := range c.scan(ctx, prefix) {
			item.Names = names[item.Key]
			if !yield(item, err) {
				return
			}
		}
	}
}

// List yields every entry in the order of the keys. It works in every mode. It
// reads only metadata, so it takes [Cache.Verify] to find damage in the parts.
//
// An entry that is damaged, newer or unreadable comes with an error and with
// only Key, Names, Size and LastUsed set, and the listing goes on. An error with
// a zero Key, such as that of ctx, ends it.
func (c *Cache) List(ctx context.Context) iter.Seq2[Info, error] {
	return func(yield func(Info, error) bool) {
		for item, err := range c.scanNamed(ctx, "") {
			if err == nil {
				err = item.err
			}
			if !yield(item.Info, err) {
				return
			}
		}
	}
}

// Find returns, as [Cache.List] would yield it, the one entry whose key starts
// with idPrefix in hexadecimal. If there is none, the error wraps [ErrMiss].
func (c *Cache) Find(ctx context.Context, idPrefix string) (Info, error) {
	none := miss(fmt.Errorf("no entry has the id %q", idPrefix))
	prefix := strings.ToLower(idPrefix)
	if prefix == "" || !isHex(prefix) {
		return Info{}, none
	}
	var found *listed
	for item, err := range c.scanNamed(ctx, prefix) {
		if err != nil {
			return Info{}, err
		}
		if found != nil {
			return Info{}, fmt.Errorf("the id %q is ambiguous: both %v and %v start with it; give more digits", idPrefix, found.Key, item.Key)
		}
		found = &item
	}
	if found == nil {
		return Info{}, none
	}
	return found.Info, found.err
}
