package gen

import (
	"errors"
	"fmt"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
	"github.com/clkit/clkit/internal/signature"
	"github.com/clkit/clkit/internal/source"
)

// readKernels compiles unit and returns its kernels, sorted by name. It goes
// past the cache, where a program for the generating machine is of no use.
func readKernels(c *compute.Context, unit *source.Unit) (kernels []*signature.Kernel, err error) {
	context, device := cl.Context(c.Handle()), cl.Device(c.Device().Handle())
	code, flags := unit.ForDriver()
	file := unit.Files[0].Path
	program, log, err := driver.Compile(context, device, code, flags)
	if err != nil {
		// The generated file holds the text, so that must stay as it is.
		if next := unit.Unsealed(log); next != nil && next.Text == unit.Text {
			return readKernels(c, next)
		}
		paths := mapped(unit.Files, func(f source.File) string { return f.Path })
		log = source.MapLog(unit.Advise(source.NeutralLog(log, code)), paths)
		return nil, &compute.BuildError{Program: file, Device: c.Device(), Log: log, Err: err}
	}
	defer func() { err = errors.Join(err, program.Release()) }()
	set, err := signature.Read(context, device, program, code, flags)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	for _, name := range set.Names() {
		var k signature.Kernel
		if described, ok := set.Kernel(name); ok {
			k = *described
		}
		k.Name = name // as written, whatever the driver calls it
		kernels = append(kernels, &k)
	}
	return kernels, nil
}
