// Package docs holds the manual, and the tests that keep it and the README true.
package docs

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/clkit/clkit/internal/testenv"
)

const module = "github.com/clkit/clkit"

var (
	goBlock = regexp.MustCompile("(?ms)^```go\n(.*?)^```$")
	code    = regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	link    = regexp.MustCompile(`\]\(([^)#:]*)(#[^)]*)?\)`)
	embeds  = regexp.MustCompile(`(?m)^//go:embed (.*)$`)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func pages() []string {
	return append(must(filepath.Glob("*.md")), must(filepath.Glob("../*.md"))...)
}

func save(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func goTool(t *testing.T, dir string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip(err)
	}
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// userModule makes a module outside the checkout that depends on it.
func userModule(t *testing.T) string {
	t.Helper()
	dir, ours := t.TempDir(), string(must(os.ReadFile("../go.mod")))
	save(t, filepath.Join(dir, "go.sum"), string(must(os.ReadFile("../go.sum"))))
	save(t, filepath.Join(dir, "go.mod"), strings.Replace(ours, module, "example.com/user", 1)+
		fmt.Sprintf("\nrequire %s v0.0.0\nreplace %[1]s => %q\n", module, must(filepath.Abs(".."))))
	return dir
}

func TestGoBlocksCompile(t *testing.T) {
	dir, blocks := userModule(t), 0
	for _, page := range pages() {
		for i, block := range goBlock.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			folder := filepath.Join(dir, fmt.Sprint(filepath.Base(page), i))
			save(t, filepath.Join(folder, "block.go"), block[1])
			for _, directive := range embeds.FindAllStringSubmatch(block[1], -1) {
				for pattern := range strings.FieldsSeq(directive[1]) {
					save(t, filepath.Join(folder, strings.ReplaceAll(pattern, "*", "any")), "")
				}
			}
			blocks++
		}
	}
	if blocks == 0 {
		t.Fatal("found no Go block")
	}
	goTool(t, dir, "vet", "./...")
}

func TestREADMEProgram(t *testing.T) {
	dir := userModule(t)
	save(t, filepath.Join(dir, "main.go"), goBlock.FindStringSubmatch(string(must(os.ReadFile("../README.md"))))[1])
	goTool(t, dir, "build", "-o", "saxpy.exe")
	run := func(env ...string) string {
		cmd := exec.Command(filepath.Join(dir, "saxpy.exe"))
		cmd.Env = append(append(os.Environ(), "CLKIT_CACHE_DIR="+filepath.Join(dir, "cache")), env...)
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	if out := run("CLKIT_LIBRARY=" + filepath.Join(dir, "absent")); !strings.Contains(out, "no OpenCL driver") {
		t.Errorf("with no driver: %s", out)
	}
	device := "CLKIT_DEVICE=" + testenv.Device(t).Index()
	for _, want := range []string{"[2 4 6] compiled\n", "[2 4 6] disk\n"} {
		if out := run(device); out != want {
			t.Errorf("got %q, want %q", out, want)
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages() {
		for _, target := range link.FindAllStringSubmatch(code.ReplaceAllString(string(must(os.ReadFile(page))), ""), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), target[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

func TestLibraryLinksNoTools(t *testing.T) {
	unwanted := regexp.MustCompile(`(?m)^.*(cobra|pflag|progressbar|toml|gonum|minio|net/http|runtime/cgo|go/parser|go/types|x/tools).*$`)
	t.Setenv("CGO_ENABLED", "0")
	if found := unwanted.FindAllString(goTool(t, "..", "list", "-deps", "./compute", "./kernels", "./array", "./work/..."), -1); found != nil {
		t.Errorf("the library imports %v", found)
	}
}
