package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
)

// A Tier is the kind of place that an entry came from.
type Tier int

const (
	// TierDisk is the cache's directory, or a read-only one.
	TierDisk Tier = iota
	// TierBundle is a [Bundle].
	TierBundle
	// TierRemote is the [Remote].
	TierRemote
)

// String returns "disk", "bundle" or "remote".
func (t Tier) String() string {
	if t < TierDisk || t > TierRemote {
		return fmt.Sprintf("Tier(%d)", int(t))
	}
	return [...]string{"disk", "bundle", "remote"}[t]
}

// A layer is a place that lookups ask. What it lacks is [fs.ErrNotExist].
type layer interface {
	fmt.Stringer
	tier() Tier
	entry(ctx context.Context, device Digest, k Key) (*Entry, error)
	// records returns r's record for a device or, for anyDevice, records of its latest source.
	records(ctx context.Context, r Ref, device Digest) ([]record, error)
}

// addLayers lists what comes after the cache's own directory, in order.
func (c *Cache) addLayers() error {
	afterBundles := []layer{c.own()}
	add := func(l layer) {
		afterBundles = append(afterBundles, l)
		if c.mode != Off {
			c.layers = append(c.layers, l)
		}
	}
	for _, at := range c.places {
		if !at.isDir {
			b := &bundleLayer{at: at, policy: c.bundlePolicy()}
			c.bundles, c.layers, c.namers = append(c.bundles, b), append(c.layers, b), append(c.namers, b)
		} else {
			add(dirLayer{&Cache{config: config{dir: at.name, mode: ReadOnly, shared: c.shared}}})
		}
	}
	if c.openStore != nil {
		store, err := c.openStore()
		if err != nil {
			return err
		}
		if store != nil {
			c.remote = newRemoteLayer(c, store)
			add(c.remote)
		}
	}
	c.namers = append(c.namers, afterBundles...)
	return nil
}

func (c *Cache) closeLayers() {
	for _, b := range c.bundles {
		b.close()
	}
	if c.remote != nil {
		c.remote.handle.close()
	}
}

// A dirLayer reads a cache directory.
type dirLayer struct{ c *Cache }

func (d dirLayer) tier() Tier     { return TierDisk }
func (d dirLayer) String() string { return "directory " + d.c.dir }

func (d dirLayer) trust() (fileCheck, error) {
	check, err := d.c.trustDir()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("it does not exist")
	}
	return check, err
}

func (d dirLayer) entry(_ context.Context, _ Digest, k Key) (*Entry, error) {
	check, err := d.trust()
	if err != nil {
		return nil, err
	}
	return d.c.readEntry(k, check)
}

func (d dirLayer) records(_ context.Context, r Ref, device Digest) ([]record, error) {
	check := d.c.recordCheck()
	s := d.c.standing(r, device, check)
	if s.origin == followed && device != anyDevice {
		s = s.under(d.c.standing(r, anyDevice, check))
	}
	if s.absent() {
		_, err := d.trust()
		return nil, cmp.Or(err, s.err)
	}
	return one(s.record, s.err)
}

// ownLayer is the cache's own directory, where a hit counts as a use.
type ownLayer struct{ dirLayer }

func (o ownLayer) entry(_ context.Context, _ Digest, k Key) (*Entry, error) { return o.c.use(k) }

func (o ownLayer) records(ctx context.Context, r Ref, device Digest) ([]record, error) {
	if _, err := o.c.trustForReading(); err != nil && !errors.Is(err, ErrUntrusted) {
		return nil, err
	}
	return o.dirLayer.records(ctx, r, device)
}

func one(rec record, err error) ([]record, error) {
	if err != nil {
		return nil, err
	}
	return []record{rec}, nil
}

// Lookup returns the entry for in from the first place that has a finished one:
// the directory, the read-only layers, the remote. Failing that, it returns a
// pending one. A remote hit is kept on disk if the mode permits writing. In mode
// Off only bundles are asked.
//
// Every error wraps [ErrMiss], and the reason for each thing that was refused,
// such as [ErrUnsigned] or [ErrBadSignature]. If ctx ended, it wraps that too.
func (c *Cache) Lookup(ctx context.Context, in Inputs) (*Entry, Tier, error) {
	k := in.Key()
	e, err := c.use(k)
	if err == nil && e.State != Pending {
		return e, TierDisk, nil
	}
	s := search{c: c, ctx: ctx}
	s.note(c.own(), err)
	best := s.entry(hit{e, TierDisk}, c.layers, in.Fingerprint.Digest(), k)
	switch {
	case best.Entry != nil:
		return best.Entry, best.tier, nil
	case len(c.layers) == 0 || len(s.reasons) == 0:
		return nil, 0, miss(err)
	}
	return nil, 0, miss(s.because(errors.New("no tier has a usable entry")))
}

func (c *Cache) own() layer { return ownLayer{dirLayer{c}} }

type hit struct {
	*Entry
	tier Tier
}

func (h hit) finished() bool { return h.Entry != nil && h.State != Pending }

// A search is one lookup. It gathers what went wrong on the way.
type search struct {
	c       *Cache
	ctx     context.Context
	reasons []error
}

// entry asks layers until it has a finished entry, and returns the best so far.
func (s *search) entry(best hit, layers []layer, device Digest, k Key) hit {
	for _, l := range layers {
		if best.finished() {
			break
		}
		e, err := l.entry(s.ctx, device, k)
		s.note(l, err)
		if err == nil && (best.Entry == nil || e.State != Pending) {
			best = hit{e, l.tier()}
		}
	}
	return best
}

// note keeps every error but plain absence, and warns of it.
func (s *search) note(l layer, err error) {
	if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, errOff) {
		return
	}
	reason := fmt.Errorf("%v: %w", l, err)
	if !slices.ContainsFunc(s.reasons, func(old error) bool { return old.Error() == reason.Error() }) {
		s.reasons = append(s.reasons, reason)
	}
	switch {
	case l == s.c.own():
		if !s.c.mode.writes() { // otherwise the next write heals it, or warns
			s.c.warn(err)
		}
	case l.tier() != TierRemote || refused(err): // an outage has its own warning
		s.c.warnOnce("clkit: refusing compiled kernels", reason.Error(), "from", l.String(), "error", err)
	}
}

func (s *search) because(err error) error {
	for _, reason := range s.reasons {
		err = fmt.Errorf("%w; %w", err, reason)
	}
	return err
}
