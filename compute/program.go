package compute

import (
	"context"
	"fmt"
	"runtime"
	"strings"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
	"github.com/clkit/clkit/internal/source"
)

// Origin says where a program came from.
type Origin int

// The origins. A program made from a raw binary or a handle counts as FromMemory.
const (
	FromMemory Origin = iota + 1
	FromDisk
	FromBundle
	FromRemote
	Compiled
)

// String returns "memory", "disk", "bundle", "remote" or "compiled".
func (o Origin) String() string {
	if o < FromMemory || o > Compiled {
		return fmt.Sprintf("Origin(%d)", int(o))
	}
	return [...]string{"memory", "disk", "bundle", "remote", "compiled"}[o-FromMemory]
}

// Program is one caller's handle on compiled kernels, for every device of a context.
type Program struct {
	context *Context
	life    *life.Resource
	parts   []part // by device
	cleanup runtime.Cleanup
}

// A part is a use of a build, as one caller came by it.
type part struct {
	*build
	recipe *recipe
	origin Origin
}

// assemble makes a program of one part for each device.
func (c *Context) assemble(ctx context.Context, get func(*device) (part, error)) (*Program, error) {
	co, err := c.enter()
	if err != nil {
		return nil, err
	}
	defer c.leave()
	var parts []part
	release := func() error {
		for _, p := range parts {
			p.Release()
		}
		return nil
	}
	for _, d := range co.devices {
		var p part
		if err = ctx.Err(); err == nil {
			p, err = get(d)
		}
		if err != nil {
			co.owner.Report(release())
			return nil, err
		}
		parts = append(parts, p)
	}
	p := &Program{context: c, parts: parts, life: co.NewChild("program", 0, release)}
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

// work runs a slow driver call on the program, and waits until it or ctx ends.
func (p *Program) work(ctx context.Context, call func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := p.retain(); err != nil {
		return err
	}
	return await(ctx, func() error {
		defer p.life.Release()
		return call()
	}, nil)
}

// Origin says where the program came from; with several devices, the costliest of their origins.
func (p *Program) Origin() Origin {
	var costliest Origin
	for _, part := range p.parts {
		costliest = max(costliest, part.origin)
	}
	return costliest
}

// Log returns the compiler's output, also after a hit. With several devices each has a heading.
func (p *Program) Log() string {
	var logs []string
	for _, b := range p.Builds() {
		if len(p.parts) == 1 {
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
	list := make([]BuildInfo, len(p.parts))
	for i, part := range p.parts {
		list[i] = BuildInfo{Device: part.device.Device, Origin: part.origin, Log: source.MapLog(part.log, part.recipe.paths)}
		if part.uncacheable == "" {
			list[i].Key = part.recipe.inputsFor(part.device).Key()
		}
	}
	return list
}

// KernelNames lists the program's kernels, sorted.
func (p *Program) KernelNames() []string { return p.parts[0].signatures.Names() }
