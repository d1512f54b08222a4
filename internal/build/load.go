package build

import (
	"context"
	"errors"
	"fmt"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/signature"
)

// load hands the driver an entry's machine code or, failing that, its binary.
func (b *Builder) load(d *device, src *resolved, entry *cache.Entry, origin Origin) (*Program, error) {
	signatures, err := decodeSignatures(entry)
	if err != nil {
		return nil, err
	}
	log, err := entry.Part(cache.PartLog)
	if err != nil {
		return nil, err
	}
	p := &Program{Signatures: signatures, Key: entry.Key, device: d, source: src, log: string(log), exported: true, progress: begin(entry, true)}
	if entry.Has(cache.PartMachineCode) {
		if p.Handle, err = b.loadPart(p, cache.PartMachineCode); err != nil {
			p.onMachineCodeFailed(err)
			_ = b.Cache.Replace(p.entry) // the cache warns
		}
	}
	if p.Handle == 0 {
		if err := b.mayLoadBinary(p); err != nil {
			return nil, err
		}
		if p.Handle, err = b.loadPart(p, cache.PartBinary); err != nil {
			return nil, err
		}
	}
	if len(entry.Kernels) == 0 { // the first release stored none for a second Intel GPU
		if names, _ := p.Handle.KernelNames(); len(names) > 0 {
			return nil, errors.Join(errors.New("the entry lacks the names of its kernels"), p.Handle.Release())
		}
	}
	p.onLoaded(origin, b.Traits.Exporter)
	return b.open(p), nil
}

func (b *Builder) loadPart(p *Program, part cache.Part) (cl.Program, error) {
	code, err := p.entry.Part(part)
	if err != nil || len(code) == 0 {
		return 0, errors.Join(fmt.Errorf("no usable %s", part), err)
	}
	return b.Context.LoadProgram(p.device.id, code, p.source.flags())
}

func decodeSignatures(entry *cache.Entry) (*signature.Set, error) {
	encoded, err := entry.Part(cache.PartSignatures)
	if err != nil {
		return nil, err
	}
	return signature.Decode(encoded)
}

// Adopt makes programs that have no source, and so stay outside the cache. For the
// device at each position, get returns a built program with a reference that Adopt
// takes over. If ctx ends first, get may still be running when Adopt returns.
func (b *Builder) Adopt(ctx context.Context, label string, get func(position int) (cl.Program, error)) ([]Result, error) {
	src := &resolved{label: label}
	return b.onEachDevice(ctx, func(d *device) (Result, error) {
		return b.unshared(ctx, src, FromMemory, func() (*Program, error) {
			handle, err := get(d.position)
			if err != nil {
				return nil, err
			}
			signatures, err := signature.Read(b.Context, d.id, handle, "", "")
			if err != nil {
				return nil, errors.Join(fmt.Errorf("reading the program's kernels: %w", err), handle.Release())
			}
			log, _ := handle.BuildInfo(d.id, cl.ProgramBuildLog).Text()
			return b.open(&Program{Handle: handle, Signatures: signatures, device: d, source: src, log: log, uncacheable: "its source is not known"}), nil
		})
	})
}
