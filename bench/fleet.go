package main

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/cache/s3"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/s3test"
)

func init() {
	suites["fleet"] = suite{"fresh machines served by a bundle and by a remote, and a remote's faults", runFleet}
}

// A fleet is one run's machines: processes with caches of their own.
type fleet struct {
	device  *devices.Device
	files   []string
	scratch string
	server  *s3test.Server
	bucket  string
	key     ed25519.PrivateKey
	report  *report

	machines atomic.Int64
}

func runFleet(ctx context.Context, args []string) (err error) {
	flags := flag.NewFlagSet("fleet", flag.ExitOnError)
	corpus := corpusFlag(flags)
	pattern := flags.String("files", "*.cl", "`pattern` of the programs to use")
	weed := flags.String("weed", os.Getenv("CLKIT_TEST_WEED"), "SeaweedFS's `program`, to start on loopback; CLKIT_TEST_WEED sets the default")
	endpoint := flags.String("endpoint", "", "`URL` of a running server to use instead, with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; what is written stays there")
	bucket := flags.String("bucket", s3test.Bucket, "the `bucket` at -endpoint")
	workers := flags.Int("j", min(max(runtime.NumCPU()/2, 1), 8), "`processes` that share the compiling; 1 times a single process")
	processes := flags.Int("processes", 32, "`number` of processes that start at once")
	entries := flags.Int("entries", 5000, "`number` of entries to pull")
	_ = flags.Parse(args)
	if *workers < 1 || *processes < 1 || *entries < 10 || *weed == "" && *endpoint == "" {
		return errors.New("give -weed or -endpoint, at least 1 for -j and -processes, and at least 10 for -entries")
	}

	f := &fleet{bucket: *bucket}
	if f.files, err = corpusFiles(*corpus, *pattern); err != nil {
		return err
	}
	if f.device, err = devices.Best(); err != nil {
		return err
	}
	if f.scratch, err = os.MkdirTemp("", "clkit-bench-"); err != nil {
		return err
	}
	defer removeScratch(f.scratch)
	if err := f.makeKeys(); err != nil {
		return err
	}
	f.server = &s3test.Server{Endpoint: *endpoint, Writer: s3test.Keys{ID: os.Getenv("AWS_ACCESS_KEY_ID"), Secret: os.Getenv("AWS_SECRET_ACCESS_KEY")}}
	var starting errgroup.Group // the server idles through its start, so the compiles go on beside it
	if *endpoint == "" {
		starting.Go(func() (err error) {
			f.server, err = s3test.Start(ctx, *weed)
			return err
		})
		defer func() {
			if starting.Wait() == nil {
				err = errors.Join(err, f.server.Stop())
			}
		}()
	}

	f.report = newReport(fmt.Sprintf("A fleet with %d of darktable's programs, with %d cores,", len(f.files), runtime.NumCPU()), f.device.String(), "", "measured")
	defer f.report.print() // after a failure too, since the runs are costly
	url := f.newURL()
	compile, err := f.compile(ctx, min(*workers, len(f.files)))
	if err := errors.Join(err, starting.Wait()); err != nil {
		return err
	}
	if err := f.publish(ctx, url); err != nil {
		return err
	}
	return errors.Join(f.freshMachines(ctx, url, compile, *pattern == "*.cl"), f.crowd(ctx, url, *processes), f.faults(ctx), f.longPull(ctx, *entries))
}

func (f *fleet) path(name string) string { return filepath.Join(f.scratch, name) }

func (f *fleet) newURL() string { return strings.Replace(s3test.NewURL(), s3test.Bucket, f.bucket, 1) }

func (f *fleet) makeKeys() error {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	f.key = private
	return errors.Join(os.WriteFile(f.path("fleet.pub"), cache.EncodePublicKey(public), 0o600),
		os.WriteFile(f.path("fleet.key"), cache.EncodePrivateKey(private), 0o600))
}

// machineEnv describes a machine whose caches, the driver's too, are empty.
func (f *fleet) machineEnv(extra ...string) ([]string, error) {
	dir := f.path("machine-" + strconv.FormatInt(f.machines.Add(1), 10))
	env, err := driverEnv(f.device, dir+"-driver")
	own := []string{"CLKIT_TRUSTED_KEYS=" + f.path("fleet.pub"), "CLKIT_REMOTE=", "CLKIT_LAYERS=", "CLKIT_SIGNING_KEY=", "CLKIT_REMOTE_TIMEOUT=", "CLKIT_UPLOAD="}
	return slices.Concat(env, clkitEnv(cache.On, dir), own, extra), err
}

// machine runs one process on a fresh machine.
func (f *fleet) machine(ctx context.Context, task string, args []string, extra ...string) (fleetResult, error) {
	line, selfErr := benchItself(append([]string{"fleet-machine", task}, args...)...)
	env, envErr := f.machineEnv(extra...)
	if err := errors.Join(selfErr, envErr); err != nil {
		return fleetResult{}, err
	}
	return runJSON[fleetResult](newCommand(ctx, line, env...))
}

func (f *fleet) openPublisher(dir, url string) (*cache.Cache, error) {
	return cache.Open(cache.Dir(dir), cache.On, cache.SignWith(f.key), cache.NoUpload(), cache.RemoteFunc(func() (cache.Store, error) {
		return s3.Open(url, s3.Endpoint(f.server.Endpoint), s3.Credentials(f.server.Writer.ID, f.server.Writer.Secret, ""))
	}))
}

// compile builds and stores every program, and returns what that came to.
func (f *fleet) compile(ctx context.Context, workers int) (total fleetResult, err error) {
	showProgress("compiling in %d processes", workers)
	files := slices.Clone(f.files)
	slices.SortFunc(files, func(a, b string) int { return cmp.Compare(fleetFileSize(b), fleetFileSize(a)) })
	shares, results := make([][]string, workers), make([]fleetResult, workers)
	for i, file := range files {
		shares[i%workers] = append(shares[i%workers], file)
	}
	var group errgroup.Group
	for i, share := range shares {
		group.Go(func() (err error) {
			results[i], err = f.machine(ctx, "warm", share, "CLKIT_CACHE_DIR="+f.path("built"))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return total, err
	}
	for _, r := range results {
		total.Compiling, total.Kernels = total.Compiling+r.Compiling, total.Kernels+r.Kernels
	}
	f.report.row(fmt.Sprintf("from source: sum of the compiles, -j %d", workers), formatTime(total.Compiling))
	return total, nil
}

// publish exports a bundle of what was compiled, and pushes it to url.
func (f *fleet) publish(ctx context.Context, url string) (err error) {
	c, err := f.openPublisher(f.path("built"), url)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	bundle, err := os.Create(f.path("bundle"))
	if err != nil {
		return err
	}
	exported, err := c.Export(ctx, bundle, nil)
	if err := errors.Join(err, bundle.Close()); err != nil {
		return err
	}
	f.report.row("signed bundle", fmt.Sprintf("%d entries, %s", exported.Entries, humanize.Bytes(uint64(exported.Bytes))))
	_, err = c.Push(ctx, nil)
	return err
}

func fleetFileSize(path string) int64 {
	stat, err := os.Stat(path)
	if err != nil {
		return 0 // its build will say why
	}
	return stat.Size()
}

// freshMachines times the loading of every program, in turns from the bundle and from the remote.
func (f *fleet) freshMachines(ctx context.Context, url string, compile fleetResult, whole bool) error {
	showProgress("loading on fresh machines")
	times := map[string][]time.Duration{}
	for range 5 {
		for _, origin := range []string{"bundle", "remote"} {
			env := []string{"CLKIT_LAYERS=" + f.path("bundle")}
			if origin == "remote" {
				env = f.server.Env(url)
			}
			r, err := f.machine(ctx, "load", f.files, env...)
			if err != nil {
				return err
			}
			if r.Origins[origin] != len(f.files) || r.Kernels != compile.Kernels {
				return fmt.Errorf("loading from the %s gave %v with %d of %d kernels", origin, r.Origins, r.Kernels, compile.Kernels)
			}
			times[origin] = append(times[origin], r.Time)
		}
	}
	bundle, remote := median(times["bundle"]), median(times["remote"])
	f.report.row("Load of all from the bundle, no compile", formatTime(bundle))
	f.report.row("Load of all from the remote, no compile", formatTime(remote))
	want := atLeast(30).onlyIf(onPlatform(f.device, platformIntel))
	if onPlatform(f.device, platformNVIDIA) {
		want = atLeast(100)
	}
	f.report.ratio("source / bundle", ratio(compile.Compiling, bundle), want.onlyIf(whole))
	f.report.ratio("remote / (2 × bundle + 5 ms a program)", ratio(remote, 2*bundle+time.Duration(len(f.files))*5*time.Millisecond), atMost(1))
	return nil
}

// crowd starts machines at once. They have the sources, so a miss would compile.
func (f *fleet) crowd(ctx context.Context, url string, processes int) error {
	showProgress("starting %d processes", processes)
	var (
		group  errgroup.Group
		missed atomic.Int64
	)
	for range processes {
		group.Go(func() error {
			r, err := f.machine(ctx, "build", f.files, f.server.Env(url)...)
			missed.Add(int64(len(f.files) - r.Origins["remote"]))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	f.report.figure(fmt.Sprintf("compiles in %d processes after one push", processes), float64(missed.Load()), "", atMost(0))
	return nil
}
