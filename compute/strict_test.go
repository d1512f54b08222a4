package compute_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

// bundleOf returns an option for a bundle of some sources.
func bundleOf(t *testing.T, sources ...compute.Source) compute.Option {
	t.Helper()
	u, dir := newCacheUser(t), t.TempDir()
	for _, src := range sources {
		u.warm(src)
	}
	file := must(os.Create(filepath.Join(dir, "bundle")))(t)
	must(u.open().Cache().Export(t.Context(), file, nil))(t)
	check(t, file.Close())
	return compute.WithCache(cache.Bundle(os.DirFS(dir), "bundle"))
}

func TestStrictContextSaysWhyItWouldCompile(t *testing.T) {
	variant := func(options ...string) compute.Source {
		return compute.Source{Code: answerCode("", "A * 10 + B"), Options: options}
	}
	c := testenv.Context(t, bundleOf(t, variant("-DA=1", "-DB=2")), compute.WithStrictMode())
	for _, src := range []compute.Source{variant("-DA=1", "-DB=2"), variant("-DA=7", "-DB=2", "-DA=1")} {
		if origin := must(c.Build(t.Context(), src))(t).Origin(); origin == compute.Compiled {
			t.Errorf("%v was compiled", src.Options)
		}
	}
	refused(t, failureOf(c.Build(t.Context(), variant("-DA=1", "-DB=3"))), compute.ErrWouldCompile, "-DB: 2 → 3")
	refused(t, failureOf(c.Build(t.Context(), variant("-DA=1", "-DB=2", "-DA=7"))), compute.ErrWouldCompile)
	refused(t, failureOf(c.Build(t.Context(), compute.Source{Code: saxpySource})), compute.ErrWouldCompile, "source changed")
	refused(t, failureOf(c.Build(t.Context(), compute.Source{Code: answerCode("", "sizeof __TIME__")})), compute.ErrWouldCompile, "__TIME__")
	if got := c.Counters(); got.Compiles != 0 || got.BundleHits == 0 {
		t.Errorf("got %+v", got)
	}
}

func TestStrictVariable(t *testing.T) {
	t.Setenv("CLKIT_STRICT", "1")
	refused(t, failureOf(testenv.Context(t).Build(t.Context(), compute.Source{Code: saxpySource})), compute.ErrWouldCompile)
	t.Setenv("CLKIT_STRICT", "please")
	if c, err := compute.NewContext(); err == nil {
		t.Error("a bad value was taken", c.Close())
	}
}
