// Package devices finds, describes and chooses OpenCL platforms and devices.
// A program needs it only to choose otherwise than compute.NewContext does:
//
//	d, err := devices.Best(devices.Matching("gpu"))
//	fmt.Println(d.Name(), d.Limits().GlobalMemory)
//	c, err := compute.NewContext(compute.WithDevices(d))
//
// The OpenCL library is loaded on first use, so a program that imports this
// package also starts where there is no driver. Everything here is safe for
// concurrent use. Drivers replace signal handlers as they start; Go's are put
// back, except that of SIGFPE, which kernels on a CPU need and Go does not. On
// Linux, threads that start along with the drivers get large stacks, which PoCL needs.
package devices

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
)

// ErrNoDriver reports that there is no OpenCL library, or that it finds no platform.
var ErrNoDriver = errors.New("no OpenCL driver")

// Platform is one installed driver.
type Platform struct {
	handle                cl.Platform
	name, vendor, version string
	extensions            []string

	// start asks for the devices, which starts most drivers. Only a platform that may be chosen pays for that.
	start   func()
	devices []*Device
	failure error // why devices are missing
}

// starting keeps two platforms from starting at once, since each changes the process's signals and stacks meanwhile.
var starting sync.Mutex

func (p *Platform) started() *Platform {
	if p.start != nil {
		p.start()
	}
	return p
}

var known struct {
	sync.Mutex
	platforms []*Platform
}

// LoadLibrary names the OpenCL library to use instead of CLKIT_LIBRARY or the
// system's. A process has only one, so call it before anything else.
func LoadLibrary(path string) error {
	driver.Starting()
	err := cl.Load(path)
	if errors.Is(err, cl.ErrNoLibrary) {
		return fmt.Errorf("%w: %w; %s", ErrNoDriver, err, driver.WhatToInstall())
	}
	return err
}

// Library returns the name of the OpenCL library in use, or "" if none has been loaded.
func Library() string { return cl.LibraryName() }

// Platforms lists the installed platforms. The first success is remembered until [Refresh].
func Platforms() ([]*Platform, error) {
	known.Lock()
	defer known.Unlock()
	var err error
	if known.platforms == nil {
		known.platforms, err = discover()
	}
	return slices.Clone(known.platforms), err
}

// Refresh makes the next call ask the drivers again. Values returned earlier
// stay valid. Most loaders look for newly installed drivers only once a process.
func Refresh() {
	known.Lock()
	defer known.Unlock()
	known.platforms = nil
}

func discover() ([]*Platform, error) {
	starting.Lock()
	defer starting.Unlock()
	defer driver.EnlargeStacks()()
	defer driver.LimitHardwareQueues()()
	if err := LoadLibrary(""); err != nil {
		return nil, err
	}
	handles, err := cl.Platforms()
	if err != nil {
		return nil, fmt.Errorf("listing OpenCL platforms: %w", err)
	}
	if len(handles) == 0 {
		return nil, fmt.Errorf("%w: %s finds no platform; %s", ErrNoDriver, Library(), driver.WhatToInstall())
	}
	platforms := make([]*Platform, len(handles))
	for i, handle := range handles {
		platforms[i] = describePlatform(handle, i)
	}
	return platforms, nil
}

func describePlatform(handle cl.Platform, index int) *Platform {
	p := &Platform{
		handle:     handle,
		name:       text(handle.Info(cl.PlatformName)),
		vendor:     text(handle.Info(cl.PlatformVendor)),
		version:    text(handle.Info(cl.PlatformVersion)),
		extensions: sortedWords(text(handle.Info(cl.PlatformExtensions))),
	}
	p.start = sync.OnceFunc(func() { p.findDevices(index) })
	return p
}

// findDevices keeps failures to itself, so that one broken driver does not hide the others.
func (p *Platform) findDevices(index int) {
	starting.Lock()
	defer starting.Unlock()
	defer driver.EnlargeStacks()()
	var handles []cl.Device
	handles, p.failure = p.handle.Devices()
	for i, deviceHandle := range handles {
		d, err := describeDevice(p, deviceHandle, fmt.Sprintf("%d:%d", index, i))
		if err != nil {
			p.failure = err
			continue
		}
		p.devices = append(p.devices, d)
	}
}

// text returns "" where the driver has no answer.
func text(q cl.Query) string {
	value, _ := q.Text()
	return value
}

func sortedWords(s string) []string { return slices.Compact(slices.Sorted(strings.FieldsSeq(s))) }

// Name returns the platform's name, such as "NVIDIA CUDA".
func (p *Platform) Name() string { return p.name }

// Vendor returns who made the driver.
func (p *Platform) Vendor() string { return p.vendor }

// Version returns "OpenCL", the version and the vendor's own text.
func (p *Platform) Version() string { return p.version }

// Extensions lists the platform's extensions, sorted.
func (p *Platform) Extensions() []string { return slices.Clone(p.extensions) }

// Devices lists the platform's devices in the driver's order. There may be none.
func (p *Platform) Devices() []*Device { return slices.Clone(p.started().devices) }

// Handle returns the cl_platform_id, which needs no release.
func (p *Platform) Handle() uintptr { return uintptr(p.handle) }

// String returns the platform's name.
func (p *Platform) String() string { return p.name }
