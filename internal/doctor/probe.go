package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/dl"
	"github.com/clkit/clkit/internal/driver"
	"github.com/clkit/clkit/internal/worker"
)

// A question asks for the inventory, whether a library loads, or whether a device works.
type question struct {
	Inventory     bool
	Library       string
	Device, Cache string
}

type answer struct {
	Error       string
	Library     string // the loader in use
	Platforms   []platform
	Devices     []device
	ChoiceError string // why CLKIT_DEVICE chooses none
}

type platform struct {
	Name, Version, NoDeviceHint string
	Devices                     int
}

type device struct{ Index, Name string }

// Serve is the whole life of a probe's process.
func Serve() error {
	return worker.Serve(worker.Handler[question, answer]{Handle: func(q question) (a answer) {
		var err error
		switch {
		case q.Inventory:
			err = a.takeInventory()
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

func (a *answer) takeInventory() error {
	platforms, err := devices.Platforms()
	a.Library = devices.Library()
	for _, p := range platforms {
		hint := cmp.Or(driver.For(p.Name()).NoDeviceHint, "check that its hardware is present and that you may use it, or remove the driver")
		a.Platforms = append(a.Platforms, platform{p.Name(), p.Version(), hint, len(p.Devices())})
		for _, d := range p.Devices() {
			a.Devices = append(a.Devices, device{d.Index(), d.String()})
		}
	}
	if _, err := devices.Best(); err != nil {
		a.ChoiceError = err.Error()
	}
	return err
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
