package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
)

func init() {
	suites["corpus"] = suite{"clcache warm of darktable's programs: workers, stored size and hits", runCorpus}
	suites["corpus-hits"] = suite{run: runCorpusHits}
}

func corpusFlag(flags *flag.FlagSet) *string {
	return flags.String("corpus", os.Getenv("CLKIT_TEST_CORPUS"), "`directory` of darktable's kernels; CLKIT_TEST_CORPUS sets the default")
}

// corpusFiles returns the absolute paths of the programs whose names match pattern.
func corpusFiles(dir, pattern string) ([]string, error) {
	if dir == "" {
		return nil, errors.New("name the directory of darktable's kernels with -corpus or CLKIT_TEST_CORPUS")
	}
	dir, absErr := filepath.Abs(dir)
	entries, err := os.ReadDir(dir)
	if err := errors.Join(absErr, err); err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		if matches, _ := filepath.Match(pattern, entry.Name()); matches {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("no file in %s matches %s", dir, pattern)
	}
	return files, nil
}

func corpusSource(file, include string) compute.Source {
	return compute.Source{File: file, Options: []string{"-w", "-I" + include}}
}

func runCorpus(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("corpus", flag.ExitOnError)
	corpus, tool := corpusFlag(flags), clcacheFlag(flags)
	pattern := flags.String("files", "*.cl", "`pattern` of the programs to use")
	only := flags.Int("j", 0, "warm only with this many `workers`, instead of with 1 and with 8")
	_ = flags.Parse(args)
	workers := []int{1, 8}
	if *only > 0 {
		workers = []int{*only}
	}

	files, err := corpusFiles(*corpus, *pattern)
	if err != nil {
		return err
	}
	device, err := devices.Best()
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "clkit-bench-")
	if err != nil {
		return err
	}
	defer removeScratch(scratch)
	clcache, err := tool.find(ctx, scratch)
	if err != nil {
		return err
	}

	r := newReport(fmt.Sprintf("%d of darktable's programs, with %d cores,", len(files), runtime.NumCPU()), device.String(), "", "measured")
	defer r.print() // after a failure too, since the runs are costly
	var times []time.Duration
	var stored string
	for _, n := range workers {
		showProgress("warming with -j %d", n)
		stored = filepath.Join(scratch, "clkit-"+strconv.Itoa(n))
		env, err := driverEnv(device, stored+"-driver")
		if err != nil {
			return err
		}
		took, err := corpusWarm(ctx, clcache, files, n, append(env, clkitEnv(cache.On, stored)...))
		if err != nil {
			return err
		}
		r.row(fmt.Sprintf("clcache warm -j %d, all caches empty", n), formatTime(took))
		times = append(times, took)
	}
	whole := *pattern == "*.cl"
	if len(times) == 2 {
		r.ratio("-j 1 / -j 8", ratio(times[0], times[1]), atLeast(4).onlyIf(whole && onPlatform(device, platformNVIDIA)))
	}
	if err := corpusSize(ctx, r, stored, corpusSizeTarget(device).onlyIf(whole)); err != nil {
		return err
	}
	return corpusHits(ctx, r, device, stored, files)
}

func corpusWarm(ctx context.Context, clcache string, files []string, workers int, env []string) (time.Duration, error) {
	line := slices.Concat([]string{clcache, "warm", "--json", "-j", strconv.Itoa(workers), "--options=-w", "-I", filepath.Dir(files[0])}, files)
	start := time.Now()
	printed, err := runCommand(newCommand(ctx, line, env...))
	took := time.Since(start)
	if err != nil {
		return 0, err
	}
	var results []struct{ Name, Origin string }
	if err := json.Unmarshal(printed, &results); err != nil {
		return 0, fmt.Errorf("reading what clcache warm printed: %w", err)
	}
	if len(results) != len(files) {
		return 0, fmt.Errorf("clcache warm reports %d of %d programs", len(results), len(files))
	}
	for _, result := range results {
		if result.Origin != compute.Compiled.String() {
			return 0, fmt.Errorf("%s came from %q with an empty cache", result.Name, result.Origin)
		}
	}
	return took, nil
}

func corpusSizeTarget(device *devices.Device) target {
	if onPlatform(device, platformPoCL) {
		return atMost(40)
	}
	return atMost(65).onlyIf(onPlatform(device, platformIntel))
}

func corpusSize(ctx context.Context, r *report, dir string, want target) error {
	store, err := cache.Open(cache.Dir(dir), cache.ReadOnly)
	if err != nil {
		return err
	}
	var stored, raw int64
	states := map[cache.State]int{}
	for info, err := range store.List(ctx) {
		if err != nil {
			return err
		}
		entry, err := store.Get(info.Key)
		if err != nil {
			return err
		}
		binary, binaryErr := entry.Part(cache.PartBinary)
		code, codeErr := entry.Part(cache.PartMachineCode)
		if err := errors.Join(binaryErr, codeErr); err != nil {
			return err
		}
		stored, raw = stored+info.Size, raw+int64(len(binary)+len(code))
		states[info.State]++
	}
	r.row("entries", fmt.Sprintf("%d ready, %d binary, %d pending", states[cache.Ready], states[cache.Binary], states[cache.Pending]))
	r.row("raw binaries", humanize.Bytes(uint64(raw)))
	r.row("stored, sources included", humanize.Bytes(uint64(stored)))
	r.figure("stored / raw binaries", 100*ratio(stored, raw), "%", want)
	return nil
}

// corpusHits has one fresh process Build every program, and another Load them by name.
func corpusHits(ctx context.Context, r *report, device *devices.Device, stored string, files []string) error {
	for _, call := range []string{"Build", "Load"} {
		line, selfErr := benchItself(append([]string{"corpus-hits", call}, files...)...)
		env, envErr := driverEnv(device, stored+"-driver-"+call)
		if err := errors.Join(selfErr, envErr); err != nil {
			return err
		}
		took, err := runJSON[time.Duration](newCommand(ctx, line, append(env, clkitEnv(cache.On, stored)...)...))
		if err != nil {
			return err
		}
		r.row(call+" of all as hits, driver's cache empty", formatTime(took))
	}
	return nil
}

func runCorpusHits(ctx context.Context, args []string) (err error) {
	c, err := compute.NewContext()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	var total time.Duration
	for _, file := range args[1:] {
		source := corpusSource(file, filepath.Dir(file))
		source.Name = "darktable/" + strings.TrimSuffix(filepath.Base(file), ".cl")
		var program *compute.Program
		start := time.Now()
		if args[0] == "Load" {
			program, err = c.Load(ctx, compute.Ref{Name: source.Name, Options: source.Options})
		} else {
			program, err = c.Build(ctx, source)
		}
		total += time.Since(start)
		if err != nil {
			return err
		}
		if program.Origin() != compute.FromDisk {
			return fmt.Errorf("%s of %s was no hit: its origin is %q", args[0], file, program.Origin())
		}
		for _, name := range program.KernelNames() {
			if _, err := program.Kernel(name); err != nil {
				return err
			}
		}
		if err := program.Close(); err != nil {
			return err
		}
	}
	return json.NewEncoder(output).Encode(total)
}
