package driver

import (
	"slices"

	"github.com/clkit/clkit/internal/cl"
)

var intel = Traits{platform: []string{"Intel"}, OutOfOrderHangs: true, CopiesTakeAllCores: true, Fallback: true, bounds: intelBounds, settings: []string{
	"CL_CONFIG_", "VOLCANO_", "IGC_", "NEOReadDebugKeys", "OverrideDefaultFP64Settings",
	"InjectApiBuildOptions", "InjectInternalBuildOptions",
}}

// intelGPU reads every setting under the prefix NEO_ too.
var intelGPU = Traits{platform: []string{"Intel", "Graphics"}, bounds: intelBounds,
	settings: slices.Concat(intel.settings, []string{"NEO_", "ONEAPI_PVC_SEND_WAR_WA"})}

// deviceIPVersionIntel asks for a GPU's generation, which its name does not tell.
const deviceIPVersionIntel = 0x4250

// intelBounds is for Intel's CPU runtime.
func intelBounds(b *Bounds, k Kernel) {
	// Up to this much it takes for granted on any stack, though a thread that waits also runs work-groups.
	const assumedStack = 7<<20 + 512<<10
	// It reports the sum for a scalar version and one of up to 16 lanes, and may run either.
	const copies = 17
	b.Private = number(k.Handle.WorkGroupInfo(k.Device, cl.KernelPrivateMemSize))
	// It lowers the kernel's limit, without enforcing it, for memory that is kept
	// across a barrier, which is on the heap, and to 1 for a very large stack.
	limit, stack := number(k.Handle.WorkGroupInfo(k.Device, cl.KernelWorkGroupSize)), cl.ThreadStack()
	lowered := limit < number(k.Device.Info(cl.DeviceMaxWorkGroupSize))
	switch {
	case (!lowered || limit == 1) && stack > 0 && stack < assumedStack && b.Private > stack-stackReserve && b.Private <= copies*assumedStack:
		b.Items = 0
	case lowered && b.Private > 0: // if it cannot allocate the memory, it reports success and runs nothing
		b.Items = int(number(k.Device.Info(cl.DeviceGlobalMemSize)) / b.Private)
	}
}

// withKernelNames returns p, which is built for d, or in its place a program that
// can list its kernels. Intel's GPU driver lists those of a program's first device,
// and a program from source has all the context's. One from a binary has d alone.
func withKernelNames(c cl.Context, d cl.Device, p cl.Program, flags string) cl.Program {
	if all, _ := cl.Values[cl.Device](p.Info(cl.ProgramDevices)); len(all) < 2 || all[0] == d {
		return p
	}
	if names, _ := p.KernelNames(); len(names) > 0 {
		return p
	}
	binary, err := p.Binary(d)
	if err != nil {
		return p // it may well have no kernels
	}
	own, err := c.LoadProgram(d, binary, flags)
	if err != nil {
		return p
	}
	_ = p.Release() // nothing can be done about a failure
	return own
}
