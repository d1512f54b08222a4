package source

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
)

func TestMain(m *testing.M) {
	// Defaults only: the command line is parsed afterwards.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// fataler is what testing.T and rapid.T share.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// project maps paths to texts. A text of "-> target" is a symbolic link.
type project map[string]string

func (p project) fs() fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range p {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			fsys[name] = &fstest.MapFile{Data: []byte(target), Mode: os.ModeSymlink}
		}
	}
	return fsys
}

func (p project) write(t fataler, dir string) string {
	t.Helper()
	if err := os.CopyFS(dir, p.fs()); err != nil {
		t.Fatalf("%v", err)
	}
	return dir
}

func (p project) resolve(t fataler, options ...string) *Unit {
	t.Helper()
	return mustResolve(t, Request{FS: p.fs(), File: "main.cl", Options: options})
}

func mustResolve(t fataler, r Request) *Unit {
	t.Helper()
	u, err := Resolve(context.Background(), r)
	if err != nil {
		t.Fatalf("Resolve: %v", err)
	}
	return u
}

func needCPP(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("cpp"); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
}

// preprocess returns cpp's words, or its log and false.
func preprocess(dir, stdin string, args ...string) (string, bool) {
	cmd := exec.Command("cpp", append([]string{"-P", "-w", "-undef", "-nostdinc", "-trigraphs"}, args...)...)
	var log strings.Builder
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(stdin), &log
	out, err := cmd.Output()
	if err != nil {
		return log.String(), false
	}
	return words(out), true
}

var sealPragma = regexp.MustCompile(`#pragma clang diagnostic .*`)

func words(output []byte) string {
	return strings.Join(strings.Fields(sealPragma.ReplaceAllString(string(output), "")), " ")
}

// preprocessUnit acts as a driver that can see no header.
func preprocessUnit(t *testing.T, u *Unit, predefined ...string) (string, bool) {
	code, _ := u.ForDriver()
	return preprocess(t.TempDir(), code, append(predefined, "-")...)
}

// corpus lists the programs in the directory that CLKIT_TEST_CORPUS names.
func corpus(tb testing.TB, pattern string) []string {
	dir := os.Getenv("CLKIT_TEST_CORPUS")
	if dir == "" {
		tb.Skip("set CLKIT_TEST_CORPUS to the directory of darktable's kernels")
	}
	files, err := filepath.Glob(filepath.Join(dir, pattern))
	if err != nil || len(files) == 0 {
		tb.Fatalf("no %s in %s: %v", pattern, dir, err)
	}
	return files
}
