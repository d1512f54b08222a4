package compute_test

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func TestLoadFollowsTheLatestBuild(t *testing.T) {
	u := newCacheUser(t)
	named := func(expression string) compute.Source {
		return compute.Source{Code: answerCode("", expression), Name: "app/answer", Version: "12", Options: []string{"-DN", "-Iinclude"}}
	}
	ref := compute.Ref{Name: "app/answer", Version: "12", Options: []string{"-D", "N=1"}}
	u.warm(named("1"))
	u.load(ref, compute.FromDisk, 1)

	running := u.open()
	must(running.Load(t.Context(), ref))(t)
	u.expect(running, must(running.Load(t.Context(), ref))(t), compute.FromMemory, 1)
	u.warm(named("2"))
	u.expect(running, must(running.Load(t.Context(), ref))(t), compute.FromDisk, 2)

	u.build(named("1"), compute.FromDisk, 1) // a hit moves the name too
	u.load(ref, compute.FromDisk, 1)

	for _, other := range []compute.Ref{{}, {Name: ref.Name, Options: ref.Options}, {Name: ref.Name, Version: ref.Version}} {
		if _, err := running.Load(t.Context(), other); !errors.Is(err, compute.ErrNotFound) {
			t.Errorf("%+v: %v", other, err)
		}
	}
	must(running.Cache().Purge(t.Context(), func(cache.Info) bool { return true }))(t)
	if _, err := running.Load(t.Context(), ref); !errors.Is(err, compute.ErrNotFound) {
		t.Errorf("after a purge: %v", err)
	}
}

func TestStoreDoesNotMoveANameBack(t *testing.T) {
	u := newCacheUser(t)
	old := must(u.open().Build(t.Context(), compute.Source{Code: answerCode("", "1"), Name: "n"}))(t)
	u.warm(compute.Source{Code: answerCode("", "2"), Name: "n"})
	check(t, old.Store(t.Context()))
	u.load(compute.Ref{Name: "n"}, compute.FromDisk, 2)

	c := u.open()
	newer := must(c.Build(t.Context(), versionOfN("2")))(t)
	must(c.Cache().Purge(t.Context(), func(cache.Info) bool { return true }))(t)
	check(t, old.Store(t.Context()))
	u.failsToLoadN(c)
	check(t, newer.Store(t.Context()))
	u.load(compute.Ref{Name: "n"}, compute.FromDisk, 2)
}

func TestLayerServesUntilTheNameMovesOn(t *testing.T) {
	baked, u, src := newCacheUser(t), newCacheUser(t), compute.Source{Code: answerCode("", "1"), Name: "n"}
	baked.warm(src)
	c := u.open(cache.Layer(baked.dir))
	if v := must(c.Why(t.Context(), src))(t)[0]; !v.Hit() {
		t.Errorf("why: %v", v)
	}
	u.expect(c, must(c.Load(t.Context(), compute.Ref{Name: "n"}))(t), compute.FromDisk, 1)
	must(c.Build(t.Context(), compute.Source{Code: answerCode("", "sizeof(__DATE__)"), Name: "n"}))(t)
	if _, err := u.open(cache.Layer(baked.dir)).Load(t.Context(), compute.Ref{Name: "n"}); !errors.Is(err, compute.ErrNotFound) {
		t.Errorf("after a build that cannot be cached: %v", err)
	}
}

func TestFileNamesAreNotForLoad(t *testing.T) {
	u := newCacheUser(t)
	e := u.warm(compute.Source{File: saveFile(t, filepath.Join(t.TempDir(), "kernels.cl"), answerCode("", "1"))})
	if _, err := u.open().Load(t.Context(), compute.Ref{Name: "kernels"}); !errors.Is(err, compute.ErrNotFound) || e.Label != "kernels" {
		t.Errorf("label %q, Load: %v", e.Label, err)
	}
}

func TestLoadPrefersWhatAReadOnlyContextBuilt(t *testing.T) {
	u := newCacheUser(t)
	u.warm(compute.Source{Code: answerCode("", "1"), Name: "n"})
	c := u.open(cache.ReadOnly)
	must(c.Build(t.Context(), compute.Source{Code: answerCode("", "2"), Name: "n"}))(t)
	u.expect(c, must(c.Load(t.Context(), compute.Ref{Name: "n"}))(t), compute.FromMemory, 2)
}

func versionOfN(expression string) compute.Source {
	return compute.Source{Code: answerCode("", expression), Name: "n"}
}

func (u cacheUser) failsToLoadN(c *compute.Context) {
	u.Helper()
	if _, err := c.Load(u.Context(), compute.Ref{Name: "n"}); !errors.Is(err, compute.ErrNotFound) {
		u.Errorf("Load: got %v, want ErrNotFound", err)
	}
}

func TestEvictionDoesNotUncoverALayersName(t *testing.T) {
	baked, u := newCacheUser(t), newCacheUser(t)
	baked.warm(versionOfN("1"))
	newer := u.warm(versionOfN("2"))
	u.warm(compute.Source{Code: answerCode("", "3")}, cache.MaxSize(newer.Size*3/2))
	if entries := u.stats().Entries; entries != 1 {
		t.Fatalf("%d entries, want one to be evicted", entries)
	}
	u.failsToLoadN(u.open(cache.Layer(baked.dir)))
	u.build(versionOfN("1"), compute.FromDisk, 1, cache.Layer(baked.dir))
	u.load(compute.Ref{Name: "n"}, compute.FromDisk, 1, cache.Layer(baked.dir))
}

func TestABuildThatCannotRecordItsName(t *testing.T) {
	baked, u, log := newCacheUser(t), newCacheUser(t), new(transcript)
	baked.warm(versionOfN("1"))
	saveFile(t, filepath.Join(u.dir, "tmp"), "") // in the way of every write
	c := u.open(cache.Layer(baked.dir))
	must(c.Build(t.Context(), versionOfN("2")))(t)
	u.expect(c, must(c.Load(t.Context(), compute.Ref{Name: "n"}))(t), compute.FromMemory, 2)
	u.failsToLoadN(u.open(cache.Layer(baked.dir)))

	check(t, os.RemoveAll(u.dir))
	c = testenv.Context(t, compute.WithCache(cache.Dir(u.dir), cache.Layer(baked.dir), cache.ReadOnly), log.at(slog.LevelWarn))
	must(c.Build(t.Context(), versionOfN("1")))(t)
	must(c.Build(t.Context(), versionOfN("2")))(t)
	if text := log.String(); strings.Count(text, "WARN") != 1 || !strings.Contains(text, "Load will give other code") {
		t.Errorf("want one warning, got:\n%s", text)
	}
}

func TestALaterBuildOutranksAContextsMemory(t *testing.T) {
	u, ref := newCacheUser(t), compute.Ref{Name: "n"}
	u.warm(versionOfN("1"))
	readOnly, uncached := u.open(cache.ReadOnly), u.open()
	must(uncached.Build(t.Context(), versionOfN("sizeof(__DATE__)")))(t)
	u.expect(uncached, must(uncached.Load(t.Context(), ref))(t), compute.Compiled, 12)
	must(readOnly.Build(t.Context(), versionOfN("2")))(t)
	must(uncached.Cache().Purge(t.Context(), func(cache.Info) bool { return true }))(t)
	u.expect(readOnly, must(readOnly.Load(t.Context(), ref))(t), compute.FromMemory, 2)

	u.warm(versionOfN("3"))
	for _, c := range []*compute.Context{readOnly, uncached} {
		u.expect(c, must(c.Load(t.Context(), ref))(t), compute.FromDisk, 3)
	}
}

func TestLoadDoesNotPinWhatItCompiled(t *testing.T) {
	elsewhere := newCacheUser(t)
	older, newer := elsewhere.warm(versionOfN("1")), elsewhere.warm(versionOfN("2"))
	newer.Inputs.Fingerprint.Driver = "0.1"
	for _, mode := range []cache.Mode{cache.On, cache.ReadOnly} {
		u, ref := newCacheUser(t), compute.Ref{Name: "n"}
		u.ageEntry(older, "n")
		c := u.open(mode)
		u.expect(c, must(c.Load(t.Context(), ref))(t), compute.Compiled, 1)

		store := must(cache.Open(cache.Dir(u.dir)))(t)
		check(t, errors.Join(store.Put(newer), store.Record(cache.Ref{Name: "n"}, newer.Inputs), store.Close()))
		u.expect(c, must(c.Load(t.Context(), ref))(t), compute.Compiled, 2)
	}
}

// ageEntry leaves only a copy of e as an earlier driver would have made it.
func (u cacheUser) ageEntry(e *cache.Entry, name string) cache.Key {
	u.Helper()
	store := must(cache.Open(cache.Dir(u.dir)))(u)
	must(store.Purge(u.Context(), func(cache.Info) bool { return true }))(u)
	e = e.Clone()
	e.Inputs.Fingerprint.Driver = "0.1"
	e.SetPart(cache.PartBinary, []byte("code for another driver"))
	check(u, errors.Join(store.Put(e), store.Record(cache.Ref{Name: name}, e.Inputs), store.Close()))
	return e.Inputs.Key()
}

func TestRecordedSourceOutlivesTheDriver(t *testing.T) {
	u, src, ref := newCacheUser(t), compute.Source{Code: answerCode("", "1"), Name: "n"}, compute.Ref{Name: "n"}
	e := u.warm(src)
	u.ageEntry(e, "n")
	if v := must(u.open().Why(t.Context(), src))(t)[0]; !strings.Contains(v.String(), "driver 0.1 → ") {
		t.Errorf("why: %v", v)
	}
	u.load(ref, compute.Compiled, 1)
	u.load(ref, compute.FromDisk, 1)

	old := u.ageEntry(e, "n")
	c := u.open()
	check(t, must(c.Rebuild(t.Context(), old))(t).Store(t.Context()))
	if key := must(c.Cache().Resolve(cache.Ref{Name: "n"}, e.Inputs.Fingerprint))(t); key != e.Key {
		t.Error("Rebuild did not carry the name over")
	}
	u.warm(compute.Source{Code: answerCode("", "2"), Name: "n"})
	must(c.Rebuild(t.Context(), old))(t)
	u.load(ref, compute.FromDisk, 2)
	if _, err := c.Rebuild(t.Context(), cache.Key{1}); !errors.Is(err, compute.ErrNotFound) {
		t.Errorf("an unknown key: %v", err)
	}
}

func TestEntryWithoutSource(t *testing.T) {
	u, ref := newCacheUser(t), compute.Ref{Name: "n"}
	e := u.warm(compute.Source{Code: answerCode("", "1"), Name: "n"}, cache.OmitSource())
	if e.Has(cache.PartSource) {
		t.Error("the source was stored")
	}
	u.load(ref, compute.FromDisk, 1)
	u.ageEntry(e, "n")
	if _, err := u.open().Load(t.Context(), ref); !errors.Is(err, compute.ErrNotFound) || !strings.Contains(err.Error(), "source") {
		t.Errorf("got %v", err)
	}
}
