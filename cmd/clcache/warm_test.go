package main

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
	"github.com/clkit/clkit/internal/translate/sample"
)

//go:embed testdata/scale.cl testdata/factor.h
var embedded embed.FS

// A workspace runs clcache on the device under test, with a cache of its own.
type workspace struct {
	*testing.T
	cacheDir string
}

func newWorkspace(t *testing.T) workspace {
	t.Parallel()
	testenv.Device(t)
	return workspace{t, testenv.CacheDir(t)}
}

func (w workspace) command(args ...string) (cmd *exec.Cmd, stdout, stderr *bytes.Buffer) {
	cmd = exec.CommandContext(w.Context(), "clcache", append(args, "--json")...) // TestMain put it in PATH
	cmd.Env = append(os.Environ(), "CLKIT_CACHE_DIR="+w.cacheDir, "CLKIT_DEVICE="+testenv.Device(w).Index(), "GORACE=atexit_sleep_ms=0")
	stdout, stderr = new(bytes.Buffer), new(bytes.Buffer)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	return cmd, stdout, stderr
}

func (w workspace) context() *compute.Context {
	return testenv.Context(w, compute.WithCache(cache.Dir(w.cacheDir)))
}

func (w workspace) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func resultOf[T any](w workspace, args ...string) T {
	w.Helper()
	cmd, stdout, stderr := w.command(args...)
	if err := cmd.Run(); err != nil {
		w.Fatalf("clcache %q: %v\n%s%s", args, err, stdout, stderr)
	}
	return decoded[T](w, stdout)
}

func decoded[T any](w workspace, stdout *bytes.Buffer) (result T) {
	w.Helper()
	w.check(json.Unmarshal(stdout.Bytes(), &result))
	return result
}

func TestProgramsFindTheWarmedEntry(t *testing.T) {
	w := newWorkspace(t)
	warmed := resultOf[[]warmResult](w, "warm", "testdata/scale.cl", "-D", "OFFSET=1", "--name", "app/scale", "--kernel-version", "2")
	code, err := embedded.ReadFile("testdata/scale.cl")
	w.check(err)
	for how, src := range map[string]compute.Source{
		"path":     {File: filepath.Join("testdata", "scale.cl")},
		"embed.FS": {FS: embedded, File: "testdata/scale.cl"},
		"string":   {Code: string(code), Options: []string{"-Itestdata"}},
		"name":     {},
	} {
		c, ctx := w.context(), t.Context()
		src.Version, src.Options = "2", append(src.Options, "-DOFFSET=1")
		var program *compute.Program
		if how == "name" {
			program, err = c.Load(ctx, compute.Ref{Name: "app/scale", Version: src.Version, Options: src.Options})
		} else {
			program, err = c.Build(ctx, src)
		}
		w.check(err)
		if b := program.Builds()[0]; b.Origin != compute.FromDisk || b.Key.String() != warmed[0].ID {
			t.Errorf("by %s: entry %v from %v, want %s from disk", how, b.Key, b.Origin, warmed[0].ID)
		}
		kernel, err := program.Kernel("scale")
		w.check(err)
		x, err := compute.Upload(ctx, c, []int32{1, 2})
		w.check(err)
		w.check(kernel.Run(ctx, compute.Grid(2), x))
		if got, err := x.Download(ctx); !slices.Equal(got, []int32{4, 7}) {
			t.Errorf("by %s: got %v, %v; want [4 7]", how, got, err)
		}
	}
}

func TestDarktable(t *testing.T) {
	corpus := testenv.Need(t, "CLKIT_TEST_CORPUS")
	if testing.Short() {
		t.Skip("compiles real programs")
	}
	w := newWorkspace(t)
	paths, want := []string{corpus}, 36
	if os.Getenv("CLKIT_TEST_LONG") == "" {
		paths, want = []string{filepath.Join(corpus, "negadoctor.cl"), filepath.Join(corpus, "blurs.cl"), filepath.Join(corpus, "rgblevels.cl")}, 3
	}
	warmed := resultOf[[]warmResult](w, append([]string{"warm", "--options", "-w", "-I", corpus}, paths...)...)
	listed := resultOf[[]summary](w, "list")
	if len(warmed) != want || len(listed) != want {
		t.Fatalf("warmed %d and listed %d, want %d", len(warmed), len(listed), want)
	}
	c := w.context()
	for _, r := range warmed {
		program, err := c.Build(t.Context(), compute.Source{File: r.File, Options: []string{"-w"}})
		w.check(err)
		if r.Origin != "compiled" || program.Origin() != compute.FromDisk || program.Builds()[0].Key.String() != r.ID {
			t.Errorf("%s: warm says %q, and then it comes from %v", r.Name, r.Origin, program.Origin())
		}
		_, err = program.Kernel(program.KernelNames()[0])
		w.check(err)
	}
	w.check(c.Close())
	if purged := resultOf[cache.Removed](w, "purge", "--all"); purged.Entries != want {
		t.Errorf("purged %d, want %d", purged.Entries, want)
	}
	if left := resultOf[[]summary](w, "list"); len(left) != 0 {
		t.Errorf("after the purge: %v", left)
	}
}

func TestAGoFileHasTheKeyOfItsBindings(t *testing.T) {
	w := newWorkspace(t)
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip(err)
	}
	keys, err := w.context().Keys(sample.PanicsSource())
	w.check(err)
	if got := resultOf[[]warmResult](w, "warm", "../../internal/translate/sample/panics.go"); len(got) != 1 || fmt.Sprint(got[0].ID) != keys[0].String() {
		t.Errorf("got %+v, want the id %v", got, keys[0])
	}
}
