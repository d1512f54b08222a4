package translate_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/internal/gen"
	"github.com/clkit/clkit/internal/translate"
)

func TestRefusals(t *testing.T) {
	needGoOnce(t)
	_, err := translate.File(t.Context(), "testdata/refused/refused.go", "")
	refusal, ok := errors.AsType[*translate.Error](err)
	if !ok {
		t.Fatalf("got %v", err)
	}
	places := slices.Clone(refusal.Places)
	for _, file := range []string{"testdata/refused/refused.go", "testdata/refused/helper/helper.go"} {
		for n, line := range strings.Split(read(t, file), "\n") {
			_, wants, _ := strings.Cut(line, "// want")
			for _, want := range regexp.MustCompile(`"(.*?)"`).FindAllStringSubmatch(wants, -1) {
				at := fmt.Sprintf("%s:%d:", filepath.FromSlash(file), n+1)
				if i := slices.IndexFunc(places, func(p string) bool { return strings.HasPrefix(p, at) && strings.Contains(p, want[1]) }); i >= 0 {
					places = slices.Delete(places, i, i+1)
				} else {
					t.Errorf("%s lacks %q", at, want[1])
				}
			}
		}
	}
	for _, place := range places {
		t.Errorf("unexpected: %s", place)
	}
	chain := regexp.MustCompile(`helper.go:6:2: .*\n\tin inner, which Outer calls at .*helper.go:3:32\n\tin Outer, which allocates calls at .*refused.go:48:23\n`)
	if !chain.MatchString(err.Error()) {
		t.Errorf("the calls are missing:\n%v", err)
	}
}

const kernelHead = "package p\n\nimport \"github.com/clkit/clkit/work\"\n\n"

func generateGo(t *testing.T, dir, name, text string) (*gen.File, error) {
	t.Helper()
	write(t, filepath.Join(dir, name), text)
	return gen.Generate(t.Context(), nil, gen.Request{Files: []string{filepath.Join(dir, name)}})
}

func TestMistakes(t *testing.T) {
	needGoOnce(t)
	dir := t.TempDir()
	userModule(t, dir)
	deep := "func f0(x []int) { x[0]++ }\n"
	for n := range 40 {
		deep += fmt.Sprintf("func f%d(x []int) { f%d(x); f%[2]d(x) }\n", n+1, n)
	}
	for text, want := range map[string]string{
		"func k(it work.Item) {}":                                           "has no function with the line //clkit:kernel",
		"// clkit:kernel\nfunc k(it work.Item) {}":                          "k.go:5:1: a directive has no space",
		"//clkit:kernal\nfunc k(it work.Item) {}":                           "is no directive",
		"//clkit:kernel\n\nfunc k(it work.Item) {}":                         "right above a function",
		"//clkit:unchecked\nfunc k(it work.Item) {}":                        "goes beside",
		"//clkit:kernel\nfunc k(it work.Item) {":                            "k.go:6:23: expected",
		"//clkit:kernel\nfunc k(it work.Item) { g() }\nfunc g() { y++ }":    "k.go:7:12: undefined: y",
		"//clkit:kernel\nfunc k(it work.Item, x []int) { f40(x) }\n" + deep: "more than 10000 calls",
	} {
		if _, err := generateGo(t, dir, "k.go", kernelHead+text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

// The package already calls its bindings, has a mistake elsewhere, and has taken the names that they import.
func TestAwkwardPackage(t *testing.T) {
	needGoOnce(t)
	dir := filepath.Join(t.TempDir(), "a dir", "é")
	userModule(t, dir)
	write(t, filepath.Join(dir, "use.go"), "package p\n\nvar _, bind, fstest = BuildStep, 1, 2\n\ntype context struct{ n int }\n\nvar _ = halfFunc\n")
	write(t, filepath.Join(dir, "broken.go"), "package p\n\nfunc broken() { return undefined }\n")
	text := "//go:build !plan9\n\n" + kernelHead + `// A comment.
//
//clkit:kernel
func compute(it work.Item, ctx []context, bind2, _, _ int, grid work.Local[context]) { ctx[0].n = grid[bind2].n }

//clkit:func
func half(x float32) float32 { return x / 2 }
`
	clean, err := generateGo(t, dir, "step.go", text)
	check(t, err)
	check(t, clean.Write())
	saved, err := generateGo(t, dir, "step.go", "\ufeff"+strings.TrimSpace(strings.ReplaceAll(text, "\n", "\r\n")))
	check(t, err)
	check(t, saved.Check())
	check(t, os.Remove(filepath.Join(dir, "broken.go")))
	runIn(t, dir, nil, "go", "vet", ".")

	// A line that moves changes the bindings, but not the program.
	before, err := translate.File(t.Context(), filepath.Join(dir, "step.go"), "")
	check(t, err)
	moved, err := generateGo(t, dir, "step.go", strings.Replace(text, "// A comment.", "// Two\n// lines.", 1))
	check(t, err)
	after, err := translate.File(t.Context(), filepath.Join(dir, "step.go"), "")
	check(t, err)
	if !errors.Is(moved.Check(), gen.ErrStale) || before.Text != after.Text || !strings.Contains(string(moved.Code), "\n//go:build !plan9\n") {
		t.Errorf("after a line has moved:\n%s", moved.Code)
	}
}

func TestTableThatMayChange(t *testing.T) {
	needGoOnce(t)
	dir := t.TempDir()
	userModule(t, dir)
	file, err := generateGo(t, dir, "k.go", kernelHead+"var table = []int{1}\n\nfunc use([]int) {}\nfunc host() { use(table) }\n\n"+
		"//clkit:kernel\nfunc k(it work.Item, x []int) { x[0] = table[0] }\n")
	if check(t, err); len(file.Warnings) != 1 || !strings.Contains(file.Warnings[0], "k.go:8:19: the device gets table as it is declared") {
		t.Errorf("got %q", file.Warnings)
	}
}

func TestBindingsAreCurrent(t *testing.T) {
	needGoOnce(t)
	var files []string
	for name := range strings.FieldsSeq("language panics groups floats doubles wide funcs") {
		files = append(files, "sample/"+name+".go")
	}
	for _, r := range []gen.Request{
		{Files: files, Output: "sample/sample_cl.go"},
		{Files: []string{"../../bench/internal/jobs/jobs.go"}, Type: "Checked"},
		{Files: []string{"../../bench/internal/jobs/trusting.go"}, Type: "Unchecked"},
		{Files: []string{"../../cmd/clcache/internal/selftest/gokernels.go"}, Type: "goKernels"},
		{Files: []string{"../../examples/search/unit.go"}},
	} {
		file, err := gen.Generate(t.Context(), nil, r)
		check(t, err)
		check(t, file.Check())
	}
}
