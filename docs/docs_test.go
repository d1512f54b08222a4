// Package docs holds the manual, and the tests that keep it and the README true.
package docs

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/internal/gen"
	"github.com/clkit/clkit/internal/testenv"
)

const module = "github.com/clkit/clkit"

var (
	// A console block right after a program has what its runs print.
	goBlock     = regexp.MustCompile("(?ms)^```go\n(.*?)^```$(?:\n\n```console\n(.*?)^```$)?")
	run         = regexp.MustCompile(`(?m)go run \.\n((?:[^$].*\n)*)`)
	generate    = regexp.MustCompile(`(?m)^//go:generate go tool clcache gen (\S+\.go)(?: --type (\w+))?$`)
	code        = regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	link        = regexp.MustCompile(`\]\(([^)#:]*)(#[^)]*)?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
	embeds      = regexp.MustCompile(`(?m)^//go:embed (.*)$`)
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

func needGo(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip(err)
	}
}

func goTool(t *testing.T, dir string, args ...string) string {
	t.Helper()
	needGo(t)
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

// saveBlock writes a Go block and the files that it embeds or generates.
func saveBlock(t *testing.T, folder, text string) {
	t.Helper()
	for _, directive := range embeds.FindAllStringSubmatch(text, -1) {
		for pattern := range strings.FieldsSeq(directive[1]) {
			save(t, filepath.Join(folder, strings.ReplaceAll(pattern, "*", "any")), "")
		}
	}
	directive := generate.FindStringSubmatch(text)
	if directive == nil {
		save(t, filepath.Join(folder, "block.go"), text)
		return
	}
	path := filepath.Join(folder, directive[1])
	save(t, path, text)
	if err := must(gen.Generate(t.Context(), nil, gen.Request{Files: []string{path}, Type: directive[2]})).Write(); err != nil {
		t.Fatal(err)
	}
}

func TestGoBlocks(t *testing.T) {
	needGo(t)
	dir, consoles := userModule(t), map[string]string{}
	for _, page := range pages() {
		for i, block := range goBlock.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			name := fmt.Sprint(filepath.Base(page), i)
			if saveBlock(t, filepath.Join(dir, name), block[1]); block[2] != "" {
				consoles[name] = block[2]
			}
		}
	}
	if len(consoles) == 0 {
		t.Fatal("found no program with its output")
	}
	goTool(t, dir, "vet", "./...")

	for name, console := range consoles {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if testenv.Is(t, testenv.Oclgrind) && name != "guide.md0" {
				t.Skip("it takes too long")
			}
			program := filepath.Join(dir, name, "program.exe")
			goTool(t, dir, "build", "-ldflags=-s", "-o", program, "./"+name)
			printed := func(variable string) (stdout, stderr string) {
				cmd := exec.Command(program)
				cmd.Env = append(os.Environ(), "CLKIT_CACHE_DIR="+filepath.Join(dir, name, "cache"), variable)
				var out, complaints strings.Builder
				cmd.Stdout, cmd.Stderr = &out, &complaints
				_ = cmd.Run() // its output shows a failure
				return out.String(), complaints.String()
			}
			if out, complaints := printed("CLKIT_LIBRARY=" + filepath.Join(dir, "absent")); !strings.Contains(out+complaints, "no OpenCL driver") {
				t.Errorf("with no driver: %s%s", out, complaints)
			}
			for _, want := range run.FindAllStringSubmatch(console, -1) {
				if out, complaints := printed("CLKIT_DEVICE=" + testenv.Device(t).Index()); out != want[1] {
					t.Errorf("got\n%s%swant\n%s", complaints, out, want[1])
				}
			}
		})
	}
}

func hasHeading(page, anchor string) bool {
	return slices.ContainsFunc(heading.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1), func(found []string) bool {
		return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-") == anchor
	})
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages() {
		for _, target := range link.FindAllStringSubmatch(code.ReplaceAllString(string(must(os.ReadFile(page))), ""), -1) {
			path := filepath.Join(filepath.Dir(page), cmp.Or(target[1], filepath.Base(page)))
			if _, err := os.Stat(path); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if target[2] != "" && !hasHeading(path, target[2][1:]) {
				t.Errorf("%s: %s has no heading %s", page, path, target[2])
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
