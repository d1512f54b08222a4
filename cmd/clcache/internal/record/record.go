// Package record gathers the programs that a command uses, in a cache directory of their own.
package record

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/cmd/clcache/internal/warm"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/build"
	"github.com/clkit/clkit/internal/driver"
)

// A Recording is a temporary directory.
type Recording struct {
	root  string
	cache *cache.Cache
	ran   bool
	// only has the fingerprints of the devices to export, or is nil for all.
	only []cache.Digest
}

// New makes an empty one.
func New() (*Recording, error) {
	root, err := os.MkdirTemp("", "clcache-record-")
	if err != nil {
		return nil, err
	}
	r := &Recording{root: root}
	if err = os.Mkdir(r.dir(), 0o700); err == nil {
		r.cache, err = cache.Open(build.RecordingOptions(r.dir())...)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(root))
	}
	return r, nil
}

func (r *Recording) dir() string { return filepath.Join(r.root, "cache") }

// Remove deletes it.
func (r *Recording) Remove() error { return errors.Join(r.cache.Close(), os.RemoveAll(r.root)) }

// driverEnv has the driver keep what launches compile where the workers will find it.
func (r *Recording) driverEnv() []string {
	return driver.OwnCacheSettings(filepath.Join(r.root, "driver"))
}

// WorkerEnv has workers finish the recording's entries, and use nothing else.
func (r *Recording) WorkerEnv() []string {
	return append(r.driverEnv(), "CLKIT_CACHE_DIR="+r.dir(), "CLKIT_CACHE=on", "CLKIT_CACHE_MAX=1PB", "CLKIT_LAYERS=", "CLKIT_REMOTE=", build.RecordingVariable+"=")
}

// Run runs the command with this process's files. It passes on SIGTERM, and waits for the command whatever comes.
func (r *Recording) Run(command []string) error {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = slices.Concat(os.Environ(), r.driverEnv(), []string{build.RecordingVariable + "=" + r.dir()})
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for r.ran = true; ; {
		select {
		case err := <-ended:
			return err
		case s := <-signals:
			_ = cmd.Process.Signal(s) // it may have ended, and Windows has told it already
		}
	}
}

// Status returns a command's exit status as a shell would.
func Status(exit *exec.ExitError) int {
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return exit.ExitCode()
}

// Unrecorded names the programs that the command used and that cannot be cached, each with the reason.
func (r *Recording) Unrecorded() []string {
	text, _ := os.ReadFile(filepath.Join(r.dir(), build.UnrecordedFile)) // there is usually none
	return slices.Compact(slices.Sorted(strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '\n' })))
}

func (r *Recording) list(ctx context.Context) (all []cache.Info, err error) {
	for info, err := range r.cache.List(ctx) {
		if err != nil {
			return nil, err
		}
		all = append(all, info)
	}
	return all, nil
}

func holdsVariants(info cache.Info) bool {
	return driver.For(info.Inputs.Fingerprint.Platform).Exporter.HoldsVariants()
}

// Unfinished returns the jobs that finish what the command used.
func (r *Recording) Unfinished(ctx context.Context) (jobs []warm.Job, err error) {
	all, err := r.list(ctx)
	if err != nil {
		return nil, err
	} else if len(all) == 0 {
		return nil, errors.New("the command used no program that a bundle can hold; it must use clkit, and pass on " + build.RecordingVariable + " to its children")
	}
	for _, info := range all {
		if holdsVariants(info) {
			if info.State, err = r.dropBinary(info.Key); err != nil {
				return nil, err
			}
		}
		if info.State == cache.Ready {
			continue
		}
		d, err := devices.Best(devices.Matching(""), devices.Where(func(d *devices.Device) bool {
			return compute.Fingerprint(d).Digest() == info.Inputs.Fingerprint.Digest()
		}))
		if err != nil {
			return nil, fmt.Errorf("%s ran on %s, which record does not see with the same settings; set the driver's variables before clcache, not after --",
				info.Name(), info.Inputs.Fingerprint.Device)
		}
		jobs = append(jobs, warm.Rebuilding(info, d))
	}
	return jobs, nil
}

// dropBinary makes an entry pending again if it has a source, so that its next binary has the variants that have run since.
func (r *Recording) dropBinary(key cache.Key) (cache.State, error) {
	e, err := r.cache.Get(key)
	if err != nil || !e.Has(cache.PartSource) {
		return cache.Ready, err
	}
	e.State = cache.Pending
	e.SetPart(cache.PartBinary, nil)
	return e.State, r.cache.Replace(e)
}

// Rebuild takes in a bundle, and returns the jobs that compile its sources for some devices.
func (r *Recording) Rebuild(ctx context.Context, bundle string, patterns []string) (jobs []warm.Job, err error) {
	if _, err := r.cache.Import(ctx, nil, bundle); err != nil {
		return nil, err
	}
	all, err := r.list(ctx)
	if err != nil {
		return nil, err
	}
	targets, err := warm.Devices(patterns, false)
	for _, d := range targets {
		r.only = append(r.only, compute.Fingerprint(d).Digest())
		planned := map[cache.Key]bool{}
		for _, info := range all {
			inputs := info.Inputs
			if inputs.Fingerprint = compute.Fingerprint(d); !planned[inputs.Key()] || len(info.Names) > 0 {
				planned[inputs.Key()], jobs = true, append(jobs, warm.Rebuilding(info, d))
			}
		}
	}
	return jobs, err
}

// Export writes the bundle.
func (r *Recording) Export(ctx context.Context, w io.Writer, opts ...cache.Option) (cache.Transferred, error) {
	all, err := r.list(ctx)
	for _, info := range all {
		// The workers launched nothing, so they could not know that the binary has all that the command needs.
		if err == nil && r.ran && holdsVariants(info) && info.State == cache.Binary {
			err = r.markReady(info.Key)
		}
	}
	if err != nil {
		return cache.Transferred{}, err
	}
	c, err := cache.Open(append(build.RecordingOptions(r.dir()), opts...)...)
	if err != nil {
		return cache.Transferred{}, err
	}
	done, err := c.Export(ctx, w, func(info cache.Info) bool {
		return r.only == nil || slices.Contains(r.only, info.Inputs.Fingerprint.Digest())
	})
	if err == nil && done.Entries == 0 {
		err = errors.New("no program compiles on this device")
	}
	return done, errors.Join(err, c.Close())
}

func (r *Recording) markReady(key cache.Key) error {
	e, err := r.cache.Get(key)
	if err != nil {
		return err
	}
	e.State = cache.Ready
	return r.cache.Put(e)
}
