package cache

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/format"
)

func TestPutThenGet(t *testing.T) {
	c, e := open(t), sample(1, Binary)
	_, err := c.Get(sampleKey(1))
	wantErr(t, err, ErrMiss, fs.ErrNotExist)
	ok(t, c.Put(e))
	equal(t, "the caller's entry is unchanged", e.Key == Key{} && e.Host == "" && e.Created.IsZero(), true)

	got := get(t, c, sampleKey(1))
	equal(t, "key", got.Key, sampleKey(1))
	equal(t, "host", got.Host, hostname())
	equal(t, "size", got.Size, int64(len(read(t, c.Path(got.Key)))))
	equal(t, "absent part", part(t, got, PartLog), "")
	var readers sync.WaitGroup
	for range 8 {
		readers.Go(func() {
			if data, err := got.Part(PartBinary); err != nil || string(data) != "binary 1" {
				t.Errorf("binary = %q, %v", data, err)
			}
		})
	}
	readers.Wait()
}

func TestCloneIsIndependent(t *testing.T) {
	e := sample(1, Binary)
	clone := e.Clone()
	clone.SetPart(PartBinary, nil)
	clone.Inputs.Options[0], clone.Inputs.Fingerprint.Traits["arch"] = "x", "x"
	equal(t, "key", e.Inputs.Key(), sampleKey(1))
	equal(t, "only the clone lost its binary", e.Has(PartBinary) && !clone.Has(PartBinary), true)
}

func TestBadEntriesAreNotStored(t *testing.T) {
	c := open(t, MaxSize(1000))
	empty, large, wordy := sample(1, Binary), sample(1, Binary), sample(1, Binary)
	empty.SetPart(PartBinary, []byte{})
	large.SetPart(PartBinary, noise(2000))
	wordy.Kernels = make([]string, format.MaxItems+1)
	wantText(t, c.Put(empty), "binary is empty")
	wantText(t, c.Put(large), envMax)
	wantText(t, c.Put(wordy), "items")
	wantText(t, c.Put(sample(1, 7)), "State(7)")
	wantText(t, c.Put(nil), "nil")
	equal(t, "directory exists", exists(c.Dir()), false)
}

func TestOmitSource(t *testing.T) {
	c, e := open(t, OmitSource()), sample(1, Binary)
	ok(t, c.Put(e))
	equal(t, "only the stored entry lacks it", e.Has(PartSource) && !get(t, c, sampleKey(1)).Has(PartSource), true)
}

func TestTwoArchitecturesAndOddDeviceNames(t *testing.T) {
	c := open(t)
	for _, arch := range []string{"amd64", "arm64"} {
		e := sample(1, Binary)
		e.Inputs.Fingerprint.Traits["arch"] = arch
		e.Inputs.Fingerprint.Device, e.Label = " ../../GPU/0:1 \x00\xff", "../GPU"
		ok(t, c.Put(e))
		ok(t, c.Record(Ref{Name: e.Label}, e.Inputs))
		equal(t, "device", get(t, c, e.Inputs.Key()).Inputs.Fingerprint.Device, e.Inputs.Fingerprint.Device)
	}
	ok(t, c.Close())
	equal(t, "entries", len(filesUnder(t, c.Dir(), "entries")), 2)
	for _, path := range filesUnder(t, filepath.Dir(c.Dir())) {
		equal(t, path+" holds a name", strings.Contains(path, "GPU"), false)
	}
}

func TestModesThatDoNotWrite(t *testing.T) {
	c := openSync(t)
	build(t, c, 1)
	old := time.Now().Add(-48 * time.Hour).Truncate(time.Second)
	ok(t, touch(c.Path(sampleKey(1)), old))
	files, ledger := len(filesUnder(t, c.Dir())), string(read(t, c.disk.LedgerPath()))
	for _, mode := range []Mode{Off, ReadOnly} {
		other := open(t, Dir(c.Dir()), mode)
		build(t, other, 2)
		other.CountMiss()
		unlock, err := other.Lock(t.Context(), sampleKey(1))
		ok(t, err)
		equal(t, "files", len(filesUnder(t, c.Dir())), files)
		unlock()
		_, err = other.Get(sampleKey(1))
		equal(t, "miss", errors.Is(err, ErrMiss), mode == Off)
		ok(t, other.Close())
		info, err := other.Find(t.Context(), sampleKey(1).String())
		ok(t, err)
		equal(t, "untouched", info.LastUsed.Equal(old), true)
		equal(t, "ledger", string(read(t, c.disk.LedgerPath())), ledger)
	}
}

func TestLastUseIsWrittenHourly(t *testing.T) {
	c := openSync(t)
	build(t, c, 1)
	start := time.Now().Truncate(time.Second)
	ok(t, touch(c.Path(sampleKey(1)), start))
	for _, step := range []struct{ at, want time.Duration }{{59 * time.Minute, 0}, {61 * time.Minute, 61 * time.Minute}} {
		c.disk.Now = func() time.Time { return start.Add(step.at) }
		get(t, c, sampleKey(1))
		equal(t, "last use", get(t, c, sampleKey(1)).LastUsed.Sub(start), step.want)
	}
}

func TestAnyDamagedFileHeals(t *testing.T) {
	flip := func(at int) func(string) {
		return func(path string) {
			data := read(t, path)
			data[(at+len(data))%len(data)] ^= 2
			write(t, path, data)
		}
	}
	for name, damage := range map[string]func(path string){
		"emptied":      func(path string) { write(t, path, nil) },
		"cut":          func(path string) { write(t, path, read(t, path)[:60]) },
		"grown":        func(path string) { write(t, path, append(read(t, path), 0)) },
		"version byte": flip(magicSize),
		"late byte":    flip(-trailerSize - 1),
		"directory":    func(path string) { ok(t, errors.Join(os.Remove(path), os.Mkdir(path, 0o700))) },
	} {
		for _, repair := range []bool{false, true} {
			c := openSync(t)
			ok(t, c.Put(sample(1, Ready)))
			build(t, c, 1)
			for _, path := range filesUnder(t, c.Dir()) {
				damage(path)
			}
			_, err := c.Get(sampleKey(1))
			wantErr(t, err, ErrMiss, ErrDamaged)
			_, err = c.Resolve(sampleRef(1), sampleInputs(1).Fingerprint)
			wantErr(t, err, ErrMiss, ErrDamaged)
			problems, err := c.Verify(t.Context())
			ok(t, err)
			equal(t, name+": problems", len(problems), 4)
			if repair {
				_, err = c.Repair(t.Context())
				ok(t, err)
			} else {
				build(t, c, 1)
				equal(t, name+": state", get(t, c, sampleKey(1)).State, Binary)
			}
			problems, err = c.Verify(t.Context())
			ok(t, err)
			equal(t, name+": problems left", len(problems), 0)
			checkLedger(t, c)
		}
	}
}

func checkLedger(t failer, c *Cache) {
	t.Helper()
	var size int64
	for _, path := range filesUnder(t, c.Dir(), "entries") {
		size += int64(len(read(t, path)))
	}
	l, err := readLedger(c)
	ok(t, err)
	equal(t, "scanned", l.Scanned, true)
	equal(t, "size in the ledger", l.Size, size)
}

func TestCopiedFilesAreRefused(t *testing.T) {
	c := open(t)
	build(t, c, 1)
	write(t, c.Path(sampleKey(2)), read(t, c.Path(sampleKey(1))))
	_, err := c.Get(sampleKey(2))
	wantErr(t, err, ErrMiss, ErrDamaged)

	path := func(n int) string { return c.disk.Path(disk.Records, recordID(sampleRef(n), format.AnyDevice)) }
	write(t, path(2), read(t, path(1)))
	_, err = c.Resolve(sampleRef(2), Fingerprint{})
	wantErr(t, err, ErrMiss, ErrDamaged)
}

func TestNewerFormatsAreLeftAlone(t *testing.T) {
	c := openSync(t)
	build(t, c, 1)
	want := map[string][]byte{}
	for _, path := range filesUnder(t, c.Dir()) {
		want[path] = makeNewer(t, path)
	}
	_, err := c.Get(sampleKey(1))
	wantErr(t, err, ErrMiss, ErrNewerFormat)
	wantErr(t, c.Put(sample(1, Ready)), ErrNewerFormat)
	wantErr(t, c.Replace(sample(1, Ready)), ErrNewerFormat)
	wantErr(t, c.Record(sampleRef(1), sampleInputs(1)), ErrNewerFormat)
	_, err = c.Find(t.Context(), sampleKey(1).String())
	wantErr(t, err, ErrNewerFormat)
	build(t, c, 2)
	problems, err := c.Repair(t.Context())
	ok(t, err)
	equal(t, "problems", len(problems), 0)
	removed, err := c.Purge(t.Context(), all)
	ok(t, err)
	equal(t, "removed", removed.Entries, 1)
	for path, data := range want {
		equal(t, path+" is unchanged", bytes.Equal(read(t, path), data), true)
	}
}

func TestStoreMatchesModel(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		c, model := openSync(t), map[Key]State{}
		variant := rapid.IntRange(0, 2)
		store := func(rt *rapid.T, replace bool) {
			n, state := variant.Draw(rt, "n"), State(rapid.IntRange(0, 2).Draw(rt, "state"))
			if replace {
				ok(rt, c.Replace(sample(n, state)))
				model[sampleKey(n)] = state
			} else {
				ok(rt, c.Put(sample(n, state)))
				model[sampleKey(n)] = max(state, model[sampleKey(n)])
			}
		}
		store(rt, false)
		for range 8 {
			if step := rapid.IntRange(0, 3).Draw(rt, "step"); step > 0 {
				store(rt, step == 1)
			} else {
				k := sampleKey(variant.Draw(rt, "n"))
				_, err := c.Purge(t.Context(), func(i Info) bool { return i.Key == k })
				ok(rt, err)
				delete(model, k)
			}
			for k, state := range model {
				equal(rt, "state", get(rt, c, k).State, state)
			}
			equal(rt, "entries", len(filesUnder(rt, c.Dir(), "entries")), len(model))
			checkLedger(rt, c)
		}
	})
}

func TestRacingWritersNeverLowerTheState(t *testing.T) {
	dir := open(t).Dir()
	for n := range 20 {
		var writers sync.WaitGroup
		for _, state := range []State{Pending, Ready, Binary, Pending} {
			c := openSync(t, Dir(dir))
			c.disk.Timeouts.Brief = time.Minute
			writers.Go(func() {
				if err := c.Put(sample(n, state)); err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		equal(t, "state", get(t, open(t, Dir(dir)), sampleKey(n)).State, Ready)
	}
}

func TestBuildsSurviveVanishingFiles(t *testing.T) {
	c := open(t)
	stop := make(chan struct{})
	var purger sync.WaitGroup
	defer purger.Wait()
	defer close(stop)
	purger.Go(func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(time.Millisecond):
				_, _ = c.Purge(t.Context(), all)
				_ = os.RemoveAll(c.Dir())
			}
		}
	})
	for n := range 200 {
		unlock, err := c.Lock(t.Context(), sampleKey(n))
		ok(t, err)
		build(t, c, n)
		unlock()
		if e, err := c.Get(sampleKey(n)); err == nil {
			equal(t, "binary", part(t, e, PartBinary), string(sampleBinary(n)))
		} else {
			wantErr(t, err, ErrMiss, fs.ErrNotExist)
		}
	}
}

func BenchmarkHit(b *testing.B) {
	c := open(b)
	build(b, c, 1)
	k, ref, in := sampleKey(1), sampleRef(1), sampleInputs(1)
	for b.Loop() {
		part(b, get(b, c, k), PartBinary)
		ok(b, c.Record(ref, in))
		c.CountHit(time.Second)
	}
}
