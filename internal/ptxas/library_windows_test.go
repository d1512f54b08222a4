package ptxas

import (
	"os"
	"path/filepath"
	"testing"
)

func TestLibraryIsFoundBesideALoadedOne(t *testing.T) {
	path := beside("kernel32.dll", "advapi32.dll")
	if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) {
		t.Errorf("got %s: %v", path, err)
	}
	if got := beside("not-loaded.dll", "a.dll"); got != "a.dll" {
		t.Errorf("got %s", got)
	}
}
