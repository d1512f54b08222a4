package cache

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/format"
)

func TestEvictionTakesTheLeastRecentlyUsed(t *testing.T) {
	c := openSync(t)
	for n := 10; n < 30; n++ {
		build(t, c, n)
		ok(t, touch(c.Path(sampleKey(n)), time.Now().Add(time.Duration(n-100)*time.Hour)))
	}
	c.entries.MaxSize = 20 * get(t, c, sampleKey(10)).Size
	build(t, c, 30)
	for n := 10; n <= 30; n++ {
		kept := n == 10 || n > 13
		equal(t, "entry is kept", exists(c.Path(sampleKey(n))), kept)
		_, err := c.Resolve(sampleRef(n), Fingerprint{})
		equal(t, "record is kept", err == nil, kept)
	}
	checkLedger(t, c)
}

func TestCapHoldsAfterTheLedgerIsLost(t *testing.T) {
	c := openSync(t)
	for n := 10; n < 20; n++ {
		build(t, c, n)
	}
	ok(t, os.Remove(c.disk.LedgerPath()))
	small := open(t, Dir(c.Dir()), MaxSize(get(t, c, sampleKey(10)).Size))
	ok(t, small.Put(sample(20, Binary)))
	ok(t, small.Close())
	equal(t, "entries", len(filesUnder(t, c.Dir(), "entries")), 1)
	checkLedger(t, c)
}

func TestTenThousandVariants(t *testing.T) {
	variants := 10_000
	if testing.Short() {
		variants = 1000
	}
	c := open(t, MaxSize(100_000))
	for n := range variants {
		unlock, err := c.Lock(t.Context(), sampleKey(n))
		ok(t, err)
		build(t, c, n)
		unlock()
	}
	ok(t, c.Close())
	s, err := c.Stats(t.Context())
	ok(t, err)
	if s.Size > s.MaxSize || s.Size < s.MaxSize/2 {
		t.Errorf("size = %d with a cap of %d", s.Size, s.MaxSize)
	}
	lists := len(filesUnder(t, c.Dir(), disk.Retired.Name))
	equal(t, "at most 256 lists of retired records", lists <= 256, true)
	equal(t, "other files: an entry and two records each, and the ledger", len(filesUnder(t, c.Dir()))-lists, 3*s.Entries+1)
}

func TestPurgeRemovesOnlyItsOwn(t *testing.T) {
	c, outside := openSync(t), openSync(t)
	build(t, c, 1)
	build(t, c, 2)
	build(t, outside, 3)
	write(t, c.Path(sampleKey(4)), []byte("damaged"))
	foreign := []string{
		filepath.Join(c.Dir(), "notes.entry"), filepath.Join(c.Dir(), "entries", "ab", "ab.entry"),
		filepath.Join(c.Dir(), "tmp", "draft"), filepath.Join(c.Dir(), "locks", "door.lock"),
		c.Path(sampleKey(1)) + ".bak", c.disk.Path(disk.Temp, Digest{1}),
	}
	for _, path := range foreign {
		write(t, path, nil)
	}
	if os.Symlink(filepath.Dir(outside.Path(sampleKey(3))), filepath.Dir(c.Path(sampleKey(3)))) == nil && exists(c.Path(sampleKey(3))) { // Wine only pretends
		foreign = append(foreign, c.Path(sampleKey(3)))
	}
	abandonedTemp, abandonedLock := c.disk.Path(disk.Temp, Digest{2}), c.disk.Path(disk.Locks, Digest{2})
	write(t, abandonedTemp, nil)
	write(t, abandonedLock, nil)
	ok(t, touch(abandonedTemp, time.Now().Add(-2*disk.AbandonedAfter)))
	unlock, err := c.Lock(t.Context(), sampleKey(5))
	ok(t, err)
	defer unlock()

	removed, err := c.Purge(t.Context(), nil)
	ok(t, err)
	equal(t, "removed without a match", removed, Removed{})
	size := get(t, c, sampleKey(1)).Size
	removed, err = open(t, Dir(c.Dir()), Off).Purge(t.Context(), func(i Info) bool { return i.Key != sampleKey(2) })
	ok(t, err)
	equal(t, "removed", removed, Removed{2, size + int64(len("damaged"))})
	equal(t, "records", len(filesUnder(t, c.Dir(), "names")), 2)
	equal(t, "abandoned files stay", exists(abandonedTemp) || exists(abandonedLock), false)
	for _, path := range append(foreign, c.Path(sampleKey(2)), c.disk.Path(disk.Locks, Digest(sampleKey(5)))) {
		equal(t, path+" stays", exists(path), true)
	}
}

func TestListFindAndStats(t *testing.T) {
	c := open(t)
	for n := range 17 { // so that two keys share a first digit
		build(t, c, n)
	}
	ok(t, c.Put(sample(17, Pending)))
	write(t, c.Path(sampleKey(18)), []byte("damaged"))

	var size int64
	names, firsts, shared := map[string]int{}, map[string]bool{}, ""
	for info, err := range c.List(t.Context()) {
		equal(t, "damaged", errors.Is(err, ErrDamaged), info.Key == sampleKey(18))
		names[info.Name()]++
		size += info.Size
		first := info.Key.String()[:1]
		if firsts[first] {
			shared = first
		}
		firsts[first] = true
	}
	equal(t, "names", [3]int{names["app/blur"], names["blur"], names[""]}, [3]int{17, 1, 1})

	info, err := c.Find(t.Context(), sampleKey(3).String()[:8])
	ok(t, err)
	equal(t, "found", info.Key, sampleKey(3))
	equal(t, "names", len(info.Names), 1)
	_, err = c.Find(t.Context(), shared)
	wantText(t, err, "ambiguous")
	for _, id := range []string{"", "../", sampleKey(99).String()} {
		_, err = c.Find(t.Context(), id)
		wantErr(t, err, ErrMiss)
	}

	other := open(t, Dir(c.Dir()))
	other.CountHit(time.Second)
	other.CountMiss()
	ok(t, other.Close())
	c.CountHit(time.Second)
	s, err := c.Stats(t.Context())
	ok(t, err)
	equal(t, "stats", s, Stats{Entries: 19, Pending: 1, Size: size, RawSize: s.RawSize, MaxSize: defaultMaxSize, Hits: 2, Misses: 1, Saved: 2 * time.Second})

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = c.Purge(cancelled, all)
	wantErr(t, err, context.Canceled)
}

func TestCountsAreSavedWithoutClose(t *testing.T) {
	c := open(t)
	c.CountMiss()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if l, _ := readLedger(c); l.Misses == 1 {
			return
		}
	}
	t.Fatal("the count never reached the ledger")
}

func TestProblemAsJSON(t *testing.T) {
	data, err := json.Marshal(Problem{"p", format.Damaged("it is cut short")})
	ok(t, err)
	equal(t, "JSON", string(data), `{"error":"damaged: it is cut short","path":"p"}`)
}

func TestTransfersReportTheirOwnEviction(t *testing.T) {
	s := newStore()
	from := openSync(t, Remote(s), SignWith(ours), NoUpload())
	for n := 10; n < 30; n++ {
		build(t, from, n)
	}
	pushed, err := from.Push(t.Context(), nil)
	ok(t, err)
	fsys, name := asFS(export(t, from))
	for _, transfer := range []func(*Cache) (Transferred, error){
		func(c *Cache) (Transferred, error) { return c.Import(t.Context(), fsys, name) },
		func(c *Cache) (Transferred, error) {
			return c.Pull(t.Context(), []Fingerprint{sampleInputs(0).Fingerprint})
		},
	} {
		for percent, fits := range map[int64]bool{103: false, 120: true} {
			c := openSync(t, Remote(s), trustUs, MaxSize(pushed.Bytes*percent/100))
			other := sample(1, Binary)
			other.SetPart(PartBinary, noise(int(pushed.Bytes/4)))
			ok(t, errors.Join(c.Put(sample(10, Binary)), c.Put(other)))
			// An entry that is already there is the oldest, but too young for a hit to touch it.
			ok(t, errors.Join(touch(c.Path(sampleKey(10)), time.Now().Add(-time.Minute)), touch(c.Path(sampleKey(1)), time.Now().Add(-time.Second))))
			c.entries.Background = func(func()) {} // as if eviction were slow to start
			if _, err := transfer(c); fits {
				ok(t, err)
				equal(t, "entries", len(filesUnder(t, c.Dir(), "entries")), 20)
			} else {
				wantText(t, err, "already evicted")
			}
		}
	}
}
