package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/cmd/clcache/internal/worker"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/dl"
	"github.com/clkit/clkit/internal/driver"
)

// A question asks for the inventory, whether a library loads, or whether a device works.
type question struct {
	Inventory     bool
	Patterns      []string // of the devices that the inventory lists; none means all
	Library       string
	Device, Cache string
}

type answer struct {
	Error        string
	Library      string // the loader in use
	Platforms    []platform
	Usable       bool     // some device is, whether or not it is listed
	Devices      []device // to run a kernel on
	ChoiceError  string   // why CLKIT_DEVICE chooses none
	PatternError string   // why one of the patterns matches none
}

type platform struct {
	Name, Version            string
	NoDeviceHint, BinaryNote string
	Devices                  int
	Unusable                 []unusable
}

type device struct{ Index, Name string }

type unusable struct{ Index, Name, Flaw, Fix string }

// Serve is the whole life of a probe's process.
func Serve() error {
	return worker.Serve(worker.Handler[question, answer]{Handle: func(q question) (a answer) {
		var err error
		switch {
		case q.Inventory:
			err = a.takeInventory(q.Patterns)
		case q.Library != "":
			_, err = dl.Open(q.Library)
		default:
			err = tryDevice(q.Device, q.Cache)
		}
		if err != nil {
			a.Error = err.Error()
		}
		return a
	}})
}

func (a *answer) takeInventory(patterns []string) error {
	platforms, err := devices.Platforms()
	a.Library = devices.Library()
	if err != nil {
		return err
	}
	usable, _ := devices.Select(devices.Matching("")) // each platform's finding says why there is none
	a.Usable = len(usable) > 0
	if _, err := devices.Best(); err != nil {
		a.ChoiceError = err.Error()
	}
	wanted := usable
	if len(patterns) > 0 && !slices.Contains(patterns, "all") {
		wanted = a.matching(patterns)
	}
	for _, p := range platforms {
		a.Platforms = append(a.Platforms, describe(p, usable))
		for _, d := range p.Devices() {
			if slices.Contains(wanted, d) {
				a.Devices = append(a.Devices, device{d.Index(), d.String()})
			}
		}
	}
	return nil
}

func (a *answer) matching(patterns []string) (all []*devices.Device) {
	for _, pattern := range patterns {
		some, err := devices.Select(devices.Matching(pattern))
		if err != nil {
			a.PatternError = err.Error()
		}
		all = append(all, some...)
	}
	return all
}

func describe(p *devices.Platform, usable []*devices.Device) platform {
	traits := driver.For(p.Name())
	described := platform{
		Name: p.Name(), Version: p.Version(), Devices: len(p.Devices()), BinaryNote: traits.BinaryNote,
		NoDeviceHint: cmp.Or(traits.NoDeviceHint, "check that its hardware is present and that you may use it, or remove the driver"),
	}
	for _, d := range p.Devices() {
		if slices.Contains(usable, d) {
			continue
		}
		flaw, fix := driver.TooOld(p.Name(), d.Version())
		if flaw == "" {
			flaw, fix = "is unavailable", "check that no other program holds it, and that its driver is not being updated"
		}
		described.Unusable = append(described.Unusable, unusable{d.Index(), d.String(), flaw, fix})
	}
	return described
}

func tryDevice(index, cacheDir string) error {
	d, err := devices.Best(devices.Matching(index))
	if err != nil {
		return err
	}
	for _, name := range knownVariables {
		_ = os.Unsetenv(name) // a bad one has its own finding
	}
	for _, origin := range []compute.Origin{compute.Compiled, compute.FromDisk} {
		c, err := compute.NewContext(compute.WithDevices(d), compute.WithCache(cache.Dir(cacheDir)))
		if err != nil {
			return err
		}
		if err := errors.Join(runTestKernel(c, origin), c.Close()); err != nil {
			return err
		}
	}
	return nil
}

func runTestKernel(c *compute.Context, origin compute.Origin) error {
	ctx := context.Background()
	program, err := c.Build(ctx, compute.Source{Code: "kernel void square(global int *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }"})
	if err != nil {
		return err
	}
	if program.Origin() != origin {
		return errors.New("the driver does not load the binaries that it exports")
	}
	kernel, err := program.Kernel("square")
	if err != nil {
		return err
	}
	x, err := compute.Upload(ctx, c, []int32{2, 3, 4})
	if err != nil {
		return err
	}
	if err := kernel.Run(ctx, compute.Grid(3), x); err != nil {
		return err
	}
	got, err := x.Download(ctx)
	if err != nil {
		return err
	}
	if want := []int32{4, 9, 16}; !slices.Equal(got, want) {
		return fmt.Errorf("the test kernel (%v) gave %v instead of %v", origin, got, want)
	}
	if origin == compute.FromDisk {
		return nil
	}
	return program.Store(ctx)
}
