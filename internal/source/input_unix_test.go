//go:build linux || darwin

package source

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestSpecialFilesAreRefused(t *testing.T) {
	dir := t.TempDir()
	if err := syscall.Mkfifo(filepath.Join(dir, "fifo"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, r := range []Request{
		{File: filepath.Join(dir, "fifo")},
		{File: "fifo", FS: os.DirFS(dir)},
		{File: "/dev/zero"},
		{Code: "#include <fifo>", Options: []string{"-I", dir}},
		{Code: "#include </dev/zero>"},
	} {
		if _, err := Resolve(t.Context(), r); err == nil || !strings.Contains(err.Error(), "not a regular file") {
			t.Errorf("%+v: got %v", r, err)
		}
	}
}
