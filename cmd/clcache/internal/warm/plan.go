package warm

import (
	"cmp"
	"context"
	"slices"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/fingerprint"
	"github.com/clkit/clkit/kernels"
)

// Devices returns the best device that each pattern matches or, with every,
// all that it matches. The pattern "all" gives every device, and no pattern
// stands for CLKIT_DEVICE. Of devices that share their entries, one is returned.
func Devices(patterns []string, every bool) ([]*devices.Device, error) {
	var chosen []*devices.Device
	seen := map[cache.Digest]bool{}
	choose := func(every bool, opts ...devices.Option) error {
		matching, err := devices.Select(opts...)
		for i, d := range matching {
			if digest := compute.Fingerprint(d).Digest(); !seen[digest] && (every || i == 0) {
				seen[digest], chosen = true, append(chosen, d)
			}
		}
		return err
	}
	if len(patterns) == 0 {
		err := choose(every)
		return chosen, err
	}
	for _, pattern := range patterns {
		all := pattern == "all"
		if all {
			pattern = ""
		}
		if err := choose(every || all, devices.Matching(pattern)); err != nil {
			return nil, err
		}
	}
	return chosen, nil
}

// Jobs pairs each program with each device.
func Jobs(programs []Program, targets []*devices.Device) (jobs []Job) {
	for _, p := range programs {
		for _, d := range targets {
			jobs = append(jobs, Job{p, d})
		}
	}
	return jobs
}

// Builtin lists the programs of package kernels for each device.
func Builtin(targets []*devices.Device) (jobs []Job) {
	for _, d := range targets {
		for i, s := range kernels.Sources(d) {
			label := Program{Name: s.Name, File: cmp.Or(s.File, "(code)")}.Label()
			jobs = append(jobs, Job{Program{Builtin: i + 1, Name: label, Version: s.Version, Options: s.Options}, d})
		}
	}
	return jobs
}

// Fingerprints describes every device that is present, also as earlier releases did.
func Fingerprints() ([]cache.Fingerprint, error) {
	all, err := devices.All()
	var present []cache.Fingerprint
	for _, d := range all {
		present = append(present, fingerprint.All(d)...)
	}
	return present, err
}

// Recorded lists the rebuilds for the targets' stale or pending entries, and
// counts the pending entries that were asked for but belong to other devices.
func Recorded(ctx context.Context, c *cache.Cache, targets []*devices.Device, stale, pending bool) (jobs []Job, foreign int, err error) {
	present, err := Fingerprints()
	if err != nil {
		return nil, 0, err
	}
	var own []cache.Fingerprint
	for _, d := range targets {
		own = append(own, compute.Fingerprint(d))
	}
	for info, err := range c.List(ctx) {
		if info.Key == (cache.Key{}) {
			return nil, 0, err
		}
		if err != nil {
			continue // verify reports it
		}
		rebuild := func(i int) { jobs = append(jobs, Rebuilding(info, targets[i])) }
		switch {
		case stale && info.Superseded(present):
			for i := range own {
				if info.Superseded(own[i:i+1]) && !replaced(c, info, own[i]) {
					rebuild(i)
				}
			}
		case pending && info.State == cache.Pending:
			digest := info.Inputs.Fingerprint.Digest()
			if i := slices.IndexFunc(own, func(f cache.Fingerprint) bool { return f.Digest() == digest }); i >= 0 {
				rebuild(i)
			} else {
				foreign++
			}
		}
	}
	return jobs, foreign, nil
}

// Rebuilding is the job that builds an entry's source for a device.
func Rebuilding(info cache.Info, d *devices.Device) Job {
	return Job{Program{Name: info.Name(), Version: info.Inputs.Version, Options: info.Inputs.Options, Recorded: info.Key, size: int64(len(info.Kernels)) << 10}, d}
}

// replaced reports whether a stale entry has a finished successor for f. Reading
// the old one again would count as a use, and keep it from ever being purged.
func replaced(c *cache.Cache, stale cache.Info, f cache.Fingerprint) bool {
	stale.Inputs.Fingerprint = f
	successor, err := c.Get(stale.Inputs.Key())
	return err == nil && successor.State != cache.Pending && c.Mode() != cache.Refresh
}
