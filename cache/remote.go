package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/clkit/clkit/cache/internal/format"
	"github.com/clkit/clkit/cache/internal/remote"
)

// A Store holds the objects of a [Remote]. It need not be trusted, since what it
// returns is checked. Names are lower-case letters, digits and dots, in parts
// joined by slashes. Its methods must be safe for concurrent use, and return
// once ctx ends. Package storetest tests an implementation.
//
// If a Store has a String method, messages use it, so it must hold no secret.
// Stores with the same String, or else equal ones, share one [RemoteTimeout].
type Store interface {
	// Get opens an object. The error wraps [fs.ErrNotExist] if the store is in
	// order and lacks the object, and in no other case.
	Get(ctx context.Context, name string) (io.ReadCloser, error)
	// Put creates or replaces an object. Readers see all of it or none. Put
	// neither changes data nor keeps it.
	Put(ctx context.Context, name string, data []byte) error
	// List yields, once each and in any order, the names that start with prefix.
	// An error is the last thing it yields.
	List(ctx context.Context, prefix string) iter.Seq2[string, error]
}

var errNoRemote = errors.New("there is no remote; set CLKIT_REMOTE, or use cache.Remote")

// openRemote sets c.remote, if the options give a store.
func (c *Cache) openRemote() error {
	if c.openStore == nil {
		return nil
	}
	store, err := c.openStore()
	if err != nil || store == nil {
		return err
	}
	config := remote.Config{Timeout: c.timeout, Key: c.signingKey, Accept: c.remotePolicy(), Keep: c.keepPolicy(), Log: &c.log}
	if c.ownsStore {
		config.Reopen = func() (remote.Store, error) { return c.openStore() }
	}
	c.remote = remote.New(store, config)
	c.uploads = remote.Uploads{Client: c.remote, Send: c.sendQueued}
	return nil
}

// Transferred says what an export, import, push or pull did.
type Transferred struct {
	Entries int   `json:"entries"` // copied
	Names   int   `json:"names"`   // copied; a name counts once for each device
	Bytes   int64 `json:"bytes"`   // of the entries copied
	Present int   `json:"present"` // entries that were already there
	Pending int   `json:"pending"` // entries left out because they have no binary yet
	Refused int   `json:"refused"` // entries and names that failed a check
}

func (t *Transferred) add(u Transferred) {
	*t = Transferred{t.Entries + u.Entries, t.Names + u.Names, t.Bytes + u.Bytes, t.Present + u.Present, t.Pending + u.Pending, t.Refused + u.Refused}
}

// A batch is a push, a pull or a round of uploads, with its counts.
type batch struct {
	remote.Batch
	c    *Cache
	size atomic.Int64 // of the entries that a pull has met

	mu   sync.Mutex
	done Transferred
	keys []format.Digest
}

func (c *Cache) newBatch() *batch { return &batch{Batch: remote.Batch{Client: c.remote}, c: c} }

// count adds to the counts, and notes the keys that must outlast the batch.
func (b *batch) count(n Transferred, keys ...format.Digest) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.done.add(n)
	b.keys = append(b.keys, keys...)
}

// finish counts the refusals. It returns err, or else the first refusal.
func (b *batch) finish(err error) (refusal error) {
	b.done.Refused, refusal = b.Refused()
	return cmp.Or(err, refusal)
}

// during says what was being done when err happened. It keeps nil.
func during(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", what, err)
}
