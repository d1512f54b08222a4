package compute

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/signature"
	"github.com/clkit/clkit/internal/source"
	"github.com/clkit/clkit/internal/spirv"
)

// Build returns the program for src on every device, from memory, the cache or
// the compiler. It reads the source and its headers each time, so an edit is
// never missed. A cache that is damaged, full or read-only only costs a compile.
//
// A program that does not compile gives a [*BuildError]. If ctx ends first,
// Build returns at once and the compile goes on in the background.
func (c *Context) Build(ctx context.Context, src Source) (*Program, error) {
	r, err := src.resolve()
	if err != nil {
		return nil, err
	}
	return c.assemble(ctx, func(d *device) (part, error) {
		p, err := c.core.obtain(ctx, d, r)
		if err == nil {
			c.core.remember(r.ref, p.build)
		}
		return p, err
	})
}

// obtain finds r's build for d in memory, or has one goroutine fetch it for all who ask.
func (c *core) obtain(ctx context.Context, d *device, r *recipe) (part, error) {
	if why := c.whyUncacheable(r); why != "" {
		c.logger.Debug("clkit: building without the cache", "program", r.label, "device", d, "why", why)
		return c.buildOnce(ctx, d, r, Compiled, func() (*build, error) {
			b, err := c.compile(d, r, nil)
			if err == nil {
				b.uncacheable = why
			}
			return b, err
		})
	}
	key := r.inputsFor(d).Key()
	return c.buildShared(ctx, buildID{d, key}, r, func() (*build, Origin, error) { return c.fetch(d, r, key) })
}

// fetch is the path of a build that is not in memory: look in the cache, take
// the key's lock, look again, compile, store.
func (c *core) fetch(d *device, r *recipe, key cache.Key) (*build, Origin, error) {
	entry := c.lookUp(r, key)
	if entry == nil {
		unlock, err := c.cache.Lock(c.lifetime, key)
		if err != nil {
			return nil, 0, closed("context")
		}
		defer unlock()
		if entry = c.lookUp(r, key); entry != nil {
			unlock() // so that those who waited load side by side
		}
	}
	replace := c.cache.Mode() == cache.Refresh
	if entry != nil && entry.State != cache.Pending {
		b, err := c.load(d, r, entry)
		if err == nil {
			c.cache.CountHit(entry.CompileTime)
			c.logger.Debug("clkit: cache hit", "program", r.label, "device", d, "key", key, "state", b.entry.State)
			return b, FromDisk, nil
		}
		c.logger.Debug("clkit: cache miss", "program", r.label, "device", d, "key", key, "why", "the driver rejected the entry: "+err.Error())
		entry, replace = nil, true
	} else {
		c.explainMiss(d, r, key)
	}
	c.cache.CountMiss()
	b, err := c.compile(d, r, entry)
	if err == nil && entry == nil && c.lifetime.Err() == nil {
		b.storeFirst(replace)
	}
	return b, Compiled, err
}

// lookUp returns the entry for key, or nil.
func (c *core) lookUp(r *recipe, key cache.Key) *cache.Entry {
	if c.cache.Mode() == cache.Refresh {
		return nil
	}
	if r.recorded != nil && r.recorded.Key == key {
		return r.recorded
	}
	entry, _ := c.cache.Get(key) // explainMiss gives the reason
	return entry
}

func (c *core) explainMiss(d *device, r *recipe, key cache.Key) {
	if !c.logger.Enabled(c.lifetime, slog.LevelDebug) {
		return
	}
	if why, err := c.cache.Explain(c.lifetime, r.label, r.inputsFor(d)); err == nil {
		c.logger.Debug("clkit: cache miss", "program", r.label, "device", d, "key", key, "why", why.String())
	}
}

func (c *core) whyUncacheable(r *recipe) string {
	if r.uncacheable != "" {
		return r.uncacheable
	}
	return c.traits.Uncacheable()
}

// load hands the driver an entry's best binary.
func (c *core) load(d *device, r *recipe, entry *cache.Entry) (*build, error) {
	signatures, err := decodeSignatures(entry)
	if err != nil {
		return nil, err
	}
	log, err := entry.Part(cache.PartLog)
	if err != nil {
		return nil, err
	}
	loadPart := func(part cache.Part) (cl.Program, error) {
		binary, err := entry.Part(part)
		if err != nil || len(binary) == 0 {
			return 0, errors.Join(fmt.Errorf("no usable %s", part), err)
		}
		return c.handle.LoadProgram(d.id, binary, r.flags())
	}
	var handle cl.Program
	if entry.Has(cache.PartMachineCode) {
		if handle, err = loadPart(cache.PartMachineCode); err != nil {
			entry = withoutMachineCode(entry, err)
			_ = c.cache.Replace(entry) // the cache warns
		}
	}
	if handle == 0 {
		if handle, err = loadPart(cache.PartBinary); err != nil {
			return nil, err
		}
	}
	b := &build{device: d, recipe: r, handle: handle, signatures: signatures, log: string(log), entry: entry, stored: true, exported: true}
	return c.register(b), nil
}

func decodeSignatures(entry *cache.Entry) (*signature.Set, error) {
	encoded, err := entry.Part(cache.PartSignatures)
	if err != nil {
		return nil, err
	}
	return signature.Decode(encoded)
}

// compile builds r from source. A pending entry, if there is one, spares the work of describing it.
func (c *core) compile(d *device, r *recipe, pending *cache.Entry) (*build, error) {
	text, err := r.source()
	if err != nil {
		return nil, err
	}
	start := time.Now()
	handle, log, err := c.runCompiler(d, r, text)
	if err != nil {
		return nil, err
	}
	b := &build{device: d, recipe: r, handle: handle, log: log, entry: pending, stored: pending != nil}
	if pending != nil {
		b.signatures, _ = decodeSignatures(pending)
	}
	if b.signatures == nil {
		var code, flags string
		if !spirv.Is(text) {
			code, flags = r.forDriver(text)
		}
		if b.signatures, err = signature.Read(c.handle, d.id, handle, code, flags); err != nil {
			return nil, errors.Join(fmt.Errorf("reading the kernels of %s: %w", r.label, err), handle.Release())
		}
		b.entry = b.describe(text, time.Since(start))
	}
	return c.register(b), nil
}

// compileFailure is a BuildError before it is put in terms of one caller's files.
type compileFailure struct {
	log string
	err error
}

func (f *compileFailure) Error() string { return f.err.Error() }

func (c *core) runCompiler(d *device, r *recipe, text string) (handle cl.Program, log string, err error) {
	code, flags := "", r.flags()
	if spirv.Is(text) {
		if formats, _ := d.id.Info(cl.DeviceILVersion).Text(); formats == "" {
			return 0, "", unsupported(d, "SPIR-V")
		}
		handle, err = c.handle.ProgramFromIL([]byte(text))
	} else {
		code, flags = r.forDriver(text)
		handle, err = c.handle.ProgramFromSource(code)
	}
	if err != nil {
		return 0, "", fmt.Errorf("handing %s to %v: %w", r.label, d, err)
	}
	err = handle.Build(d.id, flags)
	log, _ = handle.BuildInfo(d.id, cl.ProgramBuildLog).Text()
	log = source.NeutralLog(log, code)
	if err != nil {
		c.report(handle.Release())
		if cl.HasCode(err, cl.InvalidBuildOptions, cl.InvalidValue) {
			err = fmt.Errorf("options %q: %w", r.flags(), err)
		}
		c.builds.note(d, r, log)
		return 0, "", &compileFailure{log, err}
	}
	return handle, log, nil
}

// forCaller turns a compile failure, which callers may share, into r's own error.
func (r *recipe) forCaller(d *device, err error) error {
	if f, ok := errors.AsType[*compileFailure](err); ok {
		return &BuildError{Program: r.label, Device: d.Device, Log: source.MapLog(f.log, r.paths), Err: f.err}
	}
	return err
}
