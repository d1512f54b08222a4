package tempfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	files, err := os.ReadDir(dir)
	check(t, err)
	var got []string
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(dir, file.Name()))
		check(t, err)
		got = append(got, string(content))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the files hold %q, want %q", got, want)
	}
}

func alwaysNamed(string) (*os.File, error) { return nil, errors.ErrUnsupported }

func TestReplaceIsAllOrNothing(t *testing.T) {
	for _, unnamed := range []func(string) (*os.File, error){createUnnamed, alwaysNamed} {
		dir := t.TempDir()
		path := filepath.Join(dir, strings.Repeat("n", 250))
		check(t, replace(path, text("old"), unnamed))
		err := replace(path, func(w io.Writer) error { return errors.Join(text("half")(w), io.ErrShortWrite) }, unnamed)
		if !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("got %v", err)
		}
		wantFiles(t, dir, "old")
		check(t, errors.Join(replace(path, text("new"), unnamed), Probe(dir)))
		wantFiles(t, dir, "new")
	}
}

func TestOnlyAbandonedFilesAreSwept(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, newName()), []byte("abandoned"), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, ".notes.clkit-tmp"), []byte("foreign"), 0o600))
	check(t, replace(filepath.Join(dir, "slow"), func(w io.Writer) error {
		return errors.Join(text("slow")(w), Replace(filepath.Join(dir, "quick"), text("quick")))
	}, alwaysNamed))
	wantFiles(t, dir, "foreign", "quick", "slow")
}

func TestAWriteInProgressHasNoName(t *testing.T) {
	dir := t.TempDir()
	f, err := createUnnamed(dir)
	if err != nil {
		t.Skip("no unnamed files here:", err)
	}
	check(t, f.Close())
	check(t, Replace(filepath.Join(dir, "f"), func(w io.Writer) error {
		defer wantFiles(t, dir)
		return text("whole")(w)
	}))
	wantFiles(t, dir, "whole")
}
