package build

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/source"
)

// Origin says where a program came from. The higher, the more it cost.
type Origin int

// The origins.
const (
	FromMemory Origin = iota + 1
	FromDisk
	FromBundle
	FromRemote
	Compiled
)

func (o Origin) String() string {
	if o < FromMemory || o > Compiled {
		return fmt.Sprintf("Origin(%d)", int(o))
	}
	return [...]string{"memory", "disk", "bundle", "remote", "compiled"}[o-FromMemory]
}

func originOf(tier cache.Tier) Origin {
	return cmp.Or(map[cache.Tier]Origin{cache.TierBundle: FromBundle, cache.TierRemote: FromRemote}[tier], FromDisk)
}

func (b *Builder) refreshing() bool { return b.Cache.Mode() == cache.Refresh }
func (b *Builder) writable() bool   { return b.Cache.Mode() == cache.On || b.refreshing() }

// keyOf returns the source's key on d, or why it cannot be cached.
func (b *Builder) keyOf(d *device, src *resolved) (key cache.Key, uncacheable string) {
	if uncacheable = cmp.Or(src.uncacheable, b.Traits.Uncacheable()); uncacheable == "" {
		key = src.inputsFor(d).Key()
	}
	return key, uncacheable
}

// lookUp returns the best entry for key in any store, or nil. The cache warns of what it refuses.
func (b *Builder) lookUp(d *device, src *resolved, key cache.Key) (*cache.Entry, Origin) {
	if e := src.recorded; e != nil && e.Key == key && (!b.refreshing() || !src.hasText()) {
		return e, src.recordedIn
	}
	entry, tier := b.lookInTiers(b.Lifetime, d, src)
	if entry != nil && entry.Key != key { // it is from an earlier release or has the options in short, and is copied to this key
		entry = entry.Clone()
		entry.Inputs.Fingerprint, entry.Inputs.Options, entry.Key = d.fingerprints[0], src.inputs.Options, key
		if tier != cache.TierBundle && b.writable() {
			_ = b.Cache.Put(entry) // the cache warns
		}
	}
	return entry, originOf(tier)
}

// lookInTiers looks under each of the device's fingerprints. If a macro is defined twice, as when a
// caller overrides the options of bindings, it also looks under the last value alone. A refresh finds nothing.
func (b *Builder) lookInTiers(ctx context.Context, d *device, src *resolved) (entry *cache.Entry, tier cache.Tier) {
	inputs, spellings := src.inputs, [][]string{src.inputs.Options}
	if short := source.WithoutOverridden(inputs.Options); len(short) < len(inputs.Options) {
		spellings = append(spellings, short)
	}
	for i, options := range spellings {
		inputs.Options = options
		for _, inputs.Fingerprint = range d.fingerprints {
			if b.refreshing() || entry != nil && (i == 0 || entry.State != cache.Pending) {
				break
			}
			if found, in, _ := b.Cache.Lookup(ctx, inputs); found != nil && (entry == nil || found.State != cache.Pending) {
				entry, tier = found, in
			}
		}
	}
	return entry, tier
}

func (b *Builder) lookOnDisk(key cache.Key) (entry *cache.Entry, _ Origin) {
	if !b.refreshing() {
		entry, _ = b.Cache.Get(key)
	}
	return entry, FromDisk
}

func (b *Builder) noteMiss(d *device, src *resolved, key cache.Key, rejection error) {
	b.Cache.CountMiss()
	if b.Logger.Enabled(b.Lifetime, slog.LevelDebug) {
		b.Logger.Debug("clkit: cache miss", "program", src.label, "device", d, "key", key, "why", b.whyMissed(d, src, rejection))
	}
}

// ID is a short digest of the devices' fingerprints.
func (b *Builder) ID() string {
	var digests []byte
	for _, d := range b.devices {
		digest := d.fingerprints[0].Digest()
		digests = append(digests, digest[:]...)
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(digests))
}

// Keys returns the request's key on each device, without building it.
func (b *Builder) Keys(request Request) ([]cache.Key, error) {
	src, err := request.resolve(context.Background())
	if err != nil {
		return nil, err
	}
	keys := make([]cache.Key, len(b.devices))
	for i, d := range b.devices {
		var uncacheable string
		if keys[i], uncacheable = b.keyOf(d, src); uncacheable != "" {
			return nil, fmt.Errorf("%s %w: %s", src.label, errs.ErrUncacheable, uncacheable)
		}
	}
	return keys, nil
}

// Why says for each device whether a new process would find the request in the
// cache, and if not, why. verdict puts each answer into the caller's type.
func Why[V any](ctx context.Context, b *Builder, request Request, verdict func(*devices.Device, cache.Key, cache.Explanation) V) ([]V, error) {
	src, err := request.resolve(ctx)
	if err != nil {
		return nil, err
	}
	verdicts := make([]V, len(b.devices))
	for i, d := range b.devices {
		var why cache.Explanation
		key, uncacheable := b.keyOf(d, src)
		if uncacheable != "" {
			why.Reasons = []string{"cannot be cached: " + uncacheable}
		} else if why, err = b.Cache.Explain(ctx, src.label, src.inputsFor(d)); err != nil {
			return nil, err
		} else if len(why.Reasons) > 0 { // Explain does not ask the remote, or under other keys
			if e, _ := b.lookInTiers(ctx, d, src); e != nil && e.State != cache.Pending {
				why = cache.Explanation{Nearest: e.Key}
			}
		}
		verdicts[i] = verdict(d.Device, key, why)
	}
	return verdicts, nil
}
