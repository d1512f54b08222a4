// Package driver is the one place that knows how OpenCL drivers differ.
//
// Each vendor has a file with its [Traits] and the code behind them. A new quirk
// is a field of Traits that says what differs, set in that vendor's file; one in
// how binaries are exported is a method of the vendor's [Exporter]. Other
// packages test the field, and never a vendor's name. A new vendor is a new file
// and an element of vendors.
package driver

import (
	"cmp"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/cl"
)

// Traits describes one driver. The zero value of each field suits an unknown one.
type Traits struct {
	// Exporter gets programs' binaries. [For] never leaves it nil.
	Exporter Exporter
	// BlockingIsComplete is set where a blocking write is known to have reached
	// the device on return. Intel's has only taken a copy, as OpenCL 1.2 allows.
	BlockingIsComplete bool
	// FailuresStick is set where a failed command fails all later ones on its
	// queue, so that one success proves that those before it succeeded.
	FailuresStick bool
	// SingleThreaded is set where concurrent calls crash the driver.
	SingleThreaded bool
	// RacySubBuffers is set where enqueues race with each other and with the
	// end of a sub-buffer, which crashes PoCL 7.
	RacySubBuffers bool
	// StacksSubBuffers is set where the driver crashes unless a buffer's sub-buffers are released newest
	// first, and are made and released only while no command uses their part of it.
	StacksSubBuffers bool
	// OutOfOrderHangs is set where making and releasing out-of-order queues now and then stops all queues for good.
	OutOfOrderHangs bool
	// CopiesTakeAllCores is set where one large transfer holds up those of all other queues until it ends.
	CopiesTakeAllCores bool
	// Fallback is set where no device beats a GPU that has its own driver, so that the platform need not be started beside one.
	Fallback bool
	// BinaryNote says why a hit saves little, where the binary is far from machine code.
	BinaryNote string
	// Nickname is what people call the platform, where its name does not say so.
	Nickname string
	// NoDeviceHint says what to try when the platform shows no device.
	NoDeviceHint string

	// platform has the words that are all in the name of the driver's platform.
	platform []string
	// features finds what a device offers beyond OpenCL 1.2.
	features func(cl.Device) Features
	// mend gets a second try at a valid program that the driver has failed to
	// build. It returns the program to go on with, and has released p if that is another.
	mend func(c cl.Context, d cl.Device, p cl.Program, flags, log string, failure error) (cl.Program, string, error)
	// bounds narrows the bounds of a kernel on a CPU, where the driver fails to check them.
	bounds func(*Bounds, Kernel)
	// compilerLibrary, with the driver's version after it, is opened by the first program, even a binary.
	compilerLibrary string
	// functionsGuard is the guard of a header that declares only the built-in functions.
	functionsGuard string
	// namesLinuxVersion is set where a device's name may hold the version of the system's kernel.
	namesLinuxVersion bool
	// settings are the prefixes of the variables that change the generated code.
	settings []string
	macros   string // options that tell generated code of a quirk
	// upgrade says what to use instead if the driver is too old.
	upgrade string
}

// vendors lists the known drivers. The first whose platform matches is the one.
var vendors = []Traits{pocl, nvidia, intelGPU, intel, amd, oclgrind, rusticl, clover, apple}

// For returns the traits of the driver with the given platform name.
func For(platform string) (t Traits) {
	lacks := func(word string) bool { return !strings.Contains(platform, word) }
	if i := slices.IndexFunc(vendors, func(v Traits) bool { return !slices.ContainsFunc(v.platform, lacks) }); i >= 0 {
		t = vendors[i]
	}
	t.Exporter = cmp.Or[Exporter](t.Exporter, plainExporter{})
	return t
}

// Of returns the traits of a device's driver.
func Of(d cl.Device) Traits {
	var name string
	if platform, err := cl.Value[cl.Platform](d.Info(cl.DevicePlatform)); err == nil {
		name, _ = platform.Info(cl.PlatformName).Text()
	}
	return For(name)
}

// GPULanes estimates how many floats one compute unit of a vendor's GPU works
// on per cycle. OpenCL has no query for it.
func GPULanes(vendor string) int {
	switch vendor = strings.ToLower(vendor); {
	case strings.Contains(vendor, "nvidia"), strings.Contains(vendor, "apple"):
		return 128
	case strings.Contains(vendor, "amd"), strings.Contains(vendor, "advanced micro"):
		return 64
	case strings.Contains(vendor, "intel"):
		return 8
	}
	return 16
}
