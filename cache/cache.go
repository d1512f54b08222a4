// Package cache keeps compiled programs in a directory that many processes
// share.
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
	"sync/atomic"
	"time"
)

var (
	// ErrMiss means that the cache has nothing usable. The error that wraps it
	// also wraps the reason.
	ErrMiss = errors.New("cache miss")
	// ErrDamaged means that a file is not what was written under its name.
	ErrDamaged = errors.New("damaged")
	// ErrNewerFormat means that a file is intact but needs a later clkit.
	ErrNewerFormat = errors.New("written in a newer format")
	// ErrUntrusted means that another user could have written a file or the
	// directory. See [AllowShared].
	ErrUntrusted = errors.New("not trusted")
)

// A Cache is a handle on a cache directory.
type Cache struct {
	config
	now   func() time.Time
	locks lockTimes

	layers  []layer // after the directory, in order
	namers  []layer // in the order in which they decide a name; in mode Off too
	bundles []*bundleLayer
	remote  *remoteLayer // or nil
	uploads uploads

	warned   sync.Map // each warning that has been logged
	counts   counts
	ledgerMu sync.Mutex
	namesMu  sync.Mutex

	closing sync.Mutex // so that no Close ends the store under another's uploads

	upkeepMu     sync.Mutex
	upkeepQueued atomic.Bool

	mu         sync.Mutex // guards the fields below
	closed     bool
	flushTimer *time.Timer
	work       sync.WaitGroup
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
	c := &Cache{config: cfg, now: time.Now, locks: defaultLockTimes}
	if err := c.addLayers(); err != nil {
		return nil, err
	}
	return c, nil
}

// Dir returns the absolute path of the directory, which need not exist. It is
// empty if none was given and the user has no home.
func (c *Cache) Dir() string { return c.dir }

// Mode returns the mode that the cache was opened in.
func (c *Cache) Mode() Mode { return c.mode }

// Path returns the file that holds, or would hold, the entry for k. It is empty
// if [Cache.Dir] is.
func (c *Cache) Path(k Key) string { return c.path(entryFolder, Digest(k)) }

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
	if c.flushTimer != nil {
		c.flushTimer.Stop()
	}
	c.mu.Unlock()
	c.awaitUploads()
	c.work.Wait()
	c.flushCounts()
	c.closeLayers()
	return nil
}

// background runs f off the caller's path, or on it once nobody would wait.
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

func damaged(why string) error { return fmt.Errorf("%w: %s", ErrDamaged, why) }

// hostname is empty if the system will not say.
var hostname = sync.OnceValue(func() string {
	name, _ := os.Hostname()
	return name
})
