package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
)

var (
	//go:embed peers/startup_boost.cpp
	startupBoostSource string
	//go:embed peers/startup_pyopencl.py
	startupPyOpenCLSource string

	startupBoostPeer = nativePeer{"startup_boost.cpp", startupBoostSource, []string{"-l:libboost_filesystem.a", "-lOpenCL"}}
)

func init() { nativePeers = append(nativePeers, startupBoostPeer) }

// The contenders' names.
const (
	startupNoCache     = "clkit no cache"
	startupMiss        = "clkit miss"
	startupHit         = "clkit hit"
	startupSecondBuild = "clkit second Build"
	startupSource      = "bare source"
	startupBinary      = "bare binary"
	startupPTX         = "bare PTX"
	startupBoost       = "Boost.Compute"
	startupPyOpenCL    = "PyOpenCL"
	startupSmallCold   = "small, first process"
	startupSmallNext   = "small, next process"
)

// A startupContender is one way to reach the first result.
type startupContender struct {
	name string
	// launch returns the command line, once all that it reads is there.
	launch func() ([]string, error)
	// env gets a directory that lasts and one that is empty for each run.
	env    func(kept, fresh string) []string
	origin compute.Origin // what clkit must report
	peer   bool
	once   bool // measured only with the driver's cache empty
}

// startupSetup is what the contenders share.
type startupSetup struct {
	device *devices.Device
	dir    string // for what is prepared
	job    startupJob
	peers  *peers
}

func (s startupSetup) contenders(ctx context.Context) []startupContender {
	stored, smallStored := filepath.Join(s.dir, "clkit"), filepath.Join(s.dir, "clkit-small")
	in := func(dir string) func(_, _ string) []string {
		return func(_, _ string) []string { return clkitEnv(cache.On, dir) }
	}
	off := func(_, fresh string) []string { return clkitEnv(cache.Off, filepath.Join(fresh, "clkit")) }
	empty := func(_, fresh string) []string { return clkitEnv(cache.On, filepath.Join(fresh, "clkit")) }
	nothing := func() error { return nil }
	job := func(mode startupMode, file string, prepare func() error) func() ([]string, error) {
		return func() ([]string, error) {
			j := s.job
			j.Mode, j.File = mode, file
			encoded, err := json.Marshal(j)
			line, selfErr := benchItself("startup-job", string(encoded))
			return line, errors.Join(err, selfErr, prepare())
		}
	}
	fill := func(mode startupMode, file, dir string) error {
		c := startupContender{name: "preparing " + filepath.Base(file), env: in(dir)}
		line, err := job(mode, file, nothing)()
		if err == nil {
			_, err = s.run(ctx, c, line, false)
		}
		return err
	}
	basic, small := s.job.File, filepath.Join(s.dir, "small.cl")
	binary, ptx := filepath.Join(s.dir, "basic.bin"), filepath.Join(s.dir, "basic.ptx")
	store := sync.OnceValue(func() error {
		if s.extract(ctx, stored, binary, ptx) == nil {
			return nil // kept from an earlier run
		}
		return errors.Join(os.RemoveAll(stored), fill(startupStore, basic, stored), s.extract(ctx, stored, binary, ptx))
	})
	writeSmall := sync.OnceValue(func() error { return os.WriteFile(small, []byte(startupSmall), 0o600) })
	closeSmall := func() error {
		return errors.Join(writeSmall(), os.RemoveAll(smallStored), fill(startupBuild, small, smallStored))
	}

	list := []startupContender{
		{name: startupNoCache, launch: job(startupBuild, basic, nothing), env: off, origin: compute.Compiled},
		{name: startupMiss, launch: job(startupBuild, basic, nothing), env: empty, origin: compute.Compiled},
		{name: startupHit, launch: job(startupBuild, basic, store), env: in(stored), origin: compute.FromDisk},
		{name: startupBinary, launch: job(startupBareBinary, binary, store), env: off},
		{name: startupSource, launch: job(startupBareSource, basic, nothing), env: off},
	}
	if onPlatform(s.device, platformNVIDIA) {
		list = append(list, startupContender{name: startupPTX, launch: job(startupBareBinary, ptx, store), env: off})
	}
	list = append(list, s.peerContenders(ctx)...)
	list = append(list, startupContender{
		name: startupSecondBuild, launch: job(startupAgain, basic, store), env: in(stored), origin: compute.FromDisk, once: true,
	})
	if onPlatform(s.device, platformPoCL) {
		list = append(list,
			startupContender{name: startupSmallCold, launch: job(startupBuild, small, writeSmall), env: empty, origin: compute.Compiled, once: true},
			startupContender{name: startupSmallNext, launch: job(startupBuild, small, closeSmall), env: in(smallStored), once: true})
	}
	return list
}

func (s startupSetup) peerContenders(ctx context.Context) []startupContender {
	withJob := func(line []string, err error) ([]string, error) {
		return slices.Concat(line, s.job.peerArguments(s.device)), err
	}
	return []startupContender{{
		name: startupBoost, peer: true,
		launch: func() ([]string, error) { return withJob(s.peers.native(ctx, startupBoostPeer, s.dir)) },
		env:    func(kept, _ string) []string { return []string{"HOME=" + kept} },
	}, {
		name: startupPyOpenCL, peer: true,
		launch: func() ([]string, error) { return withJob(s.peers.python(ctx, startupPyOpenCLSource, "pyopencl")) },
		env:    func(kept, _ string) []string { return []string{"XDG_CACHE_HOME=" + kept} },
	}}
}

// extract copies the binary that a hit loads, and the one that the driver exported, to plain files.
func (s startupSetup) extract(ctx context.Context, dir, loaded, exported string) error {
	store, err := cache.Open(cache.Dir(dir), cache.ReadOnly)
	if err != nil {
		return err
	}
	for info, err := range store.List(ctx) {
		if err != nil {
			return err
		}
		entry, err := store.Get(info.Key)
		if err != nil {
			return err
		}
		if entry.State == cache.Pending {
			break
		}
		binary, binaryErr := entry.Part(cache.PartBinary)
		best, codeErr := entry.Part(cache.PartMachineCode)
		if best == nil {
			best = binary
		}
		return errors.Join(binaryErr, codeErr, os.WriteFile(loaded, best, 0o600), os.WriteFile(exported, binary, 0o600))
	}
	return fmt.Errorf("%s holds no finished entry", dir)
}

// run starts one process, with the contender's own warm driver cache or an empty one.
func (s startupSetup) run(ctx context.Context, c startupContender, line []string, warm bool) (startupResult, error) {
	kept := filepath.Join(s.dir, "kept", strings.ReplaceAll(c.name, " ", "-"))
	fresh, err := os.MkdirTemp(s.dir, "run-")
	if err != nil {
		return startupResult{}, err
	}
	defer removeScratch(fresh)
	driverDir := fresh
	if warm {
		driverDir = kept
	}
	env, err := driverEnv(s.device, filepath.Join(driverDir, "driver"))
	if err := errors.Join(err, os.MkdirAll(kept, 0o700)); err != nil {
		return startupResult{}, err
	}
	start := time.Now()
	result, err := runJSON[startupResult](newCommand(ctx, line, append(env, c.env(kept, fresh)...)...))
	result.Process = time.Since(start)
	if err == nil && c.origin != 0 && result.Origin != c.origin.String() {
		err = fmt.Errorf("the program's origin is %q, not %q", result.Origin, c.origin)
	}
	if err != nil {
		return result, fmt.Errorf("%s: %w", c.name, err)
	}
	return result, nil
}
