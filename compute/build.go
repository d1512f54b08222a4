package compute

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/build"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/fingerprint"
	"github.com/clkit/clkit/internal/stream"
)

// Source describes a program. Set one of File, Code and SPIRV.
//
// The cache goes by content, so the same text and options meet in one entry
// whether they come from a path, an [fs.FS] or a string.
type Source struct {
	// FS holds File and the headers. Without it they are ordinary paths.
	FS fs.FS
	// File is OpenCL C, or SPIR-V if it ends in ".spv".
	File string
	// Code is OpenCL C. Its quoted includes start from the root of FS, or the working directory.
	Code string
	// SPIRV is a SPIR-V module.
	SPIRV []byte

	// Name lets [Context.Load] find the program. All programs of a user share
	// these names, so qualify them, as in "myapp/blur".
	Name string
	// Version is part of the key, and of what Load asks for.
	Version string
	// Options are the compiler's arguments, one in each element.
	Options []string
}

// Ref asks [Context.Load] for a program that was built with this name, version
// and options. Include directories do not count.
type Ref struct {
	Name    string
	Version string
	Options []string
}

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
	return c.newProgram(func(b *build.Builder) ([]build.Result, error) {
		return b.Lookup(context.Background(), build.Request(src))
	})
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
// the cache. Nothing checks the bytes, and some drivers crash on damaged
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
		handle, err := c.core.streams.Handle.LoadProgram(d.ID, copies[d.Index], "")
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

// Fingerprint returns the device's part of a cache key.
func Fingerprint(d *devices.Device) cache.Fingerprint { return fingerprint.Of(d) }

// ID identifies the devices and their drivers. It is the same in every process
// for as long as they would compile the same code.
func (c *Context) ID() string { return c.core.builder.ID() }

// Keys returns the key that src gets on each device, without building it;
// [cache.Cache.Path] gives a key's file. A source whose inputs cannot be known
// has none, and the error wraps [ErrUncacheable].
func (c *Context) Keys(src Source) ([]cache.Key, error) {
	return c.core.builder.Keys(build.Request(src))
}

// Verdict says whether a new process would find a source in the cache for one
// device, and if not, why.
type Verdict struct {
	Device *devices.Device
	Key    cache.Key // zero if the source cannot be cached
	cache.Explanation
}

// Hit reports whether the entry is there and usable.
func (v Verdict) Hit() bool { return len(v.Reasons) == 0 }

// Why compares src with the nearest entry in the cache, for each device, and
// names what differs. It builds nothing, but looks in every tier as a build does.
func (c *Context) Why(ctx context.Context, src Source) ([]Verdict, error) {
	return build.Why(ctx, c.core.builder, build.Request(src), func(d *devices.Device, key cache.Key, why cache.Explanation) Verdict {
		return Verdict{d, key, why}
	})
}
