package tune

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/bridge"
	"github.com/clkit/clkit/internal/fingerprint"
)

// winnerName is the name under which the cache lists winning programs.
const winnerName = "clkit/tuned"

// A Slot is where one tuning's winner is kept for one device. A winner is
// a cache entry like any other, whose options are the choice; a name record leads to it.
type Slot struct {
	Tuning
	context  *compute.Context
	device   int       // its place in the context
	Ref      cache.Ref // zero if the source cannot be cached
	unstored *sync.Map // from a cache.Ref's version to a Choice that the cache did not take
}

type unstoredWinners struct{}

// Slot finds the place of t's winner for d, one of c's devices.
func (t Tuning) Slot(ctx context.Context, c *compute.Context, d *devices.Device) (Slot, error) {
	unstored, err := compute.Once(ctx, c, unstoredWinners{}, func() (*sync.Map, error) { return new(sync.Map), nil })
	if err != nil {
		return Slot{}, err
	}
	s := Slot{Tuning: t, context: c, unstored: unstored}
	s.device = slices.IndexFunc(c.Devices(), func(other *devices.Device) bool { return other.Handle() == d.Handle() })
	keys, err := c.Keys(t.Source)
	if errors.Is(err, compute.ErrUncacheable) {
		return s, nil
	}
	if err != nil {
		return s, err
	}
	// The key covers the source, its options, the device and the driver.
	sum := sha256.Sum256(fmt.Appendf(nil, "%v %q %v", keys[s.device], t.Key, t.Params))
	s.Ref = cache.Ref{Name: winnerName, Version: fmt.Sprintf("%x", sum[:12])}
	return s, nil
}

// Store reports whether other contexts will find the winner.
func (s Slot) Store(ctx context.Context, winner Choice) bool {
	if s.Ref.Name == "" {
		return false
	}
	if recording := bridge.Recording(s.context); recording != nil {
		if keys, err := s.context.Keys(s.candidate(winner)); err == nil {
			entry, _ := recording.Get(keys[s.device]) // the search has built it
			s.noteUse(entry)
		}
	}
	mode := s.context.Cache().Mode()
	if (mode == cache.On || mode == cache.Refresh) && s.record(ctx, winner) == nil { // the cache warns
		s.unstored.Delete(s.Ref.Version)
		return true
	}
	s.unstored.Store(s.Ref.Version, maps.Clone(winner))
	return false
}

func (s Slot) record(ctx context.Context, winner Choice) error {
	p, err := s.context.Build(ctx, s.candidate(winner))
	if err != nil {
		return err
	}
	defer func() { _ = p.Close() }() // it only drops a handle
	if err := p.Store(ctx); err != nil {
		return err
	}
	entry, err := s.context.Cache().Get(p.Builds()[s.device].Key)
	if err != nil {
		return err
	}
	return s.context.Cache().Record(s.Ref, entry.Inputs)
}

// Load returns the winner, or the defaults and false.
func (s Slot) Load() (Choice, bool) {
	if winner, ok := s.unstored.Load(s.Ref.Version); ok {
		return maps.Clone(winner.(Choice)), true
	}
	if winner := s.recorded(); winner != nil {
		return winner, true
	}
	return Defaults(s.Params), false
}

func (s Slot) recorded() Choice {
	device := s.context.Devices()[s.device]
	entry := s.entryFor(fingerprint.Of(device))
	if former, changed := fingerprint.Former(device); entry == nil && changed {
		entry = s.entryFor(former)
	}
	if entry == nil && s.Ref.Name != "" {
		entry, _ = bridge.CacheOf(s.context.Cache()).LookupLayers(context.Background(), s.Ref, fingerprint.Of(device))
	}
	if s.noteUse(entry); entry == nil {
		return nil
	}
	defined := map[string]string{}
	for _, option := range entry.Inputs.Options {
		name, value, _ := strings.Cut(option, "=")
		defined[name] = value
	}
	winner := Choice{}
	for _, p := range s.Params {
		value, err := strconv.Atoi(defined["-D"+p.Name])
		if err != nil || !slices.Contains(p.Values, value) {
			return nil
		}
		winner[p.Name] = value
	}
	return winner
}

// noteUse puts a winner into the recording, if there is one. What cannot be written there fails the next build.
func (s Slot) noteUse(winner *cache.Entry) {
	if recording := bridge.Recording(s.context); recording != nil && winner != nil && recording.Put(winner) == nil {
		_ = recording.Record(s.Ref, winner.Inputs)
	}
}

// entryFor returns the winner's entry, unless it was tuned on another device.
func (s Slot) entryFor(f cache.Fingerprint) *cache.Entry {
	key, err := s.context.Cache().Resolve(s.Ref, f)
	if err != nil {
		return nil
	}
	entry, err := s.context.Cache().Get(key)
	if err != nil || entry.Inputs.Fingerprint.Digest() != f.Digest() {
		return nil
	}
	return entry
}
