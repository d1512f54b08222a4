package build

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
	"github.com/clkit/clkit/internal/life"
	"github.com/clkit/clkit/internal/signature"
	"github.com/clkit/clkit/internal/source"
)

// A Program is a driver's program on one device. Callers with the same key share it.
type Program struct {
	*life.Resource
	Handle     cl.Program
	Signatures *signature.Set
	Key        cache.Key // zero if the program cannot be cached
	// Launched is set by whoever launches a kernel, which may compile a work-group variant.
	Launched atomic.Bool

	builder     *Builder
	device      *device
	source      *resolved // the first caller's
	log         string    // with neutral file names
	uncacheable string    // why it has no key, if it has none
	bounds      sync.Map  // from a kernel's name to its *driver.Bounds

	// These are for a program in memory. If it has variables, only its first caller gets it.
	hasVariables   func() bool
	handedOut      atomic.Bool
	loadedVariants []string // in a strict context
	lastUsed       uint64   // guarded by Builder.mu

	mu sync.Mutex // guards the rest, and is held while the entry is worked on
	progress
	exported bool // Handle has given its binary, or was made from one
	recorded bool
}

// maxTypeWarnings keeps a generated source from filling the log.
const maxTypeWarnings = 10

// open gives a new program its lifetime, and returns it retained for the caller.
func (b *Builder) open(p *Program) *Program {
	b.Parent.RetainAgain()
	p.builder = b
	p.Resource = b.Parent.Owner().Open("driver program", 0, func() error {
		defer b.Parent.Release()
		return p.Handle.Release()
	})
	p.RetainAgain()
	b.addToLog(p.device, p.source, source.MapLog(p.log, p.source.paths))
	if warnings := p.Signatures.Warnings(); len(warnings) > 0 {
		b.Logger.Warn("clkit: some arguments cannot be checked field by field", "program", p.source.label, "device", p.device,
			"count", len(warnings), "types", warnings[:min(len(warnings), maxTypeWarnings)])
	}
	return p
}

func (p *Program) forDriver() driver.Program {
	return driver.Program{Context: p.builder.Context, Device: p.device.id, Handle: p.Handle, Flags: p.source.flags(), FromSPIRV: p.source.isSPIRV()}
}

// Bounds returns the bounds of one of the program's kernels, which the caller
// retains. They are worked out once for each name. local is driver.Kernel's Local.
func (p *Program) Bounds(k cl.Kernel, name string, local int64) *driver.Bounds {
	if known, ok := p.bounds.Load(name); ok {
		return known.(*driver.Bounds)
	}
	bounds := p.builder.Traits.Bounds(driver.Kernel{Device: p.device.id, Program: p.Handle, Handle: k, Name: name, Local: local})
	if bounds.Err != nil {
		p.builder.Logger.Debug("clkit: private memory goes unchecked", "kernel", name, "why", bounds.Err)
	}
	p.bounds.Store(name, &bounds)
	return &bounds
}

// A Result is a Program that is retained for one caller, and how that caller came by it.
type Result struct {
	*Program
	Origin Origin
	asked  *resolved // it has the Program's key, but this caller's name and paths
}

// Release releases each result's program.
func Release(results []Result) {
	for _, r := range results {
		r.Release()
	}
}

// Label is what listings and errors call the program.
func (r Result) Label() string { return r.asked.label }

// Log returns the compiler's output, in terms of the caller's files.
func (r Result) Log() string { return source.MapLog(r.log, r.asked.paths) }

// maxLogs keeps a search over -D values from growing Builder.Log for ever.
const maxLogs = 256

func (b *Builder) addToLog(d *device, src *resolved, log string) {
	if log == "" {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.logs = append(b.logs[max(len(b.logs)+1-maxLogs, 0):], fmt.Sprintf("%s on %v:\n%s", src.label, d, log))
}

// Log joins the compiler's output for the latest builds that had any, failed ones too.
func (b *Builder) Log() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return strings.Join(b.logs, "\n\n")
}
