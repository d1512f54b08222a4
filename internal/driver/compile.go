package driver

import (
	"errors"
	"runtime"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/dl"
	"github.com/clkit/clkit/internal/spirv"
)

// Compile builds OpenCL C, with its parameters described, or a SPIR-V module, for
// one device. It returns the log either way.
func Compile(c cl.Context, d cl.Device, code, flags string) (p cl.Program, log string, err error) {
	allFlags := flags
	if spirv.Is(code) {
		p, err = c.ProgramFromIL([]byte(code))
	} else {
		p, err = c.ProgramFromSource(code)
		allFlags = strings.TrimSpace(flags + " -cl-kernel-arg-info " + Of(d).macros)
	}
	if err != nil {
		return 0, "", err
	}
	if log, err = p.Build(d, allFlags); err == nil {
		return withKernelNames(c, d, p, allFlags), log, nil
	}
	if mend := Of(d).mend; mend != nil {
		p, log, err = mend(c, d, p, flags, log, err)
	}
	if err != nil {
		return 0, log, errors.Join(err, p.Release())
	}
	return p, log, nil
}

// RefusedFlags returns those of a failed build's flags that are to blame, if any.
// isText is false for a build of SPIR-V.
func RefusedFlags(c cl.Context, d cl.Device, flags string, isText bool, log string, failure error) string {
	if cl.HasCode(failure, cl.InvalidBuildOptions, cl.InvalidValue) {
		return flags
	}
	if !isText || strings.Contains(strings.ToLower(log), "error") {
		return ""
	}
	// Mesa reports a bad flag as a failed build and names nothing, so each is tried on an empty program.
	return strings.Join(slices.DeleteFunc(strings.Fields(flags), func(flag string) bool {
		p, _, err := Compile(c, d, "\n", flag)
		return err == nil && p.Release() == nil
	}), " ")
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

// SourceNames are what compilers whose messages ignore #line call the source.
var SourceNames = []string{"input.cl", "<kernel>"} // Oclgrind, NVIDIA
