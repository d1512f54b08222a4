package build

import (
	"errors"
	"fmt"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/signature"
	"github.com/clkit/clkit/internal/source"
	"github.com/clkit/clkit/internal/spirv"
)

// compile builds src from its text; key and uncacheable are from keyOf. found is
// the cache's pending entry or nil. Its signatures save asking the driver for them.
func (b *Builder) compile(d *device, src *resolved, key cache.Key, uncacheable string, found *cache.Entry) (*Program, error) {
	start := time.Now()
	defer func() { b.count(Compiled, time.Since(start)) }()
	out, err := b.runCompiler(d, src)
	if err != nil {
		return nil, err
	}
	var signatures *signature.Set
	entry := found
	if found != nil && len(found.Kernels) > 0 {
		signatures, _ = decodeSignatures(found)
	}
	if signatures == nil {
		if signatures, err = signature.Read(b.Context, d.id, out.handle, out.code, out.flags); err != nil {
			return nil, errors.Join(fmt.Errorf("reading the kernels of %s: %w", src.label, err), out.handle.Release())
		}
		entry = &cache.Entry{Info: cache.Info{Key: key, Label: src.label, Inputs: src.inputsFor(d), Kernels: signatures.Names(), CompileTime: time.Since(start)}}
		entry.SetPart(cache.PartSource, []byte(out.text))
		entry.SetPart(cache.PartLog, []byte(out.log))
		entry.SetPart(cache.PartSignatures, signatures.Encode())
	}
	return b.open(&Program{
		Handle: out.handle, Signatures: signatures, Key: key, device: d, source: src, log: out.log,
		uncacheable: uncacheable, progress: begin(entry, found != nil),
	}), nil
}

// compiled is a built program and what went into it.
type compiled struct {
	handle      cl.Program
	log         string // with neutral file names
	text        string // self-contained, or a SPIR-V module
	code, flags string // what the driver got for the text; empty for a module
}

func (b *Builder) runCompiler(d *device, src *resolved) (out compiled, err error) {
	unit, err := src.read()
	if err != nil {
		return out, err
	}
	if out.text = unit.Text; !spirv.Is(out.text) {
		out.code, out.flags = unit.ForDriver()
		out.handle, out.log, err = driver.Compile(b.Context, d.id, out.code, out.flags)
		out.log = source.NeutralLog(out.log, out.code)
	} else if !d.takesSPIRV() {
		return out, errs.Unsupported(d, "SPIR-V")
	} else {
		out.handle, out.log, err = driver.Compile(b.Context, d.id, out.text, src.flags())
	}
	if err == nil {
		return out, nil
	}
	if refused := driver.RefusedFlags(b.Context, d.id, src.flags(), out.code != "", out.log, err); refused != "" {
		err = fmt.Errorf("options %q: %w", refused, err)
	}
	failure := src.newError(d.Device, out.log, err)
	b.addToLog(d, src, failure.Log)
	return out, failure
}

// takesSPIRV leaves out cl_khr_il_program before OpenCL 2.1, which answers the same query but has another call.
func (d *device) takesSPIRV() bool {
	formats, _ := d.id.Info(cl.DeviceILVersion).Text()
	return formats != "" && d.Platform().Version() >= "OpenCL 2.1"
}

// An Error is a program that does not compile. compute.BuildError explains its fields.
type Error struct {
	Program, Log string
	Device       *devices.Device
	Err          error

	source     *resolved // whose files Log names
	neutralLog string
}

func (e *Error) Error() string { return e.Err.Error() }

func (s *resolved) newError(d *devices.Device, neutralLog string, err error) *Error {
	log := neutralLog
	if s.unit != nil {
		log = s.unit.Advise(log)
	}
	return &Error{Program: s.label, Log: source.MapLog(log, s.paths), Device: d, Err: err, source: s, neutralLog: neutralLog}
}

// ownError puts the failure of a compile that another caller started in terms of the files of s.
func (s *resolved) ownError(err error) error {
	if e, ok := errors.AsType[*Error](err); ok && e.source != s {
		return s.newError(e.Device, e.neutralLog, e.Err)
	}
	return err
}

// unsealed is for a failed build whose log shows that the source reads something
// that its key does not cover. It returns the source to build instead, without the
// cache. For any other err it returns nil.
func unsealed(err error) *resolved {
	if e, ok := errors.AsType[*Error](err); ok {
		if unit := e.source.unit.Unsealed(e.Log); unit != nil {
			next := *e.source
			next.unit, next.uncacheable = unit, unit.Uncacheable
			return &next
		}
	}
	return nil
}
