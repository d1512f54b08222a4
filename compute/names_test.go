package compute_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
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
