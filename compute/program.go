package compute

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/build"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
)

// Origin says where a program came from.
type Origin int

// The origins. A program made from a raw binary or a handle counts as FromMemory.
const (
	FromMemory = Origin(build.FromMemory)
	FromDisk   = Origin(build.FromDisk)
	FromBundle = Origin(build.FromBundle)
	FromRemote = Origin(build.FromRemote)
	Compiled   = Origin(build.Compiled)
)

// String returns "memory", "disk", "bundle", "remote" or "compiled".
func (o Origin) String() string { return build.Origin(o).String() }

// Program is one caller's handle on compiled kernels, for every device of a context.
type Program struct {
	context *Context
	life    *life.Resource
	results []build.Result // by device
	cleanup runtime.Cleanup
}

// newProgram wraps what get returns in a Program, or its compile error in a BuildError.
func (c *Context) newProgram(get func(*build.Builder) ([]build.Result, error)) (*Program, error) {
	co, err := c.enter()
	if err != nil {
		return nil, err
	}
	defer c.leave()
	results, err := get(co.builder)
	if e, ok := errors.AsType[*build.Error](err); ok {
		return nil, &BuildError{Program: e.Program, Device: e.Device, Log: e.Log, Err: e.Err}
	} else if err != nil {
		return nil, err
	}
	p := &Program{context: c, results: results, life: co.NewChild("program", 0, func() error {
		build.Release(results)
		return nil
	})}
	defer p.life.Release()
	p.cleanup = life.CloseWhenDropped(p, p.life, p.life.Close)
	return p, nil
}

// Close closes the program's kernels and this handle. Other handles on the same program stay usable.
func (p *Program) Close() error {
	if p == nil || p.life == nil {
		return nil
	}
	p.cleanup.Stop()
	return p.life.Close()
}

func (p *Program) retain() error {
	if p == nil || p.life == nil {
		return errs.Closed("program")
	}
	return p.life.Retain()
}

// work runs a slow call on each device's program, and waits until they or ctx end. verb is for its errors.
func (p *Program) work(ctx context.Context, verb string, call func(build.Result) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := p.retain(); err != nil {
		return err
	}
	return build.Await(ctx, func() error {
		defer p.life.Release()
		for i, r := range p.results {
			if err := call(r); err != nil {
				return fmt.Errorf("%s %s for %v: %w", verb, r.Label(), p.context.core.streams.Devices[i], err)
			}
		}
		return nil
	}, func() {})
}

// Store finishes the program's cache entries now, however long that takes: it
// assembles NVIDIA's machine code, and has PoCL export every kernel with the
// work-group variants that have run. Without it, [Context.Close] does as much
// of that as is cheap.
//
// The error wraps [ErrUncacheable] if the program's inputs cannot be known or
// the cache's mode forbids writing. If ctx ends first, the work goes on.
func (p *Program) Store(ctx context.Context) error {
	return p.work(ctx, "storing", build.Result.Store)
}

// Binaries returns the driver's own binary for each device: NVIDIA's machine
// code once that is made, and otherwise its PTX. On PoCL it compiles every kernel.
func (p *Program) Binaries(ctx context.Context) ([][]byte, error) {
	var binaries [][]byte
	err := p.work(ctx, "exporting", func(r build.Result) error {
		binary, err := r.Binary()
		binaries = append(binaries, binary)
		return err
	})
	if err != nil {
		return nil, err
	}
	return binaries, nil
}

// Origin says where the program came from; with several devices, the costliest of their origins.
func (p *Program) Origin() Origin {
	var costliest Origin
	for _, r := range p.results {
		costliest = max(costliest, Origin(r.Origin))
	}
	return costliest
}

// Log returns the compiler's output, also after a hit. With several devices each has a heading.
func (p *Program) Log() string {
	var logs []string
	for _, b := range p.Builds() {
		if len(p.results) == 1 {
			return b.Log
		}
		if b.Log != "" {
			logs = append(logs, fmt.Sprintf("%v:\n%s", b.Device, b.Log))
		}
	}
	return strings.Join(logs, "\n\n")
}

// BuildInfo describes a program on one device.
type BuildInfo struct {
	Device *devices.Device
	Origin Origin
	Key    cache.Key // zero if the program cannot be cached
	Log    string
}

// Builds describes the program on each device of its context.
func (p *Program) Builds() []BuildInfo {
	list := make([]BuildInfo, len(p.results))
	for i, r := range p.results {
		list[i] = BuildInfo{Device: p.context.core.streams.Devices[i].Device, Origin: Origin(r.Origin), Key: r.Key, Log: r.Log()}
	}
	return list
}

// KernelNames lists the program's kernels, sorted.
func (p *Program) KernelNames() []string { return p.results[0].Signatures.Names() }
