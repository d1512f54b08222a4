package compute_test

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/testenv"
)

//go:embed testdata/saxpy.cl testdata/scale.h testdata/saxpy.spv
var embeddedSaxpy embed.FS

func TestBuildComesFromCompilerThenMemoryThenDisk(t *testing.T) {
	u, src := newCacheUser(t), compute.Source{Code: answerCode("", "1")}
	c := u.open()
	if _, err := c.Lookup(src); !errors.Is(err, compute.ErrNotFound) {
		t.Errorf("Lookup before Build: %v", err)
	}
	first := must(c.Build(t.Context(), src))(t)
	u.expect(c, first, compute.Compiled, 1)
	check(t, first.Store(t.Context())) // so that no work is left in the background

	calls := cl.Calls()
	second, third := must(c.Build(t.Context(), src))(t), must(c.Lookup(src))(t)
	if made := cl.Calls() - calls; made != 0 {
		t.Errorf("the second Build made %d driver calls", made)
	}
	check(t, errors.Join(first.Close(), first.Close(), third.Close()))
	u.expect(c, second, compute.FromMemory, 1)
	if _, err := first.Kernel("answer"); !errors.Is(err, compute.ErrClosed) {
		t.Errorf("Kernel after Close: %v", err)
	}
	if _, err := second.Kernel("question"); !errors.Is(err, compute.ErrNotFound) || !strings.Contains(err.Error(), "[answer]") {
		t.Errorf("a missing kernel: %v", err)
	}
	if _, err := os.Stat(c.Cache().Path(must(c.Keys(src))(t)[0])); err != nil {
		t.Error(err)
	}
	check(t, c.Close())
	if _, err := c.Build(t.Context(), src); !errors.Is(err, compute.ErrClosed) {
		t.Errorf("Build after Close: %v", err)
	}

	u.build(src, compute.FromDisk, 1)
	if s := u.stats(); s.Entries != 1 || s.Hits != 1 || s.Misses != 1 {
		t.Errorf("stats: %+v", s)
	}
}

func TestEditedHeaderIsNoticed(t *testing.T) {
	u, dir := newCacheUser(t), filepath.Join(t.TempDir(), "my kernels õ")
	u.dir += " õ"
	saveFile(t, filepath.Join(dir, "in clude", "outer.h"), `#include "inner.h"`)
	inner := saveFile(t, filepath.Join(dir, "in clude", "inner.h"), "#define VALUE 1")
	src := compute.Source{
		File:    saveFile(t, filepath.Join(dir, "main.cl"), answerCode(`#include "outer.h"`, "VALUE")),
		Options: []string{"-I" + filepath.Join(dir, "in clude")},
	}
	c := u.open()
	u.expect(c, must(c.Build(t.Context(), src))(t), compute.Compiled, 1)

	// The same size and time, so that only the content tells.
	before := must(os.Stat(inner))(t)
	saveFile(t, inner, "#define VALUE 2")
	check(t, os.Chtimes(inner, before.ModTime(), before.ModTime()))
	u.expect(c, must(c.Build(t.Context(), src))(t), compute.Compiled, 2)
	check(t, c.Close())
	u.build(src, compute.FromDisk, 2)

	saveFile(t, filepath.Join(dir, "outer.h"), "#define VALUE 3") // shadows the other
	u.build(src, compute.Compiled, 3)
}

func TestKeyGoesByContent(t *testing.T) {
	c := testenv.Context(t)
	key := func(src compute.Source) cache.Key { return must(c.Keys(src))(t)[0] }
	text := string(must(embeddedSaxpy.ReadFile("testdata/saxpy.cl"))(t))
	dir := t.TempDir()
	saveFile(t, filepath.Join(dir, "scale.h"), "\uFEFF#define SCALE 1")
	windows := saveFile(t, filepath.Join(dir, "other name.cl"), "\uFEFF"+strings.ReplaceAll(strings.TrimSpace(text), "\n", "\r\n"))

	want := key(compute.Source{FS: embeddedSaxpy, File: "testdata/saxpy.cl", Options: []string{"-DX"}})
	for name, src := range map[string]compute.Source{
		"path":   {File: windows, Options: []string{"-D", "X=1"}, Name: "any"},
		"string": {Code: text, Options: []string{"-I", dir, "-DX=1"}},
	} {
		if key(src) != want {
			t.Errorf("the same text from a %s has another key", name)
		}
	}
	for name, src := range map[string]compute.Source{
		"version": {File: windows, Options: []string{"-DX"}, Version: "2"},
		"value":   {File: windows, Options: []string{"-DX=2"}},
		"flag":    {File: windows, Options: []string{"-DX", "-cl-mad-enable"}},
	} {
		if key(src) == want {
			t.Errorf("another %s has the same key", name)
		}
	}
}

func TestDriverNeverReadsTheWorkingDirectory(t *testing.T) {
	u, project := newCacheUser(t), t.TempDir()
	t.Chdir(t.TempDir())
	saveFile(t, "stray.h", "#define VALUE 2")
	code := answerCode("#if __has_include(\"stray.h\")\n#include \"stray.h\"\n#else\n#define VALUE 1\n#endif", "VALUE")
	u.build(compute.Source{File: saveFile(t, filepath.Join(project, "a.cl"), code)}, compute.Compiled, 1)

	_, err := u.open().Build(t.Context(), compute.Source{File: saveFile(t, filepath.Join(project, "b.cl"), `#include "stray.h"`)})
	if _, ok := errors.AsType[*compute.BuildError](err); !ok || !strings.Contains(err.Error(), "stray.h") {
		t.Errorf("a missing header: %v", err)
	}
}

func TestDefinitionsStayText(t *testing.T) {
	src := compute.Source{Code: answerCode("", "SUM + sizeof(TEXT)"), Options: []string{"-DSUM=1 + 2", `-DTEXT="a 'b' $c"`}}
	newCacheUser(t).build(src, compute.Compiled, 3+9)
}

func TestCompileErrorNamesTheUsersLine(t *testing.T) {
	u, dir := newCacheUser(t), t.TempDir()
	header := saveFile(t, filepath.Join(dir, "broken.h"), "#if 0\n#include \"absent.h\"\n#endif\nint f(void) { return first_mistake; }\n")
	file := saveFile(t, filepath.Join(dir, "main.cl"), answerCode("\n#include \"broken.h\"", "second_mistake"))
	c := u.open()
	_, err := c.Build(t.Context(), compute.Source{File: file, Name: "broken", Options: []string{"-DA", "-DB"}})
	failure, ok := errors.AsType[*compute.BuildError](err)
	status, fromDriver := errors.AsType[*compute.DriverError](err)
	if !ok || !fromDriver || *status != (compute.DriverError{Call: "clBuildProgram", Code: cl.BuildFailure}) {
		t.Fatalf("got %v", err)
	}
	if line := err.Error(); strings.Contains(line, "\n") || !strings.Contains(line, header+":4:") {
		t.Errorf("%%v: %q", line)
	}
	for _, whole := range []string{failure.Log, fmt.Sprintf("%+v", err), c.BuildLog()} {
		if !strings.Contains(whole, header+":4:") || !strings.Contains(whole, file+":3:") {
			t.Errorf("the log lacks a line:\n%s", whole)
		}
	}
	if s := u.stats(); s.Entries != 0 {
		t.Errorf("a failed build left %d entries", s.Entries)
	}
}

func TestBadSources(t *testing.T) {
	c := testenv.Context(t)
	for want, src := range map[string]compute.Source{
		"File":            {},
		"only one":        {Code: saxpySource, SPIRV: []byte{1}},
		"-cl-no-such":     {Code: saxpySource, Options: []string{"-cl-no-such"}},
		"-w -Werror":      {Code: saxpySource, Options: []string{"-w -Werror"}},
		"UTF-16":          {Code: "\xff\xfek\x00"},
		"not a little":    {SPIRV: []byte(saxpySource)},
		"-D, -U":          {FS: embeddedSaxpy, File: "testdata/saxpy.spv", Options: []string{"-DX"}},
		"SPIR-V module h": {SPIRV: must(embeddedSaxpy.ReadFile("testdata/saxpy.spv"))(t)[:24]},
	} {
		if _, err := c.Build(t.Context(), src); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if _, err := c.Build(t.Context(), compute.Source{File: "absent.cl"}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
}

func TestLogAndSignaturesSurviveAHit(t *testing.T) {
	u := newCacheUser(t)
	code := "typedef int number;\n#warning careful\nkernel void answer(global number *out) { out[0] = 4; }\n"
	first, file := u.open(), saveFile(t, filepath.Join(t.TempDir(), "here.cl"), code)
	log := must(first.Build(t.Context(), compute.Source{File: file}))(t).Log()
	check(t, first.Close())
	// NVIDIA logs only its last stage, which has warnings of its own. Mesa logs only errors.
	if !testenv.Is(t, testenv.Rusticl) && (log == "" || !strings.Contains(log, file+":2:") && !testenv.Is(t, testenv.NVIDIA)) {
		t.Errorf("log after a compile: %q", log)
	}

	c, moved := u.open(), saveFile(t, filepath.Join(t.TempDir(), "there.cl"), code)
	p := must(c.Build(t.Context(), compute.Source{File: moved}))(t)
	u.expect(c, p, compute.FromDisk, 4)
	if p.Log() != strings.ReplaceAll(log, file, moved) || !strings.Contains(c.BuildLog(), p.Log()) {
		t.Errorf("log after a hit: %q", p.Log())
	}
	k := must(p.Kernel("answer"))(t)
	if got := k.Params(); len(got) != 1 || got[0].Name != "out" {
		t.Errorf("parameters after a hit: %v", got)
	}
	if err := k.Run(t.Context(), compute.Grid(1), must(compute.NewBuffer[float32](c, 1))(t)); !errors.Is(err, compute.ErrInvalid) {
		t.Errorf("floats for a typedef of int: %v", err)
	}
}

func TestOddKernelLists(t *testing.T) {
	u := newCacheUser(t)
	for code, want := range map[string][]string{
		"int helper(void) { return 1; }":             nil,
		answerCode("kernel void idle(void) {}", "1"): {"answer", "idle"},
	} {
		u.warm(compute.Source{Code: code})
		p := must(u.open().Build(t.Context(), compute.Source{Code: code}))(t)
		if !slices.Equal(p.KernelNames(), want) || want != nil && p.Origin() != compute.FromDisk {
			t.Errorf("%v from %v, want %v", p.KernelNames(), p.Origin(), want)
		}
		if want != nil {
			check(t, must(p.Kernel("idle"))(t).Run(t.Context(), compute.Grid(1)))
			if got := must(p.Kernel("answer"))(t).Params(); got[0].Name != "out" {
				t.Errorf("the other kernel's parameters: %v", got)
			}
		}
	}
}

func TestGoroutinesShareOneCompile(t *testing.T) {
	u, src := newCacheUser(t), compute.Source{Code: answerCode("", "1")}
	c := u.open()
	origins := make([]compute.Origin, 32)
	var group sync.WaitGroup
	for i := range origins {
		group.Go(func() {
			p, err := c.Build(t.Context(), src)
			if err != nil {
				t.Error(err)
				return
			}
			origins[i] = p.Origin()
		})
	}
	group.Wait()
	check(t, c.Close())
	if slices.Sort(origins); origins[30] != compute.FromMemory || origins[31] != compute.Compiled || u.stats().Misses != 1 {
		t.Errorf("origins: %v", origins)
	}
}

func TestCancelledBuildReturnsWhileItsWorkGoesOn(t *testing.T) {
	u, src := newCacheUser(t), compute.Source{Code: answerCode("", "1")}
	c := u.open()
	// The held lock stands for a compile that lasts as long as the test likes.
	unlock := must(c.Cache().Lock(t.Context(), must(c.Keys(src))(t)[0]))(t)
	defer unlock()
	for _, c := range []*compute.Context{u.open(), c} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		if _, err := c.Build(ctx, src); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		cancel()
	}
	unlock()
	if p := must(c.Build(t.Context(), src))(t); len(p.KernelNames()) != 1 {
		t.Errorf("kernels: %v", p.KernelNames())
	}
}

func TestCloseDuringACancelledCompile(t *testing.T) {
	for _, prelude := range []string{testenv.SlowToCompile(), testenv.SlowToCompile() + "constant char stamp[] = __DATE__;"} {
		c := testenv.Context(t, compute.WithCache(cache.Off))
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		_, err := c.Build(ctx, compute.Source{Code: answerCode(prelude, "1")})
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		check(t, c.Close()) // TestMain finds whatever the compile leaks
	}
}

func TestCacheModes(t *testing.T) {
	u, src := newCacheUser(t), compute.Source{Code: answerCode("", "1")}
	for _, mode := range []cache.Mode{cache.Off, cache.ReadOnly} {
		c := u.open(mode)
		p := must(c.Build(t.Context(), src))(t)
		if err := p.Store(t.Context()); !errors.Is(err, compute.ErrUncacheable) {
			t.Errorf("Store in mode %v: %v", mode, err)
		}
		check(t, c.Close())
		if _, err := os.Stat(u.dir); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("mode %v touched the disk", mode)
		}
	}
	old := u.warm(src)
	u.build(src, compute.FromDisk, 1, cache.ReadOnly)
	u.build(src, compute.Compiled, 1, cache.Off)
	if fresh := u.warm(src, cache.Refresh); !fresh.Created.After(old.Created) {
		t.Error("refresh kept the old entry")
	}
}

func TestUnknowableInputsAreNeverCached(t *testing.T) {
	u, log := newCacheUser(t), new(transcript)
	u.warm(compute.Source{Code: answerCode("", "1"), Name: "clock"})

	src := compute.Source{Code: answerCode("", "sizeof(__TIME__)"), Name: "clock"}
	c := testenv.Context(t, compute.WithCache(cache.Dir(u.dir)), log.at(slog.LevelDebug))
	must(c.Build(t.Context(), src))(t)
	p := must(c.Build(t.Context(), src))(t)
	u.expect(c, p, compute.Compiled, 9)
	u.expect(c, must(c.Load(t.Context(), compute.Ref{Name: "clock"}))(t), compute.Compiled, 9)
	_, keyErr := c.Keys(src)
	for _, err := range []error{keyErr, p.Store(t.Context())} {
		if !errors.Is(err, compute.ErrUncacheable) || !strings.Contains(err.Error(), "__TIME__") {
			t.Errorf("got %v", err)
		}
	}
	if v := must(c.Why(t.Context(), src))(t)[0]; v.Hit() || !strings.Contains(log.String(), "__TIME__") {
		t.Errorf("verdict %v, log %s", v, log)
	}
	if _, err := u.open().Load(t.Context(), compute.Ref{Name: "clock"}); !errors.Is(err, compute.ErrNotFound) {
		t.Errorf("the name still leads to older code: %v", err)
	}
}

func TestMissIsExplained(t *testing.T) {
	u, dir, log := newCacheUser(t), t.TempDir(), new(transcript)
	header := saveFile(t, filepath.Join(dir, "common.h"), "#define BASE 1")
	file := saveFile(t, filepath.Join(dir, "tile.cl"), answerCode(`#include "common.h"`, "BASE + TILE"))
	old := u.warm(compute.Source{File: file, Options: []string{"-DTILE=16"}})
	c := testenv.Context(t, compute.WithCache(cache.Dir(u.dir), cache.ReadOnly), log.at(slog.LevelDebug))
	if v := must(c.Why(t.Context(), compute.Source{File: file, Options: []string{"-DTILE=16"}}))(t)[0]; !v.Hit() || v.Key != old.Key {
		t.Errorf("a hit: %+v", v)
	}

	saveFile(t, header, "#define BASE 2")
	src := compute.Source{File: file, Options: []string{"-DTILE=32"}}
	v := must(c.Why(t.Context(), src))(t)[0]
	must(c.Build(t.Context(), src))(t)
	for _, reason := range []string{"header common.h changed", "option -DTILE: 16 → 32"} {
		if !slices.Contains(v.Reasons, reason) || v.Nearest != old.Key || !strings.Contains(log.String(), reason) {
			t.Errorf("want %q in %+v and in the log:\n%s", reason, v, log)
		}
	}
}

func TestBadVariablesAreNamed(t *testing.T) {
	testenv.Device(t)
	for _, name := range []string{"CLKIT_LOG", "CLKIT_CACHE", "CLKIT_CACHE_MAX", "CLKIT_DEVICE"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, "nonsense")
			if _, err := compute.NewContext(); err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func runSaxpyProgram(t *testing.T, c *compute.Context, p *compute.Program) {
	t.Helper()
	x, y := must(compute.Upload(t.Context(), c, []float32{1, 2}))(t), must(compute.NewBuffer[float32](c, 2))(t)
	check(t, must(p.Kernel("saxpy"))(t).Run(t.Context(), compute.Grid(2), y, x, float32(3)))
	if got := must(y.Download(t.Context()))(t); !slices.Equal(got, []float32{3, 6}) {
		t.Errorf("got %v", got)
	}
}

func TestRawBinaries(t *testing.T) {
	c := testenv.Context(t, compute.WithCache(cache.Off))
	binaries := must(must(c.Build(t.Context(), compute.Source{Code: saxpySource}))(t).Binaries(t.Context()))(t)
	other := testenv.Context(t)
	p := must(other.LoadBinaries(t.Context(), binaries))(t)
	runSaxpyProgram(t, other, p)
	if err := p.Store(t.Context()); !errors.Is(err, compute.ErrUncacheable) {
		t.Errorf("Store: %v", err)
	}
	for _, bad := range [][][]byte{nil, {nil}, {binaries[0], binaries[0]}} {
		if _, err := other.LoadBinaries(t.Context(), bad); !errors.Is(err, compute.ErrInvalid) {
			t.Errorf("%d binaries: %v", len(bad), err)
		}
	}
}

// skipIfLibraryLacks is for Wine's library, which offers OpenCL 1.2 whatever the driver does.
func skipIfLibraryLacks(t *testing.T, err error) {
	t.Helper()
	if errors.Is(err, errors.ErrUnsupported) && strings.Contains(err.Error(), "library lacks") {
		t.Skip(err)
	}
}

func TestSPIRVIsCachedLikeSource(t *testing.T) {
	u, src := newCacheUser(t), compute.Source{FS: embeddedSaxpy, File: "testdata/saxpy.spv", Name: "spirv"}
	c := u.open()
	p, err := c.Build(t.Context(), src)
	if formats, _ := cl.Device(c.Device().Handle()).Info(cl.DeviceILVersion).Text(); formats == "" {
		if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), c.Device().Name()) || !strings.Contains(err.Error(), "SPIR-V") {
			t.Errorf("got %v", err)
		}
		return
	}
	skipIfLibraryLacks(t, err)
	check(t, err)
	runSaxpyProgram(t, c, p)
	check(t, c.Close())

	c = u.open()
	p = must(c.Build(t.Context(), compute.Source{SPIRV: must(embeddedSaxpy.ReadFile(src.File))(t)}))(t)
	if runSaxpyProgram(t, c, p); p.Origin() != compute.FromDisk {
		t.Errorf("origin %v", p.Origin())
	}
	c = u.open(cache.Refresh)
	runSaxpyProgram(t, c, must(c.Load(t.Context(), compute.Ref{Name: "spirv"}))(t))
}

func TestOnceKeepsValuesButNotFailures(t *testing.T) {
	type key int
	c, calls := testenv.Context(t), 0
	produce := func() (int, error) {
		if calls++; calls == 1 {
			return 0, fs.ErrInvalid
		}
		return calls, nil
	}
	if _, err := compute.Once(t.Context(), c, key(0), produce); !errors.Is(err, fs.ErrInvalid) {
		t.Errorf("got %v", err)
	}
	for _, step := range [][2]int{{0, 2}, {1, 3}, {0, 2}} {
		if got := must(compute.Once(t.Context(), c, key(step[0]), produce))(t); got != step[1] {
			t.Errorf("key %d: got %d, want %d", step[0], got, step[1])
		}
	}
}
