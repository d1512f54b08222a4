package compute

import (
	"context"
	"fmt"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/errs"
)

// Keys returns the key that src gets on each device, without building it;
// [cache.Cache.Path] gives a key's file. A source whose inputs cannot be known
// has none, and the error wraps [ErrUncacheable].
func (c *Context) Keys(src Source) ([]cache.Key, error) {
	r, err := src.resolve(context.Background())
	if err != nil {
		return nil, err
	}
	if why := c.core.whyUncacheable(r); why != "" {
		return nil, fmt.Errorf("%s %w: %s", r.label, ErrUncacheable, why)
	}
	keys := make([]cache.Key, len(c.core.devices))
	for i, d := range c.core.devices {
		keys[i] = r.inputsFor(d).Key()
	}
	return keys, nil
}

// Lookup returns src's program if this context has it in memory, and otherwise [ErrNotFound].
func (c *Context) Lookup(src Source) (*Program, error) {
	r, err := src.resolve(context.Background())
	if err != nil {
		return nil, err
	}
	return c.assemble(context.Background(), func(d *device) (part, error) {
		if c.core.whyUncacheable(r) == "" {
			if b := c.core.builds.find(buildID{d, r.inputsFor(d).Key()}); b != nil {
				return c.core.withOwnVariables(context.Background(), part{b, r, FromMemory})
			}
		}
		if c.core.lifetime.Err() != nil {
			return part{}, errs.Closed("context")
		}
		return part{}, fmt.Errorf("%s is %w in memory; Build it", r.label, ErrNotFound)
	})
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
	r, err := src.resolve(ctx)
	if err != nil {
		return nil, err
	}
	verdicts := make([]Verdict, len(c.core.devices))
	for i, d := range c.core.devices {
		v := &verdicts[i]
		v.Device = d.Device
		if why := c.core.whyUncacheable(r); why != "" {
			v.Reasons = []string{"cannot be cached: " + why}
			continue
		}
		inputs := r.inputsFor(d)
		v.Key = inputs.Key()
		if v.Explanation, err = c.core.cache.Explain(ctx, r.label, inputs); err != nil {
			return nil, err
		}
		if !v.Hit() && c.core.cache.Mode() != cache.Refresh { // Explain sees only the directory
			if e, _ := c.core.lookInTiers(ctx, d, r); e != nil && e.State != cache.Pending {
				v.Explanation = cache.Explanation{Nearest: e.Key}
			}
		}
	}
	return verdicts, nil
}
