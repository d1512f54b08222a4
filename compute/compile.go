package compute

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/signature"
	"github.com/clkit/clkit/internal/source"
	"github.com/clkit/clkit/internal/spirv"
)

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
	if pending != nil && len(pending.Kernels) > 0 {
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
	if !spirv.Is(text) {
		code, flags := r.forDriver(text)
		handle, log, err = driver.Compile(c.handle, d.id, code, flags)
		log = source.NeutralLog(log, code)
	} else if !d.takesSPIRV() {
		return 0, "", errs.Unsupported(d, "SPIR-V")
	} else if handle, err = c.handle.ProgramFromIL([]byte(text)); err == nil {
		if log, err = handle.Build(d.id, r.flags()); err != nil {
			c.owner.Report(handle.Release())
		} else {
			handle = driver.WithKernelNames(c.handle, d.id, handle, r.flags())
		}
	}
	if err == nil {
		return handle, log, nil
	}
	if flags := r.flags(); flags != "" && cl.HasCode(err, cl.InvalidBuildOptions, cl.InvalidValue) {
		err = fmt.Errorf("options %q: %w", flags, err)
	} else if flags != "" && !spirv.Is(text) && !strings.Contains(strings.ToLower(log), "error") {
		// Mesa reports a bad option as a failed build, and names nothing.
		if refused := driver.RefusedFlags(c.handle, d.id, flags); refused != "" {
			err = fmt.Errorf("options %q: %w", refused, err)
		}
	}
	c.builds.note(d, r, r.advise(log))
	return 0, "", &compileFailure{log, err}
}

// takesSPIRV leaves out cl_khr_il_program before OpenCL 2.1, which answers the same query but has another call.
func (d *device) takesSPIRV() bool {
	formats, _ := d.id.Info(cl.DeviceILVersion).Text()
	return formats != "" && d.Platform().Version() >= "OpenCL 2.1"
}

// forCaller turns a compile failure, which callers may share, into r's own error.
func (r *recipe) forCaller(d *device, err error) error {
	if f, ok := errors.AsType[*compileFailure](err); ok {
		return &BuildError{Program: r.label, Device: d.Device, Log: source.MapLog(r.advise(f.log), r.paths), Err: f.err}
	}
	return err
}

func (r *recipe) advise(log string) string {
	if r.unit == nil {
		return log
	}
	return r.unit.Advise(log)
}
