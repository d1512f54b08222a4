package cache

import (
	"context"
	"errors"
	"fmt"
)

// warnIfOutranked warns of a build whose name leads to another source. Unless
// the build was recorded, that takes asking every place that a lookup would.
func (c *Cache) warnIfOutranked(rec record, recorded bool) {
	for _, l := range c.namers {
		if l == c.own() {
			if recorded {
				return
			}
			l = dirLayer{c} // also in mode Off
		}
		if l.tier() == TierRemote {
			c.askRemoteAbout(rec)
		} else if c.warnIfOther(l, rec) {
			return
		}
	}
}

// askRemoteAbout asks once for each name and source, off the path of the build.
func (c *Cache) askRemoteAbout(rec record) {
	type question struct{ id, source Digest }
	if c.mode == Off {
		c.warnOnce("clkit: Load may give older code than was built here, since the cache is off", "", "from", c.remote.String())
	} else if _, repeated := c.warned.LoadOrStore(question{recordID(rec.ref, rec.device), rec.source}, true); !repeated {
		c.background(func() { c.warnIfOther(c.remote, rec) })
	}
}

// warnIfOther reports whether l knows the name. What l refuses, lookups warn of.
func (c *Cache) warnIfOther(l layer, rec record) (known bool) {
	for _, device := range []Digest{rec.device, anyDevice} {
		records, err := l.records(context.Background(), rec.ref, device)
		known = known || errors.Is(err, errLost)
		if len(records) == 0 {
			continue
		}
		if records[0].source != rec.source {
			why := "this build could not be recorded"
			if l.tier() == TierBundle {
				why = "bundles are asked first"
			} else if !c.mode.writes() {
				why = fmt.Sprintf("the cache's mode is %v", c.mode)
			}
			c.warnOfName("clkit: Load will give other code than was just built; give this build a new version", rec, "from", l.String(), "why", why)
		}
		return true
	}
	return known
}

// warnOfName warns once for each name, version and source, whatever its options.
func (c *Cache) warnOfName(message string, rec record, attrs ...any) {
	cause := fmt.Sprintf("%q %q %v", rec.ref.Name, rec.ref.Version, rec.source)
	c.warnOnce(message, cause, append([]any{"name", rec.ref.Name, "version", rec.ref.Version}, attrs...)...)
}
