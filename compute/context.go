package compute

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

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
	cache     *cache.Cache
	builder   *build.Builder
	streams   *stream.Set // also has the driver's context and the devices
	allocator *alloc.Allocator
	samplers  samplerTable
	tally     tally

	cancel  context.CancelFunc // tells builder and streams that closing has started
	closing sync.Mutex
	ended   bool // guarded by closing
	drained atomic.Bool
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
	recording, recordingErr := build.OpenRecording()
	if err := cmp.Or(err, recordingErr); err != nil {
		return nil, errors.Join(err, handle.Release())
	}
	traits := driver.For(cfg.devices[0].Platform().Name())
	if traits.SingleThreaded {
		cl.Serialize()
	}
	lifetime, cancel := context.WithCancel(context.Background())
	co := &core{cache: store, cancel: cancel, allocator: new(alloc.Allocator)} // replaced once the devices are open
	co.Resource = (&life.Owner{Logger: cfg.logger, LogResources: cfg.logResources}).Open("context", 0, co.free)
	co.builder = build.New(build.Config{
		Context: handle, Traits: traits, Cache: store, Logger: cfg.logger, Parent: co.Resource, Lifetime: lifetime,
		Strict: cfg.strict, Recording: recording,
	}, cfg.devices)
	co.streams = stream.NewSet(co.Resource, handle, traits, lifetime.Done(), cfg.profiling)
	c := &Context{core: co}
	for _, d := range cfg.devices {
		q, err := co.streams.AddDevice(d)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("opening %v: %w", d, err), co.shutDown())
		}
		c.queues = append(c.queues, &Queue{context: c, queue: q})
	}
	co.allocator = alloc.New(co.streams, cfg.poolLimit)
	c.cleanup = life.CloseWhenDropped(c, co.Resource, co.shutDown)
	return c, nil
}

// Close waits for the queued commands, finishes the cache entries that are
// worth it, and closes all that was made in the context. It does not wait for
// a compile whose caller has given up, nor for a user event: commands that
// still follow one fail with [ErrClosed]. (Oclgrind takes one call at a time, so
// there it does wait for the compile.) On PoCL the entries can take seconds; see [Context.Shutdown].
func (c *Context) Close() error {
	if c == nil || c.core == nil {
		return nil
	}
	c.cleanup.Stop()
	return c.core.shutDown()
}

// Shutdown is [Context.Close] for a process that has only so long. It returns by the time that ctx ends, and
// leaves unfinished the cache entries that need longer. If the queues are still at work by then, it returns
// ctx's error. Either way the context is closed, and is freed in the background; the process may exit at any time.
func (c *Context) Shutdown(ctx context.Context) error {
	if c == nil || c.core == nil {
		return nil
	}
	c.cleanup.Stop()
	done := make(chan error, 1)
	go func() { done <- c.core.shutDownBy(ctx) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		c.core.cancel()
		if c.core.CloseInBackground(); c.core.drained.Load() {
			return nil
		}
		return ctx.Err()
	}
}

func (c *core) shutDown() error {
	if c.Closed() { // a Shutdown may have left work that holds the lock
		return nil
	}
	return c.shutDownBy(context.Background())
}

func (c *core) shutDownBy(ctx context.Context) error {
	c.closing.Lock()
	defer c.closing.Unlock()
	if c.ended {
		return nil
	}
	c.ended = true
	c.cancel()
	c.streams.Drain()
	c.drained.Store(true)
	err := c.builder.Close(ctx)
	c.streams.AbandonWrapped()
	return errors.Join(err, c.cache.Close(), c.Close())
}

// free runs once the context is closed and nothing retains it.
func (c *core) free() error {
	return errors.Join(c.allocator.Close(), c.streams.Close(), c.samplers.release(), c.streams.Handle.Release())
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

// find returns the context's own record of d.
func (c *core) find(d *devices.Device) (*stream.Device, error) {
	for _, own := range c.streams.Devices {
		if d != nil && own.Handle() == d.Handle() {
			return own, nil
		}
	}
	return nil, errs.Invalid("%v is not one of the context's devices", d)
}

// Device returns the first device, where commands run unless told otherwise.
func (c *Context) Device() *devices.Device { return c.core.streams.Devices[0].Device }

// Devices lists the context's devices.
func (c *Context) Devices() []*devices.Device {
	list := make([]*devices.Device, len(c.core.streams.Devices))
	for i, d := range c.core.streams.Devices {
		list[i] = d.Device
	}
	return list
}

// Extensions lists the extensions that all the devices have, sorted.
func (c *Context) Extensions() []string {
	common := c.Device().Extensions()
	for _, d := range c.core.streams.Devices[1:] {
		common = slices.DeleteFunc(common, func(name string) bool { return !d.HasExtension(name) })
	}
	return common
}

// ByteOrder returns the devices' byte order, or nil if they differ.
// Transfers copy bytes and never swap them.
func (c *Context) ByteOrder() binary.ByteOrder {
	order := c.Device().ByteOrder()
	if slices.ContainsFunc(c.core.streams.Devices, func(d *stream.Device) bool { return d.ByteOrder() != order }) {
		return nil
	}
	return order
}

// Cache returns the context's cache, which the context closes.
func (c *Context) Cache() *cache.Cache { return c.core.cache }
