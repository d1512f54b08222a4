package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/clkit/clkit/cache/internal/bundle"
	"github.com/clkit/clkit/cache/internal/diff"
	"github.com/clkit/clkit/cache/internal/format"
	"github.com/clkit/clkit/cache/internal/names"
)

// Lookup returns the entry for in from the first place that has a finished one:
// the directory, the read-only layers, the remote. Failing that, it returns a
// pending one. A remote hit is kept on disk if the mode permits writing. In mode
// Off only bundles are asked.
//
// Every error wraps [ErrMiss], and the reason for each thing that was refused,
// such as [ErrUnsigned] or [ErrBadSignature]. If ctx ended, it wraps that too.
func (c *Cache) Lookup(ctx context.Context, in Inputs) (*Entry, Tier, error) {
	k := in.Key()
	e, err := c.get(k)
	best := hit{e, TierDisk}
	s := search{c: c, ctx: ctx}
	s.note(c.own, err)
	for _, t := range c.entryOrder[1:] {
		if best.finished() {
			break
		}
		if next := s.entry(t, in.Fingerprint.Digest(), k); best.Entry == nil || next.finished() {
			best = next
		}
	}
	switch {
	case best.Entry != nil:
		return entryOf(best.Entry), best.kind, nil
	case len(c.entryOrder) == 1 || len(s.reasons) == 0:
		return nil, 0, miss(err)
	}
	return nil, 0, miss(s.because(errors.New("no tier has a usable entry")))
}

// A hit is an entry and where it came from. Its Entry is nil for a miss.
type hit struct {
	*format.Entry
	kind Tier
}

func (h hit) finished() bool { return h.Entry != nil && h.State != format.Pending }

// A search is one lookup. It gathers what went wrong on the way.
type search struct {
	c       *Cache
	ctx     context.Context
	reasons []error
}

func (s *search) entry(t *tier, device, k format.Digest) hit {
	e, err := t.Entry(s.ctx, device, k)
	s.note(t, err)
	return hit{e, t.kind}
}

// note keeps every error but plain absence, and warns of it.
func (s *search) note(t *tier, err error) {
	if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, errOff) {
		return
	}
	reason := fmt.Errorf("%v: %w", t, err)
	if !slices.ContainsFunc(s.reasons, func(old error) bool { return old.Error() == reason.Error() }) {
		s.reasons = append(s.reasons, reason)
	}
	switch {
	case t == s.c.own:
		if !s.c.mode.writes() { // otherwise the next write heals it, or warns
			s.c.disk.Warn(err)
		}
	case !t.remote || format.Refused(err): // an outage has its own warning
		s.c.log.Once("clkit: refusing compiled kernels", reason.Error(), "from", t.String(), "error", err)
	}
}

func (s *search) because(err error) error {
	for _, reason := range s.reasons {
		err = fmt.Errorf("%w; %w", err, reason)
	}
	return err
}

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
	s := nameSearch{search: search{c: c, ctx: ctx}, ref: format.Ref(r), fingerprint: format.Fingerprint(f), device: f.Digest()}
	for _, t := range c.nameOrder {
		if c.mode == Off && !t.pinned || s.decider != nil && len(s.decided) == 0 {
			break
		}
		if h := s.ask(t); h.Entry != nil {
			s.found(format.NewRecord(s.ref, h.Inputs, format.Followed))
			return entryOf(h.Entry), h.kind, nil
		}
	}
	return nil, 0, miss(s.because(s.absence()))
}

// A nameSearch is one LookupName. The first tier that knows the name decides its
// source, and a later tier's records count only if they agree.
type nameSearch struct {
	search
	ref         format.Ref
	fingerprint format.Fingerprint
	device      format.Digest

	decider     *tier
	decided     []format.Record // the decider's records that could be read, the latest last
	conflicting *tier           // the first that has the name with another source
	tried       []format.Digest
}

// ask follows t's record for the device, and then those of the latest source.
func (s *nameSearch) ask(t *tier) hit {
	for _, device := range []format.Digest{s.device, format.AnyDevice} {
		records, err := t.Records(s.ctx, s.ref, device)
		s.note(t, err)
		if s.decider == nil && (err == nil || errors.Is(err, names.ErrLost)) {
			s.decider = t
		}
		for _, rec := range records {
			if t == s.decider {
				s.decided = append(s.decided, rec)
			} else if !s.agrees(rec) {
				s.conflicting = cmp.Or(s.conflicting, t)
				continue
			}
			if h := s.follow(t, rec); s.serves(h) {
				return h
			}
		}
	}
	return hit{}
}

// agrees reports whether rec has the latest source, or is the device's own last build.
func (s *nameSearch) agrees(rec format.Record) bool {
	own, latest := s.decided[0], s.decided[len(s.decided)-1]
	return rec.Source == latest.Source || rec.Source == own.Source && rec.Device == s.device
}

// serves reports whether the device can load h, or compile its source.
func (s *nameSearch) serves(h hit) bool {
	return h.Entry != nil && (h.Parts.Has(format.PartSource) || h.finished() && h.Inputs.Fingerprint.Digest() == s.device)
}

// follow looks for the entry of one of t's records.
func (s *nameSearch) follow(t *tier, rec format.Record) hit {
	// This device may have the same source compiled, under no name.
	unnamed := format.Inputs{Version: s.ref.Version, Source: rec.Source, Options: s.ref.Options, Fingerprint: s.fingerprint}
	if rec.Retired() {
		// Only t is asked. A later tier may supply the entry only through a record that agrees.
		return s.entry(t, s.device, unnamed.Key())
	}
	if rec.Device != s.device {
		if h := s.find(t, s.device, unnamed.Key()); s.serves(h) {
			return h
		}
	}
	return s.find(t, rec.Device, rec.Key)
}

// find returns the best entry for k in any tier, given the tier whose record led to k.
func (s *nameSearch) find(from *tier, device, k format.Digest) (h hit) {
	if slices.Contains(s.tried, k) && !from.remote { // only the remote's record says which device to look under
		return h
	}
	s.tried = append(s.tried, k)
	if from.pinned {
		h = s.entry(from, device, k)
		if h.finished() && h.State < format.Ready { // a build may have taken it further
			if e, err := s.c.get(k); err == nil && e.State > h.State {
				h = hit{e, TierDisk}
			}
		}
	}
	for _, t := range s.c.entryOrder {
		if s.serves(h) && (h.finished() || device != s.device) {
			break
		}
		if next := s.entry(t, device, k); s.serves(next) && (!s.serves(h) || next.finished()) {
			h = next
		}
	}
	return h
}

// found keeps a name that only the remote knew, and warns if the device is behind another.
func (s *nameSearch) found(rec format.Record) {
	if s.decider.remote {
		s.c.names.RecordIfAbsent(rec)
	} else if !s.decider.pinned {
		if latest, _ := s.decider.Records(s.ctx, s.ref, format.AnyDevice); len(latest) > 0 && latest[0].Source != rec.Source {
			s.c.names.Warn("clkit: Load gives this device's last build, but another device has built other code since; build it here too", rec)
		}
	}
}

// absence says why nothing was found, apart from what was refused.
func (s *nameSearch) absence() error {
	switch {
	case s.decider == nil && s.c.mode == Off:
		return fmt.Errorf("no bundle has %q, and %w", s.ref.Name, errOff)
	case s.decider == nil:
		return fmt.Errorf("no record of %q: %w", s.ref.Name, fs.ErrNotExist)
	case len(s.decided) == 0:
		return notFound(fmt.Sprintf("%q was built, but its record is lost; build it again", s.ref.Name))
	}
	text := fmt.Sprintf("%q has no usable entry for %s and no source to compile", s.ref.Name, describe(s.fingerprint))
	if covered := s.bundledDevices(); len(covered) > 0 {
		text += "; the bundles cover " + strings.Join(covered, ", ")
	}
	if s.conflicting != nil && s.decider == s.c.own {
		text += fmt.Sprintf("; the %v has it with another source, which may be older (clcache pull or import accepts such a name)", s.conflicting)
	}
	return notFound(text)
}

// bundledDevices describes the devices that the bundles have the name for.
func (s *nameSearch) bundledDevices() (covered []string) {
	for _, t := range s.c.nameOrder {
		b, ok := t.source.(*bundle.Layer)
		if !ok {
			continue
		}
		for _, f := range b.Devices(s.ref) {
			text := describe(f)
			d := diff.Inputs(format.Inputs{Fingerprint: f}, format.Inputs{Fingerprint: s.fingerprint})
			if text == describe(s.fingerprint) && len(d.Reasons) > 0 { // it only looks like this device
				text += " but for: " + explanation(Key{}, d.Reasons...).String()
			}
			if !slices.Contains(covered, text) {
				covered = append(covered, text)
			}
		}
	}
	return covered
}

func describe(f format.Fingerprint) string {
	return printable(fmt.Sprintf("%s (%s, driver %s)", f.Device, f.Platform, f.Driver))
}

// notFound is an [fs.ErrNotExist] with its own message.
type notFound string

func (n notFound) Error() string { return string(n) }
func (n notFound) Unwrap() error { return fs.ErrNotExist }
