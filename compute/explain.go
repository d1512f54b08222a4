package compute

import (
	"context"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/build"
	"github.com/clkit/clkit/internal/fingerprint"
)

// Fingerprint returns the device's part of a cache key.
func Fingerprint(d *devices.Device) cache.Fingerprint { return fingerprint.Of(d) }

// ID identifies the devices and their drivers. It is the same in every process
// for as long as they would compile the same code.
func (c *Context) ID() string { return c.core.builder.ID() }

// Keys returns the key that src gets on each device, without building it;
// [cache.Cache.Path] gives a key's file. A source whose inputs cannot be known
// has none, and the error wraps [ErrUncacheable].
func (c *Context) Keys(src Source) ([]cache.Key, error) {
	return c.core.builder.Keys(build.Request(src))
}

// Verdict says whether a new process would find a source in the cache for one
// device, and if not, why.
type Verdict struct {
	Device *devices.Device
	Key    cache.Key // zero if the source cannot be cached
	cache.Explanation
}

// Hit reports whether the entry is there and usable.
func (v Verdict) Hit() bool { return len(v.Reasons) == 0 }

// Why compares src with the nearest entry in the cache, for each device, and
// names what differs. It builds nothing, but looks in every tier as a build does.
func (c *Context) Why(ctx context.Context, src Source) ([]Verdict, error) {
	var verdicts []Verdict
	err := c.core.builder.Why(ctx, build.Request(src), func(d *devices.Device, key cache.Key, why cache.Explanation) {
		verdicts = append(verdicts, Verdict{d, key, why})
	})
	if err != nil {
		return nil, err
	}
	return verdicts, nil
}
