package gen_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clkit/clkit/internal/gen"
	"github.com/clkit/clkit/internal/testenv"
)

// TestDarktable compiles bindings for darktable's programs into the command in
// testdata/darktable, which runs one of their kernels and checks its pixels.
func TestDarktable(t *testing.T) {
	corpus := testenv.Need(t, "CLKIT_TEST_CORPUS")
	if testing.Short() {
		t.Skip("links a command")
	}
	pattern := "blurs.cl negadoctor.cl dwt.cl"
	if os.Getenv("CLKIT_TEST_LONG") != "" && !testenv.Is(t, testenv.Oclgrind) { // which cannot describe them all
		pattern = "*.cl"
	}
	r := gen.Request{Options: []string{"-w", "-I", corpus}, Output: "testdata/darktable/darktable_cl.go"}
	for name := range strings.FieldsSeq(pattern) {
		files, err := filepath.Glob(filepath.Join(corpus, name))
		check(t, err)
		r.Files = append(r.Files, files...)
	}
	f := generate(t, r)
	if len(f.Warnings) > 0 {
		t.Error(f.Warnings)
	}
	t.Logf("%d programs, %d kernels", len(r.Files), strings.Count(string(f.Code), "queue.Launch("))
	t.Setenv("CLKIT_DEVICE", testenv.Device(t).Index())
	for _, verb := range []string{"vet", "run"} {
		if out, err := goTool(t, map[string]string{f.Path: string(f.Code)}, verb, "./testdata/darktable"); err != nil {
			t.Fatalf("go %s: %v\n%s", verb, err, out)
		}
	}
}
