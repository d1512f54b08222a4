package cache

import (
	"context"
	"errors"
	"fmt"

	"github.com/clkit/clkit/cache/internal/format"
	"github.com/clkit/clkit/cache/internal/names"
)

// A Ref asks for a program by name, without its source. Options are compared as
// they are: compute spells each definition -DNAME=VALUE and leaves out -I.
type Ref struct {
	Name    string   `json:"name"`
	Version string   `json:"version"`
	Options []string `json:"options,omitempty"`
}

// Record makes r lead to the entry for in. Call it after every successful build,
// hits included: it writes only what has changed. Record a build that is not
// cached too, so that the name does not lead to older code. With a [Remote], a
// change is uploaded once its entry is finished.
//
// Record writes nothing in modes Off and ReadOnly, or for a Ref with no name. A
// record that it cannot update it tries to invalidate, which makes lookups fail. It
// logs a warning if r still leads to another source, as it does when a [Bundle]
// has one.
func (c *Cache) Record(r Ref, in Inputs) error {
	if r.Name == "" {
		return nil
	}
	rec := format.NewRecord(format.Ref(r), in.hashed(), format.Built)
	changed, err := c.names.Record(rec)
	if changed {
		c.queueUpload(rec.Key, false)
	}
	c.warnIfShadowed(rec, err == nil && c.mode.writes())
	return err
}

// Restore is [Cache.Record] for a program that is not a new build of r: one that
// is stored again, or was compiled from a recorded source. It leaves a name that
// has moved on to another source, and fails for one whose record is damaged.
func (c private) Restore(r Ref, in Inputs) error {
	if r.Name == "" {
		return nil
	}
	changed, err := c.names.Restore(format.NewRecord(format.Ref(r), in.hashed(), format.Built))
	if changed {
		c.queueUpload(in.Key(), false)
	}
	return err
}

// Resolve returns the key that r was last recorded with on f. Failing that, or
// if only that entry is gone, it returns the key of r's latest build on any
// device, whose source the caller can compile. Every error wraps [ErrMiss].
func (c *Cache) Resolve(r Ref, f Fingerprint) (Key, error) {
	if _, err := c.trustForReading(); err != nil {
		return Key{}, miss(err)
	}
	k, err := c.names.Resolve(format.Ref(r), f.Digest())
	if err != nil {
		return Key{}, miss(err)
	}
	return k, nil
}

// RecordedSource returns the source of r's last build on f or, failing that, on
// any device. Removing entries does not change it, so a change means a later
// build or import. The digest is zero if the record is damaged, and ok is false
// if the directory has none or the mode is Off.
func (c private) RecordedSource(r Ref, f Fingerprint) (source Digest, ok bool) {
	if c.mode == Off {
		return Digest{}, false
	}
	return c.names.Source(format.Ref(r), f.Digest())
}

// warnIfShadowed warns if a lookup of a new build's name would find another source
// first. If the build was recorded, only the tiers before the directory can do that.
func (c *Cache) warnIfShadowed(rec format.Record, recorded bool) {
	for _, t := range c.nameOrder {
		if t == c.own {
			if recorded {
				return
			}
			t = &tier{source: directory{c.entries}} // which answers in mode Off too
		}
		switch {
		case !t.remote:
			if c.warnIfOther(t, rec) {
				return
			}
		case c.mode == Off:
			c.log.Once("clkit: Load may give older code than was built here, since the cache is off", "", "from", t.String())
		default: // once for each name and source, and off the path of the build
			if _, repeated := c.askedRemote.LoadOrStore([2]Digest{rec.Ref.ID(rec.Device), rec.Source}, true); !repeated {
				c.background(func() { c.warnIfOther(t, rec) })
			}
		}
	}
}

// warnIfOther warns if t has rec's name with another source, and reports whether
// t knows the name. It leaves it to lookups to warn of t's errors.
func (c *Cache) warnIfOther(t *tier, rec format.Record) (known bool) {
	for _, device := range []format.Digest{rec.Device, format.AnyDevice} {
		records, err := t.Records(context.Background(), rec.Ref, device)
		known = known || errors.Is(err, names.ErrLost)
		if len(records) == 0 {
			continue
		}
		if records[0].Source != rec.Source {
			why := "this build could not be recorded"
			if t.pinned {
				why = "bundles are asked first"
			} else if !c.mode.writes() {
				why = fmt.Sprintf("the cache's mode is %v", c.mode)
			}
			c.names.Warn("clkit: Load will give other code than was just built; give this build a new version", rec, "from", t.String(), "why", why)
		}
		return true
	}
	return known
}
