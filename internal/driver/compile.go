package driver

import (
	"errors"
	"runtime"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/dl"
)

// Compile builds OpenCL C for one device, with its parameters described. It returns the log either way.
func Compile(c cl.Context, d cl.Device, code, flags string) (cl.Program, string, error) {
	p, err := c.ProgramFromSource(code)
	if err != nil {
		return 0, "", err
	}
	log, err := p.Build(d, strings.TrimSpace(flags+" -cl-kernel-arg-info"))
	if err == nil {
		return WithKernelNames(c, d, p, flags+" -cl-kernel-arg-info"), log, nil
	}
	if mend := Of(d).mend; mend != nil {
		p, log, err = mend(c, d, p, flags, log, err)
	}
	if err != nil {
		return 0, log, errors.Join(err, p.Release())
	}
	return p, log, nil
}

// RefusedFlags returns those of the flags with which not even an empty program builds.
func RefusedFlags(c cl.Context, d cl.Device, flags string) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(flags), func(flag string) bool {
		p, _, err := Compile(c, d, "\n", flag)
		return err == nil && p.Release() == nil
	}), " ")
}

// HasVariables reports whether a built program may have variables at program
// scope, which keep their values from one launch to the next.
func (t Traits) HasVariables(p cl.Program, d cl.Device, flags string, fromSPIRV bool) bool {
	// They came with OpenCL C 2.0, and Intel counts constant tables among them.
	if !fromSPIRV && !t.defaultsToOpenCL3 && (!strings.Contains(flags, "-cl-std=") || strings.Contains(flags, "-cl-std=CL1.")) {
		return false
	}
	size, _ := cl.Value[uintptr](p.BuildInfo(d, cl.ProgramVariableSize))
	return size > 0
}

// TypesOnlyFlags returns flags, each after a space, that speed up a build of
// code that calls no function. On PoCL their header takes 140 of the 160 ms of
// any small build, and adds a single macro that a source might test.
func (t Traits) TypesOnlyFlags(code string) string {
	if t.functionsGuard == "" || strings.Contains(code, t.functionsGuard) || strings.Contains(code, "cl_khr_depth_images") {
		return ""
	}
	return " -D" + t.functionsGuard
}

// Preload opens the library that the first program would wait for, which is half
// of a cache hit on NVIDIA. Run it while the context is being made.
func (t Traits) Preload(driverVersion string) {
	if t.compilerLibrary != "" && runtime.GOOS == "linux" {
		_, _ = dl.Open(t.compilerLibrary + driverVersion) // the driver has its own way if this fails
	}
}
