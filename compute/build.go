package compute

import (
	"bytes"
	"context"
	"fmt"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/build"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/stream"
)

// Build returns the program for src on every device, from memory, the cache or
// the compiler. It reads the source and its headers each time, so an edit is
// never missed. A cache that is damaged, full or read-only only costs a compile.
//
// Each Program has its own variables at program scope, with their initial values.
//
// A program that does not compile gives a [*BuildError]. If ctx ends first,
// Build returns at once and the compile goes on in the background.
func (c *Context) Build(ctx context.Context, src Source) (*Program, error) {
	return c.newProgram(func(b *build.Builder) ([]build.Result, error) { return b.Build(ctx, build.Request(src)) })
}

// Lookup returns src's program if this context has it in memory, and otherwise [ErrNotFound].
func (c *Context) Lookup(src Source) (*Program, error) {
	return c.newProgram(func(b *build.Builder) ([]build.Result, error) { return b.Lookup(build.Request(src)) })
}

// Load returns a program without its source files. For each device it is the
// one last built under ref on that device or, failing that, on any. So raise the
// version, or build on every device, when the source changes. The caller's
// bundles are asked first.
//
// Load does not fall back on older code: if that build's entry is gone from every
// tier, it gives [ErrNotFound]. A build that cannot record its name, as in modes
// Off and ReadOnly, is known only to its own context, and logs a warning if
// others would load something else.
//
// Where the entry is pending or the driver has changed, Load compiles the source
// that was recorded. An unknown ref gives [ErrNotFound].
func (c *Context) Load(ctx context.Context, ref Ref) (*Program, error) {
	return c.newProgram(func(b *build.Builder) ([]build.Result, error) { return b.Load(ctx, ref.Name, ref.Version, ref.Options) })
}

// Rebuild builds the source that an entry recorded, for this context's devices.
// Names that led to the entry then lead to the result. With [Program.Store] it
// finishes a pending entry, or replaces one that an earlier driver made.
func (c *Context) Rebuild(ctx context.Context, key cache.Key) (*Program, error) {
	return c.newProgram(func(b *build.Builder) ([]build.Result, error) { return b.Rebuild(ctx, key) })
}

// LoadBinaries makes a program from one driver binary for each device, outside
// the cache. Nothing vouches for the bytes, and some drivers crash on damaged
// ones. Arguments are checked only as far as the driver describes them.
func (c *Context) LoadBinaries(ctx context.Context, binaries [][]byte) (*Program, error) {
	var copies [][]byte // the load may outlast the call
	for _, binary := range binaries {
		copies = append(copies, bytes.Clone(binary))
	}
	return c.adopt(ctx, "(binary)", func(d *stream.Device) (cl.Program, error) {
		if len(copies) != len(c.core.streams.Devices) || len(copies[d.Index]) == 0 {
			return 0, errs.Invalid("want a binary that is not empty for each of the %d devices", len(c.core.streams.Devices))
		}
		handle, err := c.core.handle.LoadProgram(d.ID, copies[d.Index], "")
		if err != nil {
			return 0, fmt.Errorf("loading a binary on %v: %w", d, err)
		}
		return handle, nil
	})
}

// adopt makes a Program of built driver programs, and takes over a reference to each.
func (c *Context) adopt(ctx context.Context, label string, get func(*stream.Device) (cl.Program, error)) (*Program, error) {
	return c.newProgram(func(b *build.Builder) ([]build.Result, error) {
		return b.Adopt(ctx, label, func(i int) (cl.Program, error) { return get(c.core.streams.Devices[i]) })
	})
}

// BuildLog joins the compiler's output for the context's last 256 builds that had any, failed ones too.
func (c *Context) BuildLog() string { return c.core.builder.Log() }
