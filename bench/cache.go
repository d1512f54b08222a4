package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/clkit/clkit/cache"
)

func init() {
	suites["cache"] = suite{"hits, stores, list and stats as the cache grows; needs no driver", runCache}
}

const (
	cacheFew  = 100
	cacheMany = 100_000
)

// A cacheFixture is a cache of made-up programs, each with a name record.
type cacheFixture struct {
	dir     string
	entries int
}

// cacheProgram makes up program i. It is small, so that whatever grows with the cache stands out.
func cacheProgram(i int) (entry *cache.Entry, ref cache.Ref, binary []byte) {
	source := fmt.Appendf(nil, "kernel void step(global int* x) { x[get_global_id(0)] += %d; }\n", i)
	ref = cache.Ref{Name: "bench/program-" + strconv.Itoa(i), Version: "1", Options: []string{"-DTILE=16"}}
	digest := sha256.Sum256(source)
	entry = &cache.Entry{Info: cache.Info{
		Label: ref.Name, State: cache.Ready, Kernels: []string{"step"}, CompileTime: time.Second,
		Inputs: cache.Inputs{
			Version: ref.Version, Source: digest, Options: ref.Options, Files: []cache.File{{Name: "step.cl", Digest: digest}},
			Fingerprint: cache.Fingerprint{
				Platform: "Example", PlatformVersion: "OpenCL 3.0", Device: "Example GPU", DeviceVersion: "OpenCL 3.0", Driver: "1.0",
				Traits: map[string]string{"extensions": strings.Repeat("cl_khr_example_extension ", 30)}, // as long as a real list
			},
		},
	}}
	binary = make([]byte, 2048)
	_, _ = rand.NewChaCha8(digest).Read(binary) // it cannot fail
	entry.SetPart(cache.PartSource, source)
	entry.SetPart(cache.PartBinary, binary)
	return entry, ref, binary
}

// use does work between opening and closing the cache, as a process does.
func (f *cacheFixture) use(work func(*cache.Cache) error) error {
	c, err := cache.Open(cache.Dir(f.dir), cache.On, cache.MaxSize(2<<30))
	if err != nil {
		return err
	}
	return errors.Join(work(c), c.Close())
}

func (f *cacheFixture) grow(ctx context.Context, entries int) error {
	showProgress("filling a cache with %d entries", entries)
	return f.use(func(c *cache.Cache) error {
		var group errgroup.Group
		group.SetLimit(runtime.GOMAXPROCS(0))
		for ; f.entries < entries && ctx.Err() == nil; f.entries++ {
			entry, ref, _ := cacheProgram(f.entries)
			group.Go(func() error { return errors.Join(c.Put(entry), c.Record(ref, entry.Inputs)) })
		}
		return errors.Join(group.Wait(), ctx.Err())
	})
}

// hit makes the calls of a Build that finds its entry.
func (f *cacheFixture) hit() (time.Duration, error) {
	want, ref, binary := cacheProgram(rand.IntN(f.entries))
	return timed(1, func() error {
		return f.use(func(c *cache.Cache) error {
			entry, err := c.Get(want.Inputs.Key())
			if err != nil {
				return err
			}
			got, err := entry.Part(cache.PartBinary)
			if err == nil && !bytes.Equal(got, binary) {
				err = fmt.Errorf("%s has another binary than was stored", ref.Name)
			}
			c.CountHit(entry.CompileTime)
			return errors.Join(err, c.Record(ref, want.Inputs))
		})
	})
}

// store makes the calls of a Build that misses. It then removes the entry, so that their number stays.
// Each store moves one name, for the same reason.
func (f *cacheFixture) store() (time.Duration, error) {
	entry, _, _ := cacheProgram(f.entries + rand.IntN(1<<30))
	ref := cache.Ref{Name: "bench/stored"}
	key := entry.Inputs.Key()
	took, err := timed(1, func() error {
		return f.use(func(c *cache.Cache) error {
			if _, err := c.Get(key); err == nil {
				return fmt.Errorf("%s is there before it is stored", entry.Label)
			}
			unlock, err := c.Lock(context.Background(), key)
			if err != nil {
				return err
			}
			defer unlock()
			c.CountMiss()
			return errors.Join(c.Put(entry), c.Record(ref, entry.Inputs))
		})
	})
	return took, errors.Join(err, f.use(func(c *cache.Cache) error {
		_, err := c.Get(key)
		return errors.Join(err, os.Remove(c.Path(key)))
	}))
}

var cacheListedName = regexp.MustCompile(`bench/program-\d+`)

// command runs clcache on the fixture, and checks that it saw every entry.
func (f *cacheFixture) command(ctx context.Context, runs int, line []string) (processUsage, error) {
	outputFile := f.dir + ".out"
	var usage processUsage
	medians, err := alternate(ctx, runs, func() (time.Duration, error) {
		run, err := measureProcess(ctx, line, outputFile, clkitEnv(cache.On, f.dir)...)
		usage.PeakMemory = max(usage.PeakMemory, run.PeakMemory)
		return run.Time, err
	})
	if err != nil {
		return usage, err
	}
	usage.Time = medians[0]
	printed, err := os.ReadFile(outputFile)
	names := map[string]bool{}
	for _, name := range cacheListedName.FindAll(printed, -1) {
		names[string(name)] = true
	}
	complete := len(names) == f.entries
	if line[1] == "stats" {
		complete = regexp.MustCompile(fmt.Sprintf(`\b%d\b`, f.entries)).Match(bytes.ReplaceAll(printed, []byte(","), nil))
	}
	if err == nil && !complete {
		err = fmt.Errorf("clcache %s does not show all %d entries", line[1], f.entries)
	}
	return usage, err
}

func runCache(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("cache", flag.ExitOnError)
	tool := clcacheFlag(flags)
	many := flags.Int("entries", cacheMany, "entries in the large cache; list and stats also run at a tenth of that")
	rounds := flags.Int("rounds", 1001, "hits and stores in each cache")
	runs := flags.Int("runs", 3, "runs of each command")
	_ = flags.Parse(args)
	if *many < cacheFew {
		return fmt.Errorf("-entries must be at least %d", cacheFew)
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

	host := fmt.Sprintf("%s/%s with %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	r := newReport("The cache", host, "", "entries", "time", "peak memory")
	small, large := &cacheFixture{dir: filepath.Join(scratch, "small")}, &cacheFixture{dir: filepath.Join(scratch, "large")}
	if err := errors.Join(large.growAndList(ctx, r, clcache, *many, *runs), small.grow(ctx, cacheFew)); err != nil {
		return err
	}
	for _, operation := range []struct {
		name         string
		small, large turn
	}{{"hit", small.hit, large.hit}, {"store", small.store, large.store}} {
		medians, err := alternate(ctx, *rounds, operation.small, operation.large)
		if err != nil {
			return err
		}
		r.row(operation.name, strconv.Itoa(cacheFew), formatTime(medians[0]))
		r.row(operation.name, strconv.Itoa(*many), formatTime(medians[1]))
		r.ratio(fmt.Sprintf("%s, %d entries / %d", operation.name, *many, cacheFew), ratio(medians[1], medians[0]), atMost(1.2).onlyIf(*many >= cacheMany))
	}
	r.print()
	return nil
}

// growAndList runs the commands that read every entry, at a tenth of the size and at all of it.
func (f *cacheFixture) growAndList(ctx context.Context, r *report, clcache string, entries, runs int) error {
	judged, atTenth := entries >= cacheMany, map[string]time.Duration{}
	for _, size := range []int{entries / 10, entries} {
		if err := f.grow(ctx, size); err != nil {
			return err
		}
		for _, command := range []string{"list", "list --json", "stats"} {
			usage, err := f.command(ctx, runs, append([]string{clcache}, strings.Fields(command)...))
			if err != nil {
				return err
			}
			r.row("clcache "+command, strconv.Itoa(size), formatTime(usage.Time), humanize.Bytes(uint64(usage.PeakMemory)))
			if size < entries {
				atTenth[command] = usage.Time
				continue
			}
			// Linear growth is 10×; the margin is that of hits and stores.
			r.ratio(command+", time with ten times the entries", ratio(usage.Time, atTenth[command]), atMost(12).onlyIf(judged))
			r.figure(command+", peak memory", float64(usage.PeakMemory)/1e6, " MB", atMost(200).onlyIf(judged && usage.PeakMemory > 0))
		}
	}
	return nil
}
