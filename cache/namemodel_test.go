package cache

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/names"
)

// A nameModel builds ever newer versions of blurName over a layer and a remote
// that hold version 0. Each step is a process of its own.
type nameModel struct {
	*testing.T
	dir     string
	tiers   []Option
	upload  Option
	version int
	least   map[string]int // the oldest version that each device may get
	pinned  map[string]bool
	stored  []*Entry
}

var modelDevices = []string{"A", "B"}

// run returns what work logged.
func (m *nameModel) run(rt *rapid.T, work func(*Cache), opts ...Option) string {
	var log logBuffer
	c, err := Open(slices.Concat([]Option{Dir(m.dir), log.option(), SignWith(ours), longTimeout, m.upload}, m.tiers, opts)...)
	ok(rt, err)
	work(c)
	ok(rt, c.Close())
	return log.String()
}

func (m *nameModel) build(rt *rapid.T) {
	m.version++
	device := rapid.SampledFrom(modelDevices).Draw(rt, "device")
	fault := rapid.SampledFrom([]string{"none", "none", "none", "uncached", "over the cap", "unwritable", "readonly", "off"}).Draw(rt, "fault")
	e := variant(device, strconv.Itoa(m.version), Binary)
	if fault == "unwritable" {
		temp := filepath.Join(m.dir, disk.Temp.Name)
		ok(rt, os.RemoveAll(temp))
		write(rt, temp, nil)
		defer func() { ok(rt, os.Remove(temp)) }()
	}
	log := m.run(rt, func(c *Cache) {
		if fault != "uncached" {
			_ = c.Put(e)
		}
		_ = c.Record(blurName, e.Inputs)
	}, map[string]Option{"over the cap": MaxSize(10), "readonly": ReadOnly, "off": Off}[fault])
	if fault == "readonly" || fault == "off" {
		if _, err := m.lookUp(rt, device, ReadOnly); err == nil && !strings.Contains(log, "clkit: Load ") {
			rt.Fatalf("the name leads to older code, and the build did not warn")
		}
		return
	}
	m.stored, m.pinned[device] = append(m.stored, e), true
	for _, d := range append(modelDevices, "C") {
		if d == device || !m.pinned[d] { // a device keeps its own last build
			m.least[d] = m.version
		}
	}
}

// lookUp does as Load: it compiles another device's source, and restores the name.
func (m *nameModel) lookUp(rt *rapid.T, device string, mode Mode) (version int, err error) {
	m.run(rt, func(c *Cache) {
		var e *Entry
		if e, _, err = c.LookupName(m.Context(), blurName, deviceNamed(device)); err != nil {
			return
		}
		source := part(rt, e, PartSource)
		version, _ = strconv.Atoi(source)
		if compiled := variant(device, source, Binary); e.Inputs.Fingerprint.Device != device {
			ok(rt, c.Put(compiled))
			_, known := private{c}.RecordedSource(blurName, deviceNamed(device))
			if _, err := c.Resolve(blurName, deviceNamed(device)); err == nil || known {
				ok(rt, (private{c}).Restore(blurName, compiled.Inputs))
			}
		}
	}, mode)
	return version, err
}

func (m *nameModel) check(rt *rapid.T, device string, mode Mode) {
	version, err := m.lookUp(rt, device, mode)
	if err != nil {
		wantErr(rt, err, ErrMiss)
	} else if version < m.least[device] {
		rt.Fatalf("device %s got version %d after %d", device, version, m.least[device])
	} else if mode == On {
		m.least[device] = version
	}
}

func (m *nameModel) steps() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"": func(rt *rapid.T) {
			for _, device := range append(modelDevices, "C") {
				m.check(rt, device, ReadOnly)
			}
		},
		"build": m.build,
		"load":  func(rt *rapid.T) { m.check(rt, rapid.SampledFrom(append(modelDevices, "C")).Draw(rt, "device"), On) },
		"evict": func(rt *rapid.T) {
			m.run(rt, func(c *Cache) { ok(rt, c.Put(sample(99, Binary))) }, NoUpload(), MaxSize(rapid.Int64Range(600, 2000).Draw(rt, "cap")))
		},
		"purge": func(rt *rapid.T) {
			m.run(rt, func(c *Cache) {
				now := c.disk.Now().Add(2 * disk.AbandonedAfter)
				c.disk.Now = func() time.Time { return now }
				spared := rapid.SampledFrom(append(modelDevices, "")).Draw(rt, "spared")
				_, err := c.Purge(m.Context(), func(i Info) bool { return i.Inputs.Fingerprint.Device != spared })
				ok(rt, err)
			})
		},
		"damage": func(rt *rapid.T) {
			files := append(filesUnder(rt, m.dir, disk.Entries.Name), filesUnder(rt, m.dir, disk.Records.Name)...)
			if len(files) > 0 {
				write(rt, rapid.SampledFrom(files).Draw(rt, "file"), []byte("junk"))
			}
		},
		"repair": func(rt *rapid.T) {
			m.run(rt, func(c *Cache) {
				_, err := c.Repair(m.Context())
				ok(rt, err)
			})
		},
		"store again": func(rt *rapid.T) {
			if len(m.stored) == 0 {
				return
			}
			e := m.stored[rapid.IntRange(0, len(m.stored)-1).Draw(rt, "build")]
			m.run(rt, func(c *Cache) {
				if err := errors.Join(c.Put(e), (private{c}).Restore(blurName, e.Inputs)); err != nil {
					wantErr(rt, err, names.ErrLost)
				}
			})
		},
	}
}

func TestNamesNeverGoBack(t *testing.T) {
	zero := variant("A", "0", Binary)
	layer := layerOf(t, zero)
	rapid.Check(t, func(rt *rapid.T) {
		m := &nameModel{T: t, dir: filepath.Join(t.TempDir(), "cache"), least: map[string]int{}, pinned: map[string]bool{}}
		if rapid.Bool().Draw(rt, "layer") {
			m.tiers = append(m.tiers, layer)
		}
		if rapid.Bool().Draw(rt, "remote") {
			m.tiers = append(m.tiers, Remote(storeOf(t, zero)))
		}
		if !rapid.Bool().Draw(rt, "upload") {
			m.upload = NoUpload()
		}
		rt.Repeat(m.steps())
	})
}
