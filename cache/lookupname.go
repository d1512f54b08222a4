package cache

import (
	"cmp"
	"context"
	"errors"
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
// tier may supply the entry, but never one of another source. A directory knows
// a name also after its entry is removed; if its record is damaged, the lookup
// fails. A name from the remote is kept on disk with its entry. In mode Off only
// bundles are asked.
//
// Errors are those of [Cache.Lookup], and list the devices that bundles have r for.
func (c *Cache) LookupName(ctx context.Context, r Ref, f Fingerprint) (*Entry, Tier, error) {
	s := nameSearch{search: search{c: c, ctx: ctx}, ref: r, fingerprint: f, device: f.Digest()}
	s.everywhere = append([]layer{c.own()}, c.layers...)
	for _, l := range c.namers {
		if c.mode == Off && l.tier() != TierBundle || s.decider != nil && len(s.decided) == 0 {
			break
		}
		if h := s.ask(l); h.Entry != nil {
			s.found(recordOf(r, h.Inputs, followed))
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

	decider layer    // the first that knows ref
	decided []record // its records that could be read, the latest last
	rival   layer    // one that has ref with another source
	tried   []Key
}

// ask follows l's record for the device, and then those of the latest source.
func (s *nameSearch) ask(l layer) hit {
	for _, device := range []Digest{s.device, anyDevice} {
		records, err := l.records(s.ctx, s.ref, device)
		s.note(l, err)
		if s.decider == nil && (err == nil || errors.Is(err, errLost)) {
			s.decider = l
		}
		for _, rec := range records {
			if l == s.decider {
				s.decided = append(s.decided, rec)
			} else if !s.agrees(rec) {
				s.rival = cmp.Or(s.rival, l)
				continue
			}
			if h := s.follow(l, rec); h.Entry != nil {
				return h
			}
		}
	}
	return hit{}
}

// agrees reports whether rec has the latest source, or is the device's own last build.
func (s *nameSearch) agrees(rec record) bool {
	own, latest := s.decided[0], s.decided[len(s.decided)-1]
	return rec.source == latest.source || rec.source == own.source && rec.device == s.device
}

// found keeps a name that only the remote knew, and warns if the device is behind another.
func (s *nameSearch) found(rec record) {
	switch s.decider.tier() {
	case TierRemote:
		_, _ = s.c.updateName(rec, func(own, latest standing) []record { // it warns
			if own.absent() && latest.absent() {
				return []record{rec, rec.asLatest()}
			}
			return nil // a build came first
		})
	case TierDisk:
		if latest, _ := s.decider.records(s.ctx, s.ref, anyDevice); len(latest) > 0 && latest[0].source != rec.source {
			s.c.warnOfName("clkit: Load gives this device's last build, but another device has built other code since; build it here too", rec)
		}
	}
}

func (s *nameSearch) follow(l layer, rec record) hit {
	// This device may have the same source compiled, under no name.
	unnamed := Inputs{Version: s.ref.Version, Source: rec.source, Options: s.ref.Options, Fingerprint: s.fingerprint}
	if rec.retired() {
		// Not from later tiers, whose names may have moved on since: they must agree.
		if h := s.entry(hit{}, []layer{l}, s.device, unnamed.Key()); s.serves(h) {
			return h
		}
		return hit{}
	}
	if rec.device != s.device {
		if h := s.usable(l, s.device, unnamed.Key()); h.Entry != nil {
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
	if s.decider == nil {
		if s.c.mode == Off {
			return fmt.Errorf("no bundle has %q, and %w", s.ref.Name, errOff)
		}
		return fmt.Errorf("no record of %q: %w", s.ref.Name, fs.ErrNotExist)
	}
	if len(s.decided) == 0 {
		return absent(fmt.Sprintf("%q was built, but its record is lost; build it again", s.ref.Name))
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
	if s.rival != nil && s.decider == s.c.own() {
		text += fmt.Sprintf("; the %v has it with another source, which may be older (clcache pull or import accepts such a name)", s.rival)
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
