package dl

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/windows"
)

func librariesIn(t *testing.T) string {
	parent, err := os.MkdirTemp("", "clkit-dl")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(parent) }) // Wine keeps a library that failed to load mapped
	dir := filepath.Join(parent, "a drïver")
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestAPathFindsTheLibrariesBesideIt(t *testing.T) {
	dir := librariesIn(t)
	t.Chdir(filepath.Dir(dir))
	full := filepath.Join(dir, "outer.dll")
	for _, path := range []string{full, filepath.ToSlash(full), `a drïver\outer.dll`, "./a drïver/../a drïver/outer.dll"} {
		library, err := Open(path)
		if err != nil {
			t.Error(err)
			continue
		}
		if got, _, _ := syscall.SyscallN(library.Symbol("outer")); int32(got) != 42 {
			t.Errorf("%s: outer() = %d", path, int32(got))
		}
		if err := windows.FreeLibrary(windows.Handle(library)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestABareNameIgnoresTheWorkingDirectory(t *testing.T) {
	t.Chdir(librariesIn(t))
	if _, err := Open("inner.dll"); err == nil {
		t.Error("it was loaded")
	}
}

func TestAMissingDependencyIsToldFromAMissingLibrary(t *testing.T) {
	dir := librariesIn(t)
	if err := os.Remove(filepath.Join(dir, "inner.dll")); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"outer.dll": true, "inner.dll": false} {
		if _, err := Open(filepath.Join(dir, name)); err == nil || strings.Contains(err.Error(), "that it needs") != want {
			t.Errorf("%s: got the error %v", name, err)
		}
	}
}
