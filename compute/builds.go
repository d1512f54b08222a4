package compute

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
	"github.com/clkit/clkit/internal/signature"
	"github.com/clkit/clkit/internal/source"
)

// A build is a program on one device. Programs with the same key share it.
type build struct {
	*life.Resource
	core        *core
	device      *device
	recipe      *recipe
	handle      cl.Program
	signatures  *signature.Set
	log         string // with neutral file names
	uncacheable string
	launched    atomic.Bool
	// A program with variables at program scope goes to one caller only.
	hasVariables func() bool
	handedOut    atomic.Bool
	lastUsed     uint64 // guarded by the table

	storing     sync.Mutex
	entry       *cache.Entry
	stored      bool // the entry is in the cache, and worth improving there
	mustReplace bool // what is on disk was rejected, or is being refreshed
	exported    bool // the handle has given its binary, or came from one
}

type buildID struct {
	device *device
	key    cache.Key
}

// buildTable is the cache's memory tier.
type buildTable struct {
	flights    singleflight.Group
	background sync.WaitGroup // work on entries that Close waits for

	mu      sync.Mutex
	byID    map[buildID]*build
	names   map[nameID]*recipe // those that the cache could not record
	logs    []string
	clock   uint64
	retired bool
}

const (
	// maxBuilds is where unused builds start to leave memory. It holds a large
	// application whole, and keeps a search over -D values from growing for ever.
	maxBuilds = 256
	// maxLogs bounds Context.BuildLog in the same way.
	maxLogs = 256
)

// register gives b its lifetime and a first use, for the caller. The caller holds a use of the context.
func (c *core) register(b *build) *build {
	c.RetainAgain()
	b.core = c
	b.Resource = c.owner.Open("driver program", 0, func() error {
		defer c.Release()
		return b.handle.Release()
	})
	b.RetainAgain()
	b.hasVariables = b.variablesTest()
	c.builds.note(b.device, b.recipe, b.log)
	c.warnOfUncheckedTypes(b)
	return b
}

// find returns the build with a use taken, or nil.
func (t *buildTable) find(id buildID) *build {
	t.mu.Lock()
	defer t.mu.Unlock()
	b := t.byID[id]
	if b != nil {
		b.RetainAgain()
		t.clock++
		b.lastUsed = t.clock
	}
	return b
}

// buildShared returns the build from memory, or from one call of fetch for all who ask meanwhile.
func (c *core) buildShared(ctx context.Context, id buildID, r *recipe, fetch func() (*build, Origin, error)) (part, error) {
	for origin := FromMemory; ; {
		if b := c.builds.find(id); b != nil {
			if origin == FromMemory {
				c.logger.Debug("clkit: already in memory", "program", r.label, "device", id.device, "key", id.key)
			}
			return part{b, r, origin}, nil
		}
		if c.lifetime.Err() != nil {
			return part{}, errs.Closed("context")
		}
		fetched := FromMemory
		flight := c.builds.flights.DoChan(fmt.Sprint(id.device.position, id.key), func() (any, error) {
			if err := c.Retain(); err != nil {
				return nil, err
			}
			defer c.Release()
			b := c.builds.find(id) // an earlier flight may have landed just now
			if b == nil {
				var err error
				if b, fetched, err = fetch(); err != nil {
					return nil, err
				}
				c.builds.keep(id, b)
			}
			b.Release()
			return nil, nil
		})
		select {
		case <-ctx.Done():
			return part{}, ctx.Err()
		case result := <-flight:
			if result.Err != nil {
				return part{}, r.forCaller(id.device, result.Err)
			}
			origin = fetched
		}
	}
}

// buildOnce makes a build that only its caller gets.
func (c *core) buildOnce(ctx context.Context, d *device, r *recipe, origin Origin, produce func() (*build, error)) (part, error) {
	var b *build
	c.RetainAgain()
	err := await(ctx, func() (err error) {
		defer c.Release()
		if b, err = produce(); err == nil {
			c.owner.Report(b.Close()) // the caller's use keeps it
		}
		return err
	}, func() { b.Release() })
	if err != nil {
		return part{}, r.forCaller(d, err)
	}
	return part{b, r, origin}, nil
}

// await runs work, which cannot be interrupted, and waits until it or ctx ends.
// If work succeeds after the wait has ended, undo runs.
func await(ctx context.Context, work func() error, undo func()) error {
	result := make(chan error)
	go func() {
		err := work()
		select {
		case result <- err:
		case <-ctx.Done():
			if err == nil && undo != nil {
				undo()
			}
		}
	}()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// keep puts b in memory, and starts the work that its entry still needs.
func (t *buildTable) keep(id buildID, b *build) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.retired {
		b.core.owner.Report(b.Close())
		return
	}
	for len(t.byID) >= maxBuilds && t.evictOne() {
	}
	if t.byID == nil {
		t.byID = map[buildID]*build{}
	}
	t.clock++
	t.byID[id], b.lastUsed = b, t.clock
	if b.awaitsAssembly() {
		b.RetainAgain()
		t.background.Go(func() {
			defer b.Release()
			b.improveQuietly()
		})
	}
}

// evictOne retires the build that has been unused for longest.
func (t *buildTable) evictOne() bool {
	var oldest *build
	var oldestID buildID
	for id, b := range t.byID {
		if b.Unused() && (oldest == nil || b.lastUsed < oldest.lastUsed) {
			oldest, oldestID = b, id
		}
	}
	if oldest == nil {
		return false
	}
	delete(t.byID, oldestID)
	t.background.Go(oldest.retire)
	return true
}

// retireAll empties the table for good.
func (t *buildTable) retireAll() {
	t.mu.Lock()
	all := t.byID
	t.byID, t.retired = nil, true
	t.mu.Unlock()
	t.background.Wait()
	for _, b := range all {
		b.retire()
	}
}

func (t *buildTable) note(d *device, r *recipe, log string) {
	if log == "" {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.logs = append(t.logs, fmt.Sprintf("%s on %v:\n%s", r.label, d, source.MapLog(log, r.paths)))
	t.logs = t.logs[max(len(t.logs)-maxLogs, 0):]
}

// BuildLog joins the compiler's output for the context's last 256 builds that had any, failed ones too.
func (c *Context) BuildLog() string {
	t := &c.core.builds
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Join(t.logs, "\n\n")
}

// buildState is what a context keeps for its builds.
type buildState struct{ builds buildTable }

// deviceBuildState is what each of its devices keeps for them.
type deviceBuildState struct {
	fingerprint cache.Fingerprint
	bounds      sync.Map // from boundsKey to *driver.Bounds
}

// setUpBuilds is called for each device as the context opens.
func (c *core) setUpBuilds(d *device) { d.fingerprint = Fingerprint(d.Device) }

// finishBuilds is called as the context closes, once its queues are idle.
func (c *core) finishBuilds() { c.builds.retireAll() }
