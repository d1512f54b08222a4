package compute_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/testenv"
	"github.com/clkit/clkit/internal/testfs"
)

const pasteMacros = "#define CAT(a, b) a##b\n#define STRING(x) #x\n#define EXPAND(x) STRING(x)\n"

// Drivers find a header in the working directory unasked, so these run in the source's own.
func TestOddIncludesAreNeverStale(t *testing.T) {
	for name, test := range map[string]struct {
		prelude string
		second  compute.Origin // of a repeated build
		mayFail bool           // where the bare driver does
	}{
		"comment opener in a warning": {prelude: "#warning use kernels/*.cl\n#include \"v.h\"\n/* the kernel */", second: compute.FromDisk},
		"the same in a pragma":        {prelude: "#pragma mark kernels/*.cl\n#include \"v.h\"\n/* the kernel */", second: compute.FromDisk},
		"no-break space":              {prelude: "#include\u00a0\"v.h\"", second: compute.FromDisk},
		"also in a comment":           {prelude: "/*\n#include \"old.h\"\n*/\n#include \"v.h\"", second: compute.FromDisk},
		"spelled-out space":           {prelude: `#\u00a0include "v.h"`, second: compute.Compiled, mayFail: true},
		"comment opener in a name":    {prelude: "#if __has_include(<a/*b>)\n#endif\n#include \"v.h\"\n#if 1 /* */\n#endif", second: compute.Compiled, mayFail: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			u, src := newCacheUser(t), compute.Source{File: saveFile(t, "k.cl", answerCode(test.prelude, "V"))}
			saveFile(t, "v.h", "#define V 1")
			if test.mayFail {
				if _, err := u.open().Build(t.Context(), src); err != nil {
					if _, ok := errors.AsType[*compute.BuildError](err); !ok {
						t.Fatal(err)
					}
					return
				}
			}
			u.build(src, compute.Compiled, 1)
			u.build(src, test.second, 1)
			saveFile(t, "v.h", "#define V 2")
			u.build(src, compute.Compiled, 2)
		})
	}
}

func TestPastedFileTestIsNeverStale(t *testing.T) {
	testfs.NeedDriverAccess(t)
	t.Chdir(t.TempDir())
	code := answerCode(pasteMacros+"#if CAT(__has_, include)(\"v.h\")\n#define V 2\n#else\n#define V 1\n#endif", "V")
	u, src := newCacheUser(t), compute.Source{File: saveFile(t, "k.cl", code)}
	u.build(src, compute.Compiled, 1)
	saveFile(t, "v.h", "")
	u.build(src, compute.Compiled, 2)

	src.FS = os.DirFS(".")
	if _, err := u.open().Build(t.Context(), src); !strings.Contains(must(asBuildError(err))(t).Log, "works only for source on disk") {
		t.Errorf("from an FS: %+v", err)
	}
}

func asBuildError(err error) (*compute.BuildError, error) {
	if failure, ok := errors.AsType[*compute.BuildError](err); ok {
		return failure, nil
	}
	return nil, errors.Join(errors.New("want a BuildError"), err)
}

func TestPastedClockIsNeverCached(t *testing.T) {
	for expression, size := range map[string]int32{
		"sizeof(CAT(__TI, ME__))":         9,
		"sizeof(EXPAND(CAT(__DA, TE__)))": 14,
	} {
		u, src := newCacheUser(t), compute.Source{Code: answerCode(pasteMacros, expression), Options: []string{"-Werror"}}
		u.build(src, compute.Compiled, size)
		p := must(u.open().Build(t.Context(), src))(t)
		if err := p.Store(t.Context()); !errors.Is(err, compute.ErrUncacheable) || p.Origin() != compute.Compiled {
			t.Errorf("%s: from %v, and Store gave %v", expression, p.Origin(), err)
		}
	}
}

func TestMissingHeaderNamesTheFlag(t *testing.T) {
	t.Chdir(t.TempDir())
	saveFile(t, "cl/v.h", "#define V 3")
	u, src := newCacheUser(t), compute.Source{File: saveFile(t, "cl/k.cl", answerCode(`#include "cl/v.h"`, "V"))}
	if _, err := u.open().Build(t.Context(), src); err == nil || !strings.Contains(err.Error(), "add the option -I.") {
		t.Errorf("got %v", err)
	}
	src.Options = []string{"-I."}
	u.build(src, compute.Compiled, 3)
}

func TestEachProgramHasItsOwnVariables(t *testing.T) {
	src := compute.Source{Code: answerCode("global int n = 0;", "++n"), Name: "counter"}
	const maxGlobalVariableSize = 0x104D
	if size, _ := devices.Info[uint64](testenv.Device(t), maxGlobalVariableSize); size == 0 && !testenv.Is(t, testenv.NVIDIA) {
		t.Skip("the device has no variables at program scope") // NVIDIA says so too, yet builds them
	}
	if !testenv.Is(t, testenv.PoCL) {
		src.Options = []string{"-cl-std=CL2.0"}
	}
	for _, mode := range []cache.Mode{cache.On, cache.Off} {
		u := newCacheUser(t)
		c := u.open(mode)
		first, err := c.Build(t.Context(), src)
		if _, refused := errors.AsType[*compute.BuildError](err); refused && !testenv.Is(t, testenv.Intel) {
			t.Skip(err)
		}
		check(t, err)
		count := func(p *compute.Program, want int32) { t.Helper(); u.expect(c, p, p.Origin(), want) }
		count(first, 1)
		count(first, 2)
		count(must(c.Build(t.Context(), src))(t), 1)
		count(first, 3)
		check(t, first.Close())
		count(must(c.Build(t.Context(), src))(t), 1)
		count(must(c.Lookup(src))(t), 1)
		count(must(c.Load(t.Context(), compute.Ref{Name: src.Name, Options: src.Options}))(t), 1)
	}
}
