package build

import (
	"context"
	"fmt"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/bridge"
	"github.com/clkit/clkit/internal/driver"
	"github.com/clkit/clkit/internal/errs"
)

// lockTimeout is how long work that nobody asked for waits for a key's lock. It is
// just past the cache's limit for a stuck holder, so a holder that lasts longer is
// alive and doing the same work.
const lockTimeout = 6 * time.Second

// storeFirst writes as much of a new program's entry as does not delay its first
// result. It needs no lock, since nobody else has the program yet.
func (p *Program) storeFirst(replace bool) {
	b, slow := p.builder, p.builder.Traits.Exporter.ExportCost() > 0
	p.onCompiled(replace)
	if !b.writable() || slow && p.state == pending {
		return
	}
	if !slow {
		if err := p.addBinary(); err != nil {
			b.Logger.Warn("clkit: the program will be compiled again next time", "program", p.source.label, "error", err)
		}
	}
	_ = p.write() // the cache warns
}

// improveIfCheap does the work on a stored entry that no caller asked for. It
// leaves the entry alone while Store works on it, so Close does not wait for Store,
// and starts nothing that is likely to outlast ctx.
func (p *Program) improveIfCheap(ctx context.Context) {
	if !p.mu.TryLock() {
		return
	}
	defer p.mu.Unlock()
	b := p.builder
	if p.state < pending || !b.writable() || b.Strict || ctx.Err() != nil || !p.awaitsAssembly(b.Traits.Exporter) && !p.worthExporting() {
		return
	}
	const slowest = 4 // times the exporter's estimate
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < slowest*time.Duration(len(p.entry.Kernels))*b.Traits.Exporter.ExportCost() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	if err := p.improve(ctx, false); err != nil {
		b.Logger.Debug("clkit: the cache entry stays unfinished", "program", p.source.label, "error", err)
	}
}

// worthExporting reports whether a slow export would gain something, and cost
// no more than the compile that it saves. One kernel always qualifies, because the
// recorded compile time is too low if the driver's own cache served that compile.
func (p *Program) worthExporting() bool {
	cost := p.builder.Traits.Exporter.ExportCost()
	gains := p.state == pending || p.state == binary && p.hasNewVariants()
	return cost > 0 && gains && time.Duration(len(p.entry.Kernels))*cost <= max(p.entry.CompileTime, cost)
}

// Store finishes the entry however long that takes, and records the caller's name
// again, since a purge removes that too.
func (r Result) Store() error {
	if r.uncacheable != "" {
		return fmt.Errorf("it %w: %s", errs.ErrUncacheable, r.uncacheable)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.improve(context.Background(), true); err != nil {
		return err
	}
	return bridge.CacheOf(r.builder.Cache).Restore(r.asked.ref, r.asked.inputsFor(r.device))
}

// improve takes the entry as far as the driver allows, and writes it. It gives up
// if ctx ends while another process holds the key's lock. If a caller asked for it,
// it also tries a failed assembly again, and adds new variants to a ready entry.
// The caller holds p.mu.
func (p *Program) improve(ctx context.Context, asked bool) error {
	b, exporter := p.builder, p.builder.Traits.Exporter
	unlock, err := b.Cache.Lock(ctx, p.entry.Key)
	if err != nil {
		return err
	}
	defer unlock()
	var onDisk *cache.Entry
	if p.state != rejected {
		onDisk, _ = b.Cache.Get(p.entry.Key)
		p.onFound(onDisk) // another process may have done the work
	}
	if asked && p.entry.Note != "" && b.writable() {
		p.onRetry()
	}
	needsBinary := p.entry.State == cache.Pending || p.hasNewVariants() && (asked || p.entry.State == cache.Binary)
	if p.entry == onDisk && !needsBinary && !p.awaitsAssembly(exporter) {
		return nil
	}
	if !b.writable() {
		return fmt.Errorf("it %w: the cache's mode is %v", errs.ErrUncacheable, b.Cache.Mode())
	}
	if needsBinary {
		if err := p.addBinary(); err != nil {
			return err
		}
	}
	if p.awaitsAssembly(exporter) {
		p.addMachineCode(exporter.(driver.Assembler))
	}
	return p.write()
}

// hasNewVariants reports whether launches may have compiled code that a new export would hold.
func (p *Program) hasNewVariants() bool {
	return p.builder.Traits.Exporter.HoldsVariants() && p.Launched.Load() && p.entry != nil && p.source.hasText()
}

func (p *Program) addBinary() error {
	launched := p.Launched.Load() // a launch during the export may miss it
	exported, err := p.export()
	if err == nil {
		p.onExported(p.builder.Traits.Exporter, exported, launched)
	}
	return err
}

func (p *Program) addMachineCode(assembler driver.Assembler) {
	code, err := p.entry.Part(cache.PartBinary)
	if err == nil {
		code, err = assembler.Assemble(p.forDriver(), code)
	}
	if err != nil {
		p.builder.Logger.Debug("clkit: staying with PTX", "program", p.source.label, "why", err)
		p.onMachineCodeFailed(err)
		return
	}
	p.onAssembled(code)
}

func (p *Program) write() error {
	write := p.builder.Cache.Put
	if p.state == rejected {
		write = p.builder.Cache.Replace
	}
	err := write(p.entry)
	p.onWritten(err)
	return err
}

// export asks the driver for the program's binary as it stands now.
func (p *Program) export() ([]byte, error) {
	b, subject := p.builder, p.forDriver()
	if p.exported && p.hasNewVariants() { // the handle would repeat its first binary
		again, err := b.runCompiler(p.device, p.source)
		if err != nil {
			return nil, err
		}
		subject.Handle = again.handle
		defer func() { b.report(again.handle.Release()) }()
	}
	p.exported = true
	return b.Traits.Exporter.Export(subject)
}

// Binary returns the entry's machine code, or else its binary, or else a new export.
func (p *Program) Binary() ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, part := range []cache.Part{cache.PartMachineCode, cache.PartBinary} {
		if p.entry != nil && p.entry.Has(part) {
			return p.entry.Part(part)
		}
	}
	return p.export()
}
