package compute

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
)

// Context owns programs, memory and queues on one or several devices of a platform.
type Context struct {
	core    *core
	queues  []*Queue
	values  sync.Map // of Once
	cleanup runtime.Cleanup
}

// core is the context as its resources see it. It does not keep the Context alive.
type core struct {
	*resource
	handle       cl.Context
	devices      []*device
	traits       driver.Traits
	cache        *cache.Cache
	logger       *slog.Logger
	logResources bool

	builds   buildTable
	pool     pool
	staging  staging
	bouncer  bouncer
	mappings mappingTable
	profiler *profiler          // nil unless profiling
	guard    *cl.SubBufferGuard // nil unless the driver needs it
	imported eventList          // events of other code
	queues   queueSet
	// leftUserEvents is set if the context was closed before they had all ended.
	leftUserEvents atomic.Bool

	lifetime context.Context // ends when closing starts
	cancel   context.CancelFunc
	closing  sync.Mutex
}

// device is one device's share of a context.
type device struct {
	*devices.Device
	id          cl.Device
	position    int
	limits      devices.Limits
	fingerprint cache.Fingerprint
	bounds      sync.Map // from boundsKey to *driver.Bounds
	main        *queue
	// service only ever holds short work that the library waits for, so a wait
	// on it is never stuck behind a kernel.
	service *queue
}

// NewContext opens the best device with the default cache, unless options say otherwise.
func NewContext(opts ...Option) (*Context, error) {
	cfg, err := configure(opts)
	if err != nil {
		return nil, err
	}
	if !cfg.chosen {
		best, err := devices.Best()
		if err != nil {
			return nil, err
		}
		cfg.devices = []*devices.Device{best}
	}
	ids, err := handlesOf(cfg.devices)
	if err != nil {
		return nil, err
	}
	if err := checkProperties(cfg.properties); err != nil {
		return nil, err
	}
	first := cfg.devices[0]
	go driver.For(first.Platform().Name()).Preload(first.DriverVersion())
	handle, err := cl.Platform(first.Platform().Handle()).NewContext(ids, cfg.properties)
	if err != nil {
		return nil, fmt.Errorf("opening %v: %w", first, err)
	}
	return newContext(handle, cfg)
}

// checkProperties refuses what drivers take silently: a name that would end the list, or one that is repeated.
func checkProperties(pairs []uintptr) error {
	taken := []uintptr{0, cl.ContextPlatform}
	for pair := range slices.Chunk(pairs, 2) {
		if slices.Contains(taken, pair[0]) {
			return invalid("context property %#x is 0 or set twice; the platform's is always set", pair[0])
		}
		taken = append(taken, pair[0])
	}
	return nil
}

func handlesOf(list []*devices.Device) ([]cl.Device, error) {
	if len(list) == 0 || slices.Contains(list, nil) {
		return nil, invalid("WithDevices needs at least one device, and no nil one")
	}
	var ids []cl.Device
	for _, d := range list {
		if d.Platform().Handle() != list[0].Platform().Handle() {
			return nil, invalid("%v and %v are on different platforms; make a context for each", list[0], d)
		}
		if slices.Contains(ids, cl.Device(d.Handle())) {
			return nil, invalid("%v is given twice", d)
		}
		ids = append(ids, cl.Device(d.Handle()))
	}
	return ids, nil
}

// newContext takes over one reference to handle, also if it fails.
func newContext(handle cl.Context, cfg *config) (*Context, error) {
	store, err := cache.Open(append([]cache.Option{cache.Logger(cfg.logger)}, cfg.cache...)...)
	if err != nil {
		return nil, errors.Join(err, handle.Release())
	}
	co := &core{
		handle: handle, cache: store, logger: cfg.logger, logResources: cfg.logResources,
		traits: driver.For(cfg.devices[0].Platform().Name()),
	}
	if co.traits.SingleThreaded {
		cl.Serialize()
	}
	if co.traits.RacySubBuffers {
		co.guard = new(cl.SubBufferGuard)
	}
	co.resource = co.open("context", 0, co.release)
	co.lifetime, co.cancel = context.WithCancel(context.Background())
	if cfg.profiling {
		co.profiler = newProfiler()
	}
	c := &Context{core: co}
	for _, description := range cfg.devices {
		d, err := co.addDevice(description)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("opening %v: %w", description, err), co.shutDown())
		}
		c.queues = append(c.queues, &Queue{context: c, queue: d.main})
	}
	co.bouncer.setUp(co)
	co.pool.setLimits(co.devices, cfg.poolLimit)
	c.cleanup = closeWhenDropped(c, co.resource, co.shutDown)
	return c, nil
}

func (c *core) addDevice(description *devices.Device) (*device, error) {
	d := &device{
		Device: description, id: cl.Device(description.Handle()), position: len(c.devices),
		limits: description.Limits(), fingerprint: Fingerprint(description),
	}
	var err error
	if d.service, err = c.newServiceQueue(d); err != nil {
		return nil, err
	}
	c.devices = append(c.devices, d)
	d.main, err = c.newQueue(d, 0)
	return d, err
}

// Close waits for the queued commands, finishes the cache entries that are
// worth it, and closes all that was made in the context. It does not wait for
// a compile whose caller has given up, nor for a user event: commands that
// still follow one fail with [ErrClosed]. (Oclgrind takes one call at a time, so
// there it does wait for the compile.)
func (c *Context) Close() error {
	if c == nil || c.core == nil {
		return nil
	}
	c.cleanup.Stop()
	return c.core.shutDown()
}

func (c *core) shutDown() error {
	c.closing.Lock()
	defer c.closing.Unlock()
	if c.closed() {
		return nil
	}
	c.cancel()
	for _, q := range c.queues.all() {
		_ = q.backlog.drain(context.Background()) // prompt, now that lifetime has ended
		q.waitForAll()
	}
	c.builds.retireAll()
	c.leftUserEvents.Store(c.hasUserEvents())
	c.imported.forget()
	return errors.Join(c.cache.Close(), c.close())
}

// release runs once nothing in the context is in use.
func (c *core) release() error {
	c.imported.forget() // any that were wrapped while the context was closing
	err := errors.Join(c.staging.release(), c.bouncer.release(), c.pool.trim())
	for _, d := range c.devices {
		err = errors.Join(err, d.service.close())
	}
	return errors.Join(err, c.guard.Close(), c.handle.Release())
}

// enter takes a use of the context for the length of a call.
func (c *Context) enter() (*core, error) {
	if c == nil || c.core == nil {
		return nil, closed("context")
	}
	return c.core, c.core.use()
}

// leave ends what enter began.
func (c *Context) leave() {
	c.core.done()
	runtime.KeepAlive(c)
}

// report logs a failure that has no caller to go to.
func (c *core) report(err error) {
	if err != nil {
		c.logger.Warn("clkit: releasing a resource failed", "error", err)
	}
}

// find returns the context's share of d.
func (c *core) find(d *devices.Device) (*device, error) {
	for _, own := range c.devices {
		if d != nil && own.Handle() == d.Handle() {
			return own, nil
		}
	}
	return nil, invalid("%v is not one of the context's devices", d)
}

// Device returns the first device, where commands run unless told otherwise.
func (c *Context) Device() *devices.Device { return c.core.devices[0].Device }

// Devices lists the context's devices.
func (c *Context) Devices() []*devices.Device {
	list := make([]*devices.Device, len(c.core.devices))
	for i, d := range c.core.devices {
		list[i] = d.Device
	}
	return list
}

// Extensions lists the extensions that all the devices have, sorted.
func (c *Context) Extensions() []string {
	common := c.Device().Extensions()
	for _, d := range c.core.devices[1:] {
		common = slices.DeleteFunc(common, func(name string) bool { return !d.HasExtension(name) })
	}
	return common
}

// ByteOrder returns the devices' byte order, or nil if they differ.
// Transfers copy bytes and never swap them.
func (c *Context) ByteOrder() binary.ByteOrder {
	order := c.Device().ByteOrder()
	if slices.ContainsFunc(c.core.devices, func(d *device) bool { return d.ByteOrder() != order }) {
		return nil
	}
	return order
}

// ID identifies the devices and their drivers. It is the same in every process
// for as long as they would compile the same code.
func (c *Context) ID() string {
	var digests []byte
	for _, d := range c.core.devices {
		digest := d.fingerprint.Digest()
		digests = append(digests, digest[:]...)
	}
	sum := sha256.Sum256(digests)
	return hex.EncodeToString(sum[:8])
}

// Cache returns the context's cache, which the context closes.
func (c *Context) Cache() *cache.Cache { return c.core.cache }
