// Package selftest runs every built-in algorithm and a cache round trip on a
// device, and compares the results with Go's. Its report can be posted in
// public, so that hardware which clkit's own tests lack is tested by its owners.
//
// Only worker processes load a driver, so a crash or a hang costs one check.
package selftest

import (
	"context"
	"runtime"
	"strings"
	"time"

	"github.com/clkit/clkit/cmd/clcache/internal/worker"
)

// Options say what to test.
type Options struct {
	// Workers leads to [Serve]. Its timeout bounds one check.
	Workers worker.Config
	// Devices are patterns as in CLKIT_DEVICE, or "all". None means the default device.
	Devices []string
	// Checks are some or all of [Checks].
	Checks []string
	// Version is clkit's.
	Version string
	// Progress is called after each check.
	Progress func(done, total int, r Result)
}

// Run tests the devices. If ctx ends first, the report holds the checks that were done.
func Run(ctx context.Context, o Options) Report {
	start, private := time.Now(), newRedactor()
	r := Report{
		Clkit: o.Version, Go: runtime.Version(), OS: runtime.GOOS, Arch: runtime.GOARCH,
		OSRelease: private.redact(osRelease()), Devices: []Device{},
	}
	t := &tester{ctx: ctx, config: o.Workers}
	defer t.stop()
	found := t.ask(request{Devices: o.Devices})
	r.Error = private.redact(strings.TrimSpace(found.Message + "\n" + found.Output))
	for i, d := range found.Devices {
		d.redact(private)
		for j, name := range o.Checks {
			result := t.check(d.Index, name)
			if ctx.Err() != nil {
				break
			}
			result.redact(private)
			d.Checks = append(d.Checks, result)
			o.Progress(i*len(o.Checks)+j+1, len(found.Devices)*len(o.Checks), result)
		}
		r.Devices = append(r.Devices, d)
	}
	if ctx.Err() != nil {
		r.Error = "interrupted"
	}
	r.Seconds = secondsSince(start)
	return r
}

func secondsSince(start time.Time) float64 {
	return float64(time.Since(start).Milliseconds()) / 1000
}
