package compute

import (
	"context"
	"fmt"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/driver"
)

// Store finishes the program's cache entries now, however long that takes: it
// assembles NVIDIA's machine code, and has PoCL export every kernel with the
// work-group variants that have run. Without it, [Context.Close] does as much
// of that as is cheap.
//
// The error wraps [ErrUncacheable] if the program's inputs cannot be known or
// the cache's mode forbids writing. If ctx ends first, the work goes on.
func (p *Program) Store(ctx context.Context) error {
	return p.work(ctx, func() error {
		for _, part := range p.parts {
			if err := part.store(); err != nil {
				return fmt.Errorf("storing %s for %v: %w", part.recipe.label, part.device, err)
			}
		}
		return nil
	})
}

func (p part) store() error {
	if p.uncacheable != "" {
		return fmt.Errorf("it %w: %s", ErrUncacheable, p.uncacheable)
	}
	p.storing.Lock()
	defer p.storing.Unlock()
	c, inputs := p.core, p.recipe.inputsFor(p.device)
	if err := p.improve(context.Background(), true); err != nil {
		return err
	}
	return c.cache.Restore(p.recipe.ref, inputs) // a purge takes the name with it
}

func (c *core) writable() bool {
	return c.cache.Mode() == cache.On || c.cache.Mode() == cache.Refresh
}

// describe makes the pending entry of a program that has just been compiled.
func (b *build) describe(text string, took time.Duration) *cache.Entry {
	e := &cache.Entry{Info: cache.Info{
		Label: b.recipe.label, Inputs: b.recipe.inputsFor(b.device), Kernels: b.signatures.Names(), CompileTime: took,
	}}
	e.Key = e.Inputs.Key()
	e.SetPart(cache.PartSource, []byte(text))
	e.SetPart(cache.PartLog, []byte(b.log))
	e.SetPart(cache.PartSignatures, b.signatures.Encode())
	return e
}

// storeFirst writes as much of a new build's entry as does not delay its first result.
func (b *build) storeFirst(replace bool) {
	c := b.core
	b.mustReplace = replace
	if !c.writable() || b.stored && c.traits.ExportCost > 0 {
		return
	}
	if c.traits.ExportCost == 0 {
		if err := b.export(); err != nil {
			c.logger.Warn("clkit: the program will be compiled again next time", "program", b.recipe.label, "error", err)
		}
	}
	_ = b.write() // the cache warns
}

// hasNewVariants reports whether launches may have compiled code that a new export would hold.
func (b *build) hasNewVariants() bool {
	return b.core.traits.ExportCost > 0 && b.launched.Load() && b.entry != nil && b.recipe.hasSource()
}

// binary asks the driver for the program's binary as it stands now.
func (b *build) binary() ([]byte, error) {
	handle := b.handle
	if b.exported && b.hasNewVariants() { // the handle would repeat its first binary
		text, err := b.recipe.source()
		if err == nil {
			handle, _, err = b.core.runCompiler(b.device, b.recipe, text)
		}
		if err != nil {
			return nil, err
		}
		defer func() { b.core.owner.Report(handle.Release()) }()
	}
	b.exported = true
	return handle.Binary(b.device.id)
}

// export adds the driver's binary to the entry.
func (b *build) export() error {
	traits, launched := b.core.traits, b.launched.Load()
	binary, err := b.binary()
	if err != nil {
		return err
	}
	b.entry = b.entry.Clone()
	b.entry.SetPart(cache.PartBinary, binary)
	b.entry.State = cache.Ready
	if traits.ExportsPTX || traits.ExportCost > 0 && !launched {
		b.entry.State = cache.Binary
	}
	return nil
}

// awaitsAssembly reports whether the entry is PTX that no assembler has been tried on.
func (b *build) awaitsAssembly() bool {
	return b.core.traits.ExportsPTX && b.entry.State == cache.Binary && driver.MayAssemble(b.entry.Note)
}

func (b *build) assemble() {
	ptx, err := b.entry.Part(cache.PartBinary)
	var code []byte
	if err == nil {
		code, err = driver.Assemble(b.core.handle, b.device.id, b.handle, ptx, b.recipe.flags())
	}
	if err != nil {
		b.core.logger.Debug("clkit: staying with PTX", "program", b.recipe.label, "why", err)
		b.entry = withoutMachineCode(b.entry, err)
		return
	}
	b.entry = b.entry.Clone()
	b.entry.SetPart(cache.PartMachineCode, code)
	b.entry.State, b.entry.Note = cache.Ready, ""
}

// withoutMachineCode notes the trouble in the entry, so that no later process tries again.
func withoutMachineCode(e *cache.Entry, trouble error) *cache.Entry {
	e = e.Clone()
	e.SetPart(cache.PartMachineCode, nil)
	e.State, e.Note = cache.Binary, "no machine code: "+trouble.Error()
	return e
}

// improve takes the entry as far as the driver allows and writes it, unless
// patience ends while another process works on it. With insist, it also tries a
// failed assembly again, and adds the variants that have run here to a ready entry.
// The caller holds b.storing.
func (b *build) improve(patience context.Context, insist bool) error {
	c, key := b.core, b.entry.Key
	unlock, err := c.cache.Lock(patience, key)
	if err != nil {
		return err
	}
	defer unlock()
	var onDisk *cache.Entry
	if !b.mustReplace {
		onDisk, _ = c.cache.Get(key)
	}
	if onDisk != nil && onDisk.State >= b.entry.State {
		b.entry = onDisk // another process may have done the work
	}
	if insist && b.entry.Note != "" && c.writable() {
		b.entry = b.entry.Clone()
		b.entry.Note = ""
	}
	needsBinary := b.entry.State == cache.Pending || b.hasNewVariants() && (insist || b.entry.State == cache.Binary)
	if b.entry == onDisk && !needsBinary && !b.awaitsAssembly() {
		return nil
	}
	if !c.writable() {
		return fmt.Errorf("it %w: the cache's mode is %v", ErrUncacheable, c.cache.Mode())
	}
	if needsBinary {
		if err := b.export(); err != nil {
			return err
		}
	}
	if b.awaitsAssembly() {
		b.assemble()
	}
	return b.write()
}

func (b *build) write() error {
	write := b.core.cache.Put
	if b.mustReplace {
		write = b.core.cache.Replace
	}
	err := write(b.entry)
	b.stored, b.mustReplace = err == nil, b.mustReplace && err != nil
	return err
}

// quietPatience is how long work that nobody asked for waits for a key's lock.
// It is just past the cache's limit for a stuck holder, so one that lasts longer
// is alive and doing the same work.
const quietPatience = 6 * time.Second

// improveQuietly is improve for work that no caller asked for. It leaves the
// entry alone while Store works on it, which Close need not wait for.
func (b *build) improveQuietly() {
	if !b.storing.TryLock() {
		return
	}
	defer b.storing.Unlock()
	if !b.stored || !b.core.writable() || !b.awaitsAssembly() && !b.worthExporting() {
		return
	}
	patience, cancel := context.WithTimeout(context.Background(), quietPatience)
	defer cancel()
	if err := b.improve(patience, false); err != nil {
		b.core.logger.Debug("clkit: the cache entry stays unfinished", "program", b.recipe.label, "error", err)
	}
}

// worthExporting reports whether a slow export would gain something, and cost
// no more than the compile that it saves. One kernel always qualifies, since a
// compile that the driver's own cache served understates the cold one.
func (b *build) worthExporting() bool {
	cost, e := b.core.traits.ExportCost, b.entry
	gains := e.State == cache.Pending || e.State == cache.Binary && b.hasNewVariants()
	return cost > 0 && gains && time.Duration(len(e.Kernels))*cost <= max(e.CompileTime, cost)
}

// retire takes the build out of service.
func (b *build) retire() {
	b.improveQuietly()
	b.core.owner.Report(b.Close())
}
