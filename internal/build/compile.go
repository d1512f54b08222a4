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

// compile builds src from its text. If the cache has a pending entry, its
// signatures are used, which saves reading them from the driver.
func (b *Builder) compile(d *device, src *resolved, found *cache.Entry, uncacheable string) (*Program, error) {
	unit, err := src.read()
	if err != nil {
		return nil, err
	}
	start := time.Now()
	handle, log, err := b.runCompiler(d, src, unit)
	if err != nil {
		return nil, err
	}
	var signatures *signature.Set
	entry := found
	if found != nil && len(found.Kernels) > 0 {
		signatures, _ = decodeSignatures(found)
	}
	if signatures == nil {
		var code, flags string
		if !spirv.Is(unit.Text) {
			code, flags = unit.ForDriver()
		}
		if signatures, err = signature.Read(b.Context, d.id, handle, code, flags); err != nil {
			return nil, errors.Join(fmt.Errorf("reading the kernels of %s: %w", src.label, err), handle.Release())
		}
		inputs := src.inputsFor(d)
		entry = &cache.Entry{Info: cache.Info{Key: inputs.Key(), Label: src.label, Inputs: inputs, Kernels: signatures.Names(), CompileTime: time.Since(start)}}
		entry.SetPart(cache.PartSource, []byte(unit.Text))
		entry.SetPart(cache.PartLog, []byte(log))
		entry.SetPart(cache.PartSignatures, signatures.Encode())
	}
	return b.open(&Program{
		Handle: handle, Signatures: signatures, device: d, source: src, log: log, uncacheable: uncacheable, progress: begin(entry, found != nil),
	}), nil
}

// runCompiler returns a built program and its log, which has neutral file names.
func (b *Builder) runCompiler(d *device, src *resolved, unit *source.Unit) (handle cl.Program, log string, err error) {
	isText := !spirv.Is(unit.Text)
	if isText {
		code, flags := unit.ForDriver()
		handle, log, err = driver.Compile(b.Context, d.id, code, flags)
		log = source.NeutralLog(log, code)
	} else if !d.takesSPIRV() {
		return 0, "", errs.Unsupported(d, "SPIR-V")
	} else {
		handle, log, err = driver.CompileSPIRV(b.Context, d.id, []byte(unit.Text), src.flags())
	}
	if err == nil {
		return handle, log, nil
	}
	if refused := driver.RefusedFlags(b.Context, d.id, src.flags(), isText, log, err); refused != "" {
		err = fmt.Errorf("options %q: %w", refused, err)
	}
	failure := src.newError(d.Device, log, err)
	b.addToLog(d, src, failure.Log)
	return 0, "", failure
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

// unsealed returns the source to build instead, without the cache, if err shows
// that its own reads something that the key does not cover. Otherwise it returns nil.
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
