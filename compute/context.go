package compute

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"sync"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/alloc"
	"github.com/clkit/clkit/internal/build"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
	"github.com/clkit/clkit/internal/stream"
)

// Context owns programs, memory and queues on one or several devices of a platform.
type Context struct {
	core    *core
	queues  []*Queue
	values  sync.Map // of Once
	cleanup runtime.Cleanup
}

// core ties together the parts of a context, and closes them in order. It does
// not point to the Context, so the collector can notice when that is dropped.
type core struct {
	*life.Resource
	handle  cl.Context
	devices []*device
	traits  driver.Traits
	cache   *cache.Cache
	logger  *slog.Logger
	owner   *life.Owner

	builder   *build.Builder
	streams   *stream.Set
	allocator *alloc.Allocator

	lifetime context.Context // ends when closing starts
	cancel   context.CancelFunc
	closing  sync.Mutex
}

// device is one device's share of a context.
type device struct {
	*devices.Device
	id       cl.Device
	position int
	limits   devices.Limits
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
			return errs.Invalid("context property %#x is 0 or set twice; the platform's is always set", pair[0])
		}
		taken = append(taken, pair[0])
	}
	return nil
}

func handlesOf(list []*devices.Device) ([]cl.Device, error) {
	if len(list) == 0 || slices.Contains(list, nil) {
		return nil, errs.Invalid("WithDevices needs at least one device, and no nil one")
	}
	var ids []cl.Device
	for _, d := range list {
		if d.Platform().Handle() != list[0].Platform().Handle() {
			return nil, errs.Invalid("%v and %v are on different platforms; make a context for each", list[0], d)
		}
		if slices.Contains(ids, cl.Device(d.Handle())) {
			return nil, errs.Invalid("%v is given twice", d)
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
		handle: handle, cache: store, logger: cfg.logger,
		traits: driver.For(cfg.devices[0].Platform().Name()),
	}
	if co.traits.SingleThreaded {
		cl.Serialize()
	}
	co.owner = &life.Owner{Logger: cfg.logger, LogResources: cfg.logResources}
	co.Resource = co.owner.Open("context", 0, co.free)
	co.lifetime, co.cancel = context.WithCancel(context.Background())
	co.builder = build.New(build.Config{
		Context: handle, Traits: co.traits, Cache: store, Logger: cfg.logger, Parent: co.Resource, Lifetime: co.lifetime,
	}, cfg.devices)
	co.streams = stream.NewSet(co.Resource, handle, co.traits, co.lifetime.Done(), cfg.profiling)
	c := &Context{core: co}
	for i, description := range cfg.devices {
		q, err := co.streams.AddDevice(description)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("opening %v: %w", description, err), co.shutDown())
		}
		d := &device{Device: description, id: cl.Device(description.Handle()), position: i, limits: description.Limits()}
		co.devices, c.queues = append(co.devices, d), append(c.queues, &Queue{context: c, queue: q})
	}
	co.allocator = alloc.New(co.streams, cfg.poolLimit)
	c.cleanup = life.CloseWhenDropped(c, co.Resource, co.shutDown)
	return c, nil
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
	if c.Closed() {
		return nil
	}
	c.cancel()
	c.streams.Drain()
	c.builder.Close()
	c.streams.AbandonWrapped()
	return errors.Join(c.cache.Close(), c.Close())
}

// free runs once the context is closed and nothing retains it.
func (c *core) free() error {
	return errors.Join(c.allocator.Close(), c.streams.Close(), c.handle.Release())
}

// enter retains the context for the length of a call.
func (c *Context) enter() (*core, error) {
	if c == nil || c.core == nil {
		return nil, errs.Closed("context")
	}
	return c.core, c.core.Retain()
}

// leave ends what enter began.
func (c *Context) leave() {
	c.core.Release()
	runtime.KeepAlive(c)
}

// find returns the context's share of d.
func (c *core) find(d *devices.Device) (*device, error) {
	for _, own := range c.devices {
		if d != nil && own.Handle() == d.Handle() {
			return own, nil
		}
	}
	return nil, errs.Invalid("%v is not one of the context's devices", d)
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

// Cache returns the context's cache, which the context closes.
func (c *Context) Cache() *cache.Cache { return c.core.cache }
