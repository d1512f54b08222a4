// Package cache keeps compiled programs in a directory that many processes
// share.
// A context has a cache without being asked, so most programs take at most some options from here:
//
//	c, err := compute.NewContext(compute.WithCache(cache.Dir("/var/cache/app"), cache.MaxSize(500<<20)))
//
// The rest of the package is for tools that list, check or move entries, as clcache does.
//
// An [Entry] is stored under the [Key] of its [Inputs]. A name record leads
// from a [Ref] to a key, for callers that have no source. The package knows
// nothing of OpenCL: to it, the parts of an entry are bytes.
//
// Every file carries a checksum and is bound to its name. Whatever is wrong
// with one, reading it is a miss with a reason, and the next write heals it.
//
// One machine's work can serve others: through a [Bundle] that [Cache.Export]
// wrote, a read-only [Layer], or a [Remote] store. [Cache.Lookup] and
// [Cache.LookupName] ask them all, and check signatures against [Trust].
package cache

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/entries"
	"github.com/clkit/clkit/cache/internal/format"
	"github.com/clkit/clkit/cache/internal/names"
	"github.com/clkit/clkit/cache/internal/remote"
	"github.com/clkit/clkit/cache/internal/warn"
)

var (
	// ErrMiss means that the cache has nothing usable. The error that wraps it
	// also wraps the reason.
	ErrMiss = errors.New("cache miss")
	// ErrDamaged means that a file is not what was written under its name.
	ErrDamaged = format.ErrDamaged
	// ErrNewerFormat means that a file is intact but needs a later clkit.
	ErrNewerFormat = format.ErrNewerFormat
	// ErrUntrusted means that another user could have written a file or the
	// directory. See [AllowShared].
	ErrUntrusted = disk.ErrUntrusted
	// ErrUnsigned means that something needs a signature and has none.
	ErrUnsigned = format.ErrUnsigned
	// ErrBadSignature means that something was altered after it was signed, or
	// that its signer is not trusted. The message says which.
	ErrBadSignature = format.ErrBadSignature

	errOff = errors.New("the cache is off")
)

// A Cache is a handle on a cache directory.
type Cache struct {
	config
	log     warn.Log
	disk    *disk.Dir
	names   *names.Table
	entries *entries.Store
	remote  *remote.Client // or nil
	uploads remote.Uploads

	own        *tier   // the directory
	layers     []*tier // one for each of the places
	entryOrder []*tier // the tiers that the mode lets a lookup ask for an entry, own first
	nameOrder  []*tier // every tier, in the order in which they decide a name

	askedRemote sync.Map // the builds that warnIfShadowed has asked about

	closing sync.Mutex // so that no Close ends the store under another's uploads

	mu     sync.Mutex // guards the fields below
	closed bool
	work   sync.WaitGroup
}

// Open returns a handle on the cache. Its settings come from CLKIT_CACHE_DIR,
// CLKIT_CACHE, CLKIT_CACHE_MAX, CLKIT_CACHE_SHARED, CLKIT_LAYERS,
// CLKIT_TRUSTED_KEYS, CLKIT_SIGNING_KEY, CLKIT_ALLOW_UNSIGNED, CLKIT_UPLOAD and
// CLKIT_REMOTE_TIMEOUT, and then from opts. It fails only for a bad value,
// contacts no remote, and creates nothing until the first write.
//
// Any number of goroutines may use one Cache, and any number of processes one
// directory. Files appear by rename, so readers take no lock and never see half
// of one. Any process may be killed, and any file removed, at any time. Where
// file locks do not work, processes may duplicate work and miscount the size,
// but they still never read a wrong entry.
func Open(opts ...Option) (*Cache, error) {
	cfg, err := configure(opts)
	if err != nil {
		return nil, err
	}
	c := &Cache{config: cfg, log: warn.Log{Logger: cfg.logger}}
	c.entries = c.openDir(c.dir, c.mode)
	c.disk, c.names = c.entries.Dir, c.entries.Names
	if err := c.addTiers(); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Cache) openDir(path string, mode Mode) *entries.Store {
	dir := disk.New(path, c.shared, !mode.writes(), &c.log)
	return &entries.Store{Dir: dir, Names: &names.Table{Dir: dir}, MaxSize: c.maxSize, Background: c.background}
}

// Dir returns the absolute path of the directory, which need not exist. It is
// empty if none was given and the user has no home.
func (c *Cache) Dir() string { return c.dir }

// Mode returns the mode that the cache was opened in.
func (c *Cache) Mode() Mode { return c.mode }

// Path returns the file that holds, or would hold, the entry for k. It is empty
// if [Cache.Dir] is.
func (c *Cache) Path(k Key) string { return c.disk.Path(disk.Entries, k) }

// Check reports why the directory cannot serve the cache's mode, and the fix:
// it must be trusted and, unless read-only, be writable or possible to create.
// Check leaves nothing behind.
func (c *Cache) Check() error {
	if c.mode == Off {
		return nil
	}
	return c.disk.Probe()
}

// Close waits for eviction, and for uploads within [RemoteTimeout], and writes
// the counters. None of that is worth failing a program for, so the error is
// always nil. Close is safe on nil, twice and from several goroutines. A closed
// Cache still works, and does its background work in the foreground; for its
// remote, see [RemoteFunc].
func (c *Cache) Close() error {
	if c == nil {
		return nil
	}
	c.closing.Lock()
	defer c.closing.Unlock()
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.uploads.Wait()
	c.work.Wait()
	c.entries.Close()
	for _, t := range c.nameOrder {
		if open, ok := t.source.(interface{ Close() }); ok {
			open.Close()
		}
	}
	return nil
}

// background runs f in a goroutine that Close waits for. After Close, it runs f at once.
func (c *Cache) background(f func()) {
	c.mu.Lock()
	closed := c.closed
	if !closed {
		c.work.Go(f)
	}
	c.mu.Unlock()
	if closed {
		f()
	}
}

func miss(reason error) error { return fmt.Errorf("%w: %w", ErrMiss, reason) }

// hostname is empty if the system will not say.
var hostname = sync.OnceValue(func() string {
	name, _ := os.Hostname()
	return name
})
