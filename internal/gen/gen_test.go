package gen_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/gen"
	"github.com/clkit/clkit/internal/testenv"
)

var update = flag.Bool("update", false, "write the golden file")

// shared serves all tests, as PoCL takes a second over a context's first build.
var shared struct {
	sync.Once
	*compute.Context
	err error
}

func TestMain(m *testing.M) { testenv.Main(m, func() error { return shared.Close() }) }

func sharedContext(t *testing.T) *compute.Context {
	t.Helper()
	d := testenv.Device(t)
	shared.Do(func() {
		shared.Context, shared.err = compute.NewContext(compute.WithDevices(d), compute.WithCache(cache.Off))
	})
	check(t, shared.err)
	return shared.Context
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%+v", err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	check(t, os.WriteFile(path, []byte(text), 0o666))
}

func generate(t *testing.T, r gen.Request) *gen.File {
	t.Helper()
	f, err := gen.Generate(t.Context(), sharedContext(t), r)
	check(t, err)
	return f
}

// goTool runs the go tool as if the files had been added to the module.
func goTool(t *testing.T, added map[string]string, verb string, args ...string) (string, error) {
	t.Helper()
	if _, err := exec.LookPath("go"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	dir := t.TempDir()
	replace := map[string]string{}
	for path, text := range added {
		replace[path] = filepath.Join(dir, filepath.Base(path))
		write(t, replace[path], text)
	}
	overlay, err := json.Marshal(struct{ Replace map[string]string }{replace})
	check(t, err)
	write(t, filepath.Join(dir, "overlay"), string(overlay))
	out, err := exec.CommandContext(t.Context(), "go", append([]string{verb, "-overlay", filepath.Join(dir, "overlay")}, args...)...).CombinedOutput()
	return string(out), err
}

func sampleRequest(project string) gen.Request {
	return gen.Request{
		Files:   []string{filepath.Join(project, "kernels", "shapes.cl"), filepath.Join(project, "kernels", "2 names.cl")},
		Options: []string{"-I", filepath.Join(project, "vendor"), "-DSTEP=10", "-w"},
		Output:  filepath.Join("sample", "sample_cl.go"),
		Version: "7",
	}
}

func TestGolden(t *testing.T) {
	f := generate(t, sampleRequest("testdata/project"))
	if *update {
		check(t, f.Write())
	}
	if err := f.Check(); err != nil {
		t.Errorf("%v\n%s", err, f.Code)
	}
	want := []string{
		"either_t is [16]byte in Go, as it is a union.", "packed_t has byte arrays in Go", "bool is [1]byte in Go", "unsupported has no method",
	}
	if !slices.EqualFunc(f.Warnings, want, strings.Contains) {
		t.Errorf("warnings are %q, want %q", f.Warnings, want)
	}
}

// Work that followed every path through these structs would not end.
func TestStructsNestedAlongManyPaths(t *testing.T) {
	if testenv.Is(t, testenv.NVIDIA) {
		t.Skip("its compiler itself follows every path")
	}
	t.Chdir(t.TempDir())
	code := "typedef struct { float x; } s0;\n"
	for i := range 40 {
		code += fmt.Sprintf("typedef struct { s%d a, b; } s%d;\n", i, i+1)
	}
	write(t, "deep.cl", code+"kernel void k(global s40* p) {}")
	const want = "type DeepS40 struct {\n\tA DeepS39\n\tB DeepS39\n}"
	if f := generate(t, gen.Request{Files: []string{"deep.cl"}}); !strings.Contains(string(f.Code), want) {
		t.Errorf("want %q in\n%s", want, f.Code)
	}
}

func TestGoldenFromAnotherCheckout(t *testing.T) {
	project := filepath.Join(t.TempDir(), "Jõao's copy")
	original := os.DirFS("testdata/project")
	check(t, fs.WalkDir(original, ".", func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		text, err := fs.ReadFile(original, path)
		write(t, filepath.Join(project, path), "\ufeff"+strings.ReplaceAll(strings.TrimSuffix(string(text), "\n"), "\n", "\r\n"))
		return err
	}))
	check(t, generate(t, sampleRequest(project)).Check())
}

func TestWrongArgumentsDoNotCompile(t *testing.T) {
	code := `package sample
import "github.com/clkit/clkit/compute"
func _(s *Shapes, g compute.Range, u *compute.Buffer[uint32], h *compute.Buffer[uint16], p *compute.Buffer[ShapesParticle], d float64) {
	_ = s.SumGroups(nil, g, u, h, 4)
	_ = s.SumGroups(nil, g, u, u, 4)
	_ = s.SumGroups(nil, g, u, h)
	_ = s.SumGroups(nil, g, u, h, u)
	_ = s.Move(nil, g, p, ShapesBody{}, d)
	_, _ = s.LaunchMove(nil, g, p, ShapesPacked{}, 1)
}`
	out, _ := goTool(t, map[string]string{"sample/wrong.go": code}, "build", "./sample")
	for line := 4; line <= 9; line++ {
		if refused := strings.Contains(out, fmt.Sprintf("wrong.go:%d:", line)); refused != (line > 4) {
			t.Errorf("line %d refused: %v\n%s", line, refused, out)
		}
	}
}

func TestPackageAndTakenNames(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "own.go", "package paint\nfunc NewBlur() {}\n")
	write(t, "_blur_test.cl", "kernel void k() {}")
	write(t, "blur.cl", "// No kernels yet.")
	for _, r := range []struct {
		gen.Request
		path, want string
	}{
		{gen.Request{Files: []string{"blur.cl"}}, "blur_cl.go", "func NewBlur2("},
		{gen.Request{Files: []string{"_blur_test.cl"}}, "blur_test_cl.go", "package paint"},
		{gen.Request{Files: []string{"blur.cl"}, Type: "blur", Output: "b.go"}, "b.go", "func newBlur("},
		{gen.Request{Files: []string{"blur.cl"}}, "blur_cl.go", "func NewBlur2("},
	} {
		f := generate(t, r.Request)
		check(t, f.Write())
		if f.Path != r.path || !strings.Contains(string(f.Code), r.want) {
			t.Errorf("want %s with %q, got %s:\n%s", r.path, r.want, f.Path, f.Code)
		}
	}
}

func TestCheckAndWrite(t *testing.T) {
	const code = "// Code generated by clcache gen. DO NOT EDIT.\n\npackage p\n"
	f := &gen.File{Path: filepath.Join(t.TempDir(), "p.go"), Code: []byte(code)}
	if err := f.Check(); !errors.Is(err, gen.ErrStale) {
		t.Errorf("a missing file gives %v", err)
	}
	write(t, f.Path, strings.ReplaceAll(code, "\n", "\r\n"))
	check(t, f.Check())
	write(t, f.Path, code+"var old int\n")
	if err := f.Check(); !errors.Is(err, gen.ErrStale) {
		t.Errorf("an old file gives %v", err)
	}
	check(t, f.Write())
	check(t, f.Check())

	write(t, f.Path, "package mine\n")
	err := f.Write()
	if text, _ := os.ReadFile(f.Path); err == nil || string(text) != "package mine\n" {
		t.Errorf("writing over other code gives %v and leaves %q", err, text)
	}
}
