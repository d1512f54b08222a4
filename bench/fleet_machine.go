package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/cache/s3"
	"github.com/clkit/clkit/compute"
)

// fleetSmallPrograms are enough for a slow remote's delays to add up past a timeout.
const fleetSmallPrograms = 6

func init() {
	suites["fleet-machine"] = suite{run: runFleetMachine}
	suites["fleet-pull"] = suite{run: runFleetPull}
}

// A fleetResult is what one process did.
type fleetResult struct {
	Time      time.Duration // from after NewContext until every program is there; for "small", until it is closed
	Compiling time.Duration // as the entries record it
	Origins   map[string]int
	Kernels   int
}

// runFleetMachine takes a task (warm, build, load or small) and the programs' files.
func runFleetMachine(ctx context.Context, args []string) (err error) {
	task := args[0]
	var sources []compute.Source
	for _, file := range args[1:] {
		source := corpusSource(file, filepath.Dir(file))
		source.Name = "darktable/" + filepath.Base(file)
		sources = append(sources, source)
	}
	for n := 0; task == "small" && n < fleetSmallPrograms; n++ {
		sources = append(sources, compute.Source{Name: fmt.Sprint("small/", n), Code: fmt.Sprintf("kernel void put(global int *x) { *x = %d; }", n+1)})
	}
	c, err := compute.NewContext(compute.WithCache(s3.FromEnv()))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()

	start := time.Now()
	programs := make([]*compute.Program, len(sources))
	for i, source := range sources {
		if task == "load" {
			programs[i], err = c.Load(ctx, compute.Ref{Name: source.Name, Options: source.Options})
		} else {
			programs[i], err = c.Build(ctx, source)
		}
		if err != nil {
			return err
		}
	}
	r := fleetResult{Time: time.Since(start), Origins: map[string]int{}}

	for i, program := range programs {
		if err := r.add(c, sources[i], program); err != nil {
			return err
		}
		switch task {
		case "warm":
			err = program.Store(ctx)
		case "small":
			err = errors.Join(fleetCheck(ctx, c, program, int32(i+1)), program.Store(ctx))
		}
		if err != nil {
			return err
		}
	}
	start = time.Now()
	if err := c.Close(); err != nil {
		return err
	}
	if task == "small" {
		r.Time += time.Since(start)
	}
	return json.NewEncoder(output).Encode(r)
}

// add counts a program, once the driver has made each of its kernels.
func (r *fleetResult) add(c *compute.Context, source compute.Source, program *compute.Program) error {
	r.Origins[program.Origin().String()]++
	for _, name := range program.KernelNames() {
		if _, err := program.Kernel(name); err != nil {
			return err
		}
		r.Kernels++
	}
	if program.Origin() != compute.Compiled {
		return nil
	}
	keys, err := c.Keys(source)
	if err != nil {
		return err
	}
	entry, err := c.Cache().Get(keys[0])
	if err == nil {
		r.Compiling += entry.CompileTime
	}
	return err
}

func fleetCheck(ctx context.Context, c *compute.Context, program *compute.Program, want int32) error {
	kernel, kernelErr := program.Kernel("put")
	x, bufferErr := compute.NewBuffer[int32](c, 1)
	if err := errors.Join(kernelErr, bufferErr); err != nil {
		return err
	}
	if err := kernel.Run(ctx, compute.Grid(1), x); err != nil {
		return err
	}
	got, err := x.Download(ctx)
	if err == nil && got[0] != want {
		err = fmt.Errorf("a kernel wrote %d, not %d", got[0], want)
	}
	return err
}

func runFleetPull(ctx context.Context, args []string) error {
	c, err := cache.Open(s3.FromEnv())
	if err != nil {
		return err
	}
	_, err = c.Pull(ctx, []cache.Fingerprint{fleetDevice(args[0])})
	return errors.Join(err, c.Close())
}
