package compute

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/signature"
)

// Binaries returns the driver's own binary for each device: NVIDIA's machine
// code once that is made, and otherwise its PTX. On PoCL it compiles every kernel.
func (p *Program) Binaries(ctx context.Context) ([][]byte, error) {
	var binaries [][]byte
	err := p.work(ctx, func() error {
		for _, part := range p.parts {
			binary, err := part.bestBinary()
			if err != nil {
				return fmt.Errorf("exporting %s for %v: %w", part.recipe.label, part.device, err)
			}
			binaries = append(binaries, binary)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return binaries, nil
}

func (b *build) bestBinary() ([]byte, error) {
	b.storing.Lock()
	defer b.storing.Unlock()
	for _, part := range []cache.Part{cache.PartMachineCode, cache.PartBinary} {
		if b.entry != nil && b.entry.Has(part) {
			return b.entry.Part(part)
		}
	}
	return b.binary()
}

// LoadBinaries makes a program from one driver binary for each device, outside
// the cache. Nothing vouches for the bytes, and some drivers crash on damaged
// ones. Arguments are checked only as far as the driver describes them.
func (c *Context) LoadBinaries(ctx context.Context, binaries [][]byte) (*Program, error) {
	r := &recipe{label: "(binary)"}
	return c.assemble(ctx, func(d *device) (part, error) {
		co := c.core
		if len(binaries) != len(co.devices) || len(binaries[d.position]) == 0 {
			return part{}, errs.Invalid("want a binary that is not empty for each of the %d devices", len(co.devices))
		}
		binary := bytes.Clone(binaries[d.position]) // the load may outlast the call
		return co.buildOnce(ctx, d, r, FromMemory, func() (*build, error) {
			handle, err := co.handle.LoadProgram(d.id, binary, "")
			if err != nil {
				return nil, fmt.Errorf("loading a binary on %v: %w", d, err)
			}
			return co.sourcelessBuild(d, r, handle)
		})
	})
}

// sourcelessBuild takes over one reference to a built program, also if it fails.
func (c *core) sourcelessBuild(d *device, r *recipe, handle cl.Program) (*build, error) {
	signatures, err := signature.Read(c.handle, d.id, handle, "", "")
	if err != nil {
		return nil, errors.Join(fmt.Errorf("reading the program's kernels: %w", err), handle.Release())
	}
	log, _ := handle.BuildInfo(d.id, cl.ProgramBuildLog).Text()
	return c.register(&build{
		device: d, recipe: r, handle: handle, signatures: signatures, log: log, uncacheable: "its source is not known",
	}), nil
}
