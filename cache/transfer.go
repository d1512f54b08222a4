package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"
)

const (
	// parallelTransfers hides a network's latency, and bounds the entries in memory.
	parallelTransfers = 16
	// requestTimeouts is how many timeouts a request may take that no build waits for.
	requestTimeouts = 20
)

var errNoRemote = errors.New("there is no remote; set CLKIT_REMOTE, or use cache.Remote")

// Transferred says what an export, import, push or pull did.
type Transferred struct {
	Entries int   `json:"entries"` // copied
	Names   int   `json:"names"`   // copied; a name counts once for each device
	Bytes   int64 `json:"bytes"`   // of the entries copied
	Present int   `json:"present"` // entries that were already there
	Pending int   `json:"pending"` // entries left out because they have no binary yet
	Refused int   `json:"refused"` // entries and names that failed a check
}

func (t *Transferred) copied(size int64) {
	t.Entries++
	t.Bytes += size
}

// A transfer runs requests side by side. It goes on past what is refused, and
// stops at any other error.
type transfer struct {
	c     *Cache
	ctx   context.Context
	group *errgroup.Group

	mu      sync.Mutex
	done    Transferred
	refusal error // the first
}

func newTransfer(ctx context.Context, c *Cache) *transfer {
	t := &transfer{c: c}
	t.group, t.ctx = errgroup.WithContext(ctx)
	t.group.SetLimit(parallelTransfers)
	return t
}

func (t *transfer) count(change func(*Transferred)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.done)
}

func (c *Cache) requestLimit() time.Duration { return max(c.timeout, c.timeout*requestTimeouts) }

func (c *Cache) stalled() error {
	return fmt.Errorf("no answer within %v; if the remote is only slow, raise %s", c.requestLimit(), envRemoteTimeout)
}

// do runs job once there is room.
func (t *transfer) do(job func(context.Context) error) {
	t.group.Go(func() error {
		ctx, cancel := context.WithTimeout(t.ctx, t.c.requestLimit())
		defer cancel()
		err := ctx.Err()
		if err == nil {
			err = job(ctx)
		}
		switch {
		case refused(err):
			t.count(func(n *Transferred) { n.Refused, t.refusal = n.Refused+1, cmp.Or(t.refusal, err) })
			return nil
		case err != nil && ctx.Err() != nil && t.ctx.Err() == nil:
			return t.c.stalled()
		}
		return err
	})
}

func (t *transfer) abort(err error) { t.group.Go(func() error { return err }) }

func (t *transfer) wait() (Transferred, error) {
	err := t.group.Wait()
	if err == nil && t.refusal != nil {
		err = fmt.Errorf("refused %d, the first being %w", t.done.Refused, t.refusal)
	}
	return t.done, err
}

// list is the store's List with a limit on the wait for each name.
func (r *remoteLayer) list(ctx context.Context, prefix string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		store, err := r.handle.get()
		if err != nil {
			yield("", err)
			return
		}
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		watchdog := time.AfterFunc(r.c.requestLimit(), func() { cancel(r.c.stalled()) })
		defer watchdog.Stop()
		for name, err := range store.List(ctx, prefix) {
			watchdog.Stop()
			if err != nil {
				yield("", cmp.Or(context.Cause(ctx), err))
				return
			}
			if !yield(name, nil) {
				return
			}
			watchdog.Reset(r.c.requestLimit())
		}
		if err := context.Cause(ctx); err != nil {
			yield("", err)
		}
	}
}

// A named is a device's record on its way to or from another cache.
type named struct {
	record
	latest bool // its source is that of the name's latest build
}

// An outgoingName is a named without what its entry says, which halves the memory of an export.
type outgoingName struct {
	ref    Ref
	origin origin
	latest bool
}

// namesToSend reads the devices' records, by the key that they lead to.
func (c *Cache) namesToSend(ctx context.Context, check fileCheck) (map[Key][]outgoingName, error) {
	names := map[Key][]outgoingName{}
	for id, err := range c.walk(ctx, recordFolder, "") {
		if err != nil {
			return nil, err
		}
		rec, err := c.readRecord(id, check)
		if err != nil || rec.device == anyDevice {
			continue
		}
		latest := c.standing(rec.ref, anyDevice, check)
		if (standing{record: rec}).under(latest).known() {
			names[rec.key] = append(names[rec.key], outgoingName{rec.ref, rec.origin, latest.absent() || latest.leadsTo(rec.source)})
		}
	}
	return names, nil
}

// An outgoing entry has been chosen for an export or push, and is not read yet.
type outgoing struct {
	read  func() (*Entry, error)
	names []outgoingName
}

// chosen yields the finished entries that match accepts, in the order of their
// keys. It signs for nothing that a lookup would not trust.
func (c *Cache) chosen(ctx context.Context, match func(Info) bool, pending func()) iter.Seq2[outgoing, error] {
	return func(yield func(outgoing, error) bool) {
		check, err := c.trustDir()
		if errors.Is(err, fs.ErrNotExist) {
			return
		}
		var names map[Key][]outgoingName
		if err == nil {
			names, err = c.namesToSend(ctx, check)
		}
		if err != nil {
			yield(outgoing{}, err)
			return
		}
		for item, err := range c.scan(ctx, "") {
			own := names[item.Key]
			delete(names, item.Key)
			for _, n := range own {
				item.Names = append(item.Names, n.ref)
			}
			slices.SortFunc(item.Names, compareRefs)
			read := func() (*Entry, error) {
				e, err := c.readEntry(item.Key, check)
				if errors.Is(err, ErrDamaged) {
					err = fmt.Errorf("%w; run clcache verify --repair", err)
				} else if err == nil && e.State == Pending {
					err = fmt.Errorf("entry %v was replaced meanwhile: %w", item.Key, fs.ErrNotExist)
				}
				return e, err
			}
			switch {
			case err != nil:
				yield(outgoing{}, err)
				return
			case match != nil && !match(item.Info):
			case item.err == nil && item.State == Pending:
				pending()
			case !yield(outgoing{read, own}, nil):
				return
			}
		}
	}
}

// encodeOutgoing returns the file that leaves the machine. A log quotes the source.
func (c *Cache) encodeOutgoing(e *Entry) ([]byte, error) {
	if c.omitSrc {
		e.SetPart(PartSource, nil)
		e.SetPart(PartLog, nil)
	}
	return encodeEntry(e)
}

// adopt stores an entry from elsewhere. It keeps its Host, and is not uploaded.
func (c *Cache) adopt(e *Entry) error {
	kept := c.stamped(e)
	kept.Host = e.Host
	if e.Created.Equal(noTime) {
		kept.Created = c.now()
	}
	if !c.omitSrc && !e.Has(PartSource) {
		if old, err := c.lookup(e.Key); err == nil && old.Has(PartSource) {
			kept.parts[PartSource] = old.parts[PartSource]
		}
	}
	return c.write(kept, true)
}

// adoptName records a name from elsewhere, and reports whether it is news.
func (c *Cache) adoptName(n named) (bool, error) {
	moved := false
	changed, err := c.updateName(n.record, func(own, latest standing) []record {
		moved = own.known() && own.source != n.source
		// A latest record that stayed behind would serve once this entry is evicted.
		if n.latest || latest.absent() || moved && latest.leadsTo(own.source) {
			return []record{n.record, n.asLatest()}
		}
		return []record{n.record}
	})
	if moved && changed {
		c.warnOfName("clkit: a name was moved to other code, which may be older", n.record)
	}
	return changed, err
}

func (c *Cache) mustWrite() error {
	if !c.mode.writes() {
		return fmt.Errorf("the cache's mode is %v, which writes nothing; set %s=on", c.mode, envMode)
	}
	return nil
}

// claim is use for an entry that a transfer finds present. It puts the entry
// last in line for eviction, with those that the transfer copies.
func (c *Cache) claim(k Key) (*Entry, error) {
	e, err := c.lookup(k)
	if err == nil {
		_ = c.markUsed(k, c.now()) // at worst it is evicted, and reported
	}
	return e, err
}

// checkKept finishes the eviction that a transfer has caused, and fails if that took any of its entries.
func (c *Cache) checkKept(keys []Key) error {
	if len(keys) == 0 {
		return nil
	}
	c.runUpkeep()
	if evicted := slices.DeleteFunc(keys, c.hasEntry); len(evicted) > 0 {
		return fmt.Errorf("the cache has already evicted %d of the entries, to get a tenth under its cap of %s; raise %s",
			len(evicted), humanize.IBytes(uint64(c.maxSize)), envMax)
	}
	return nil
}

func (c *Cache) overCap() error {
	return fmt.Errorf("%w; raise %s", overLimit("the entries' size", uint64(c.maxSize)), envMax)
}
