package cache

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// LookupName returns the entry that r leads to on f. If there is none, it
// returns one of r for another device, which has the source for the caller to
// compile. The entry may be pending, and then has its source too.
//
// Names are asked of the bundles, the directory, the read-only directories and
// the remote, in that order, and the first to know r decides its source. Any
// tier may supply the entry, but never one of another source. A name from the
// remote is kept on disk with its entry. In mode Off only bundles are asked.
//
// Errors are those of [Cache.Lookup], and list the devices that bundles have r for.
func (c *Cache) LookupName(ctx context.Context, r Ref, f Fingerprint) (*Entry, Tier, error) {
	s := nameSearch{search: search{c: c, ctx: ctx}, ref: r, fingerprint: f, device: f.Digest()}
	s.everywhere = append([]layer{c.own()}, c.layers...)
	isBundle := func(l layer) bool { return l.tier() == TierBundle }
	var byAuthority []layer
	for _, b := range c.bundles {
		byAuthority = append(byAuthority, b)
	}
	for _, l := range append(byAuthority, slices.DeleteFunc(slices.Clone(s.everywhere), isBundle)...) {
		if h := s.ask(l); h.Entry != nil {
			if l.tier() == TierRemote {
				_, _ = c.record(r, h.Inputs) // it warns
			}
			return h.Entry, h.tier, nil
		}
	}
	return nil, 0, miss(s.because(s.absence()))
}

type nameSearch struct {
	search
	ref         Ref
	fingerprint Fingerprint
	device      Digest
	everywhere  []layer

	sources []Digest // named by the first layer that knows ref
	tried   []Key
}

// ask follows l's record for the device, and then those of the latest source.
func (s *nameSearch) ask(l layer) hit {
	decides := len(s.sources) == 0
	for _, device := range []Digest{s.device, anyDevice} {
		records, err := l.records(s.ctx, s.ref, device)
		s.note(l, err)
		for _, rec := range records {
			if decides {
				s.sources = append(s.sources, rec.source)
			} else if !slices.Contains(s.sources, rec.source) {
				continue
			}
			if h := s.follow(l, rec); h.Entry != nil {
				return h
			}
		}
	}
	return hit{}
}

func (s *nameSearch) follow(l layer, rec record) hit {
	if rec.device != s.device {
		// This device may have the same source compiled, under no name.
		in := Inputs{Version: s.ref.Version, Source: rec.source, Options: s.ref.Options, Fingerprint: s.fingerprint}
		if h := s.usable(l, s.device, in.Key()); h.Entry != nil {
			return h
		}
	}
	return s.usable(l, rec.device, rec.key)
}

// usable returns k's entry if the device can load it or compile its source.
func (s *nameSearch) usable(namer layer, device Digest, k Key) (h hit) {
	if slices.Contains(s.tried, k) && namer.tier() != TierRemote {
		return hit{}
	}
	s.tried = append(s.tried, k)
	if namer.tier() == TierBundle {
		h = s.entry(h, []layer{namer}, device, k)
		if h.finished() && h.State < Ready { // a build may have taken it further
			if e, err := s.c.use(k); err == nil && e.State > h.State {
				h = hit{e, TierDisk}
			}
		}
	}
	for _, l := range s.everywhere {
		if s.serves(h) && (h.finished() || device != s.device) {
			break
		}
		if next := s.entry(hit{}, []layer{l}, device, k); s.serves(next) && (!s.serves(h) || next.finished()) {
			h = next
		}
	}
	if !s.serves(h) {
		return hit{}
	}
	return h
}

func (s *nameSearch) serves(h hit) bool {
	return h.Entry != nil && (h.Has(PartSource) || h.finished() && h.Inputs.Fingerprint.Digest() == s.device)
}

// absence says why nothing was found, apart from what was refused.
func (s *nameSearch) absence() error {
	if len(s.sources) == 0 {
		if s.c.mode == Off {
			return fmt.Errorf("no bundle has %q, and %w", s.ref.Name, errOff)
		}
		return fmt.Errorf("no record of %q: %w", s.ref.Name, fs.ErrNotExist)
	}
	var covered []string
	for _, b := range s.c.bundles {
		for _, f := range b.covers(s.ref) {
			text := f.describe()
			if text == s.fingerprint.describe() { // alike on the surface
				if d := compareInputs(Inputs{Fingerprint: f}, Inputs{Fingerprint: s.fingerprint}); len(d.reasons) > 0 {
					text += " but for: " + explanation(Key{}, d.reasons...).String()
				}
			}
			if !slices.Contains(covered, text) {
				covered = append(covered, text)
			}
		}
	}
	text := fmt.Sprintf("%q has no usable entry for %s and no source to compile", s.ref.Name, s.fingerprint.describe())
	if len(covered) > 0 {
		text += "; the bundles cover " + strings.Join(covered, ", ")
	}
	return absent(text)
}

// absent is an [fs.ErrNotExist] in other words.
type absent string

func (a absent) Error() string { return string(a) }
func (a absent) Unwrap() error { return fs.ErrNotExist }

func (f Fingerprint) describe() string {
	return printable(fmt.Sprintf("%s (%s, driver %s)", f.Device, f.Platform, f.Driver))
}
