package gen

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/internal/testfs"
)

func TestCarry(t *testing.T) {
	root := t.TempDir()
	for path, text := range map[string]string{
		"app/near.h": "int near;", "app/empty/other": "", "app/include/own.h": "int own;",
		"up.h": `#include "app/near.h"`, "sdk/v1/far.h": "int far;", "sdk/v1/copy.h": "int far;",
		"sdk/v1/climb.h": `#include "../top.h"`, "sdk/top.h": "int top;",
	} {
		path = filepath.Join(root, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(filepath.Join(root, "app"))
	sdk := filepath.Join(root, "sdk", "v1")
	testfs.Symlink(t, sdk, "link")
	for _, c := range []struct {
		name, code string
		options    []string
		want       string // the options and the paths, or part of the error
	}{
		{"beside", `#include "near.h"`, []string{"-I", "missing", "-I", sdk}, ": k.cl near.h"},
		{"above", `#include "../up.h"`, nil, ": app/k.cl app/near.h up.h"},
		{"absolute -I", "#include <far.h>\n#include <copy.h>", []string{"-I", sdk}, "-Iinclude: include/copy.h include/far.h k.cl"},
		{"taken mount", "#include <far.h>\n#include \"include/own.h\"", []string{"-I../sdk/v1"}, "-Iinclude2: include/own.h include2/far.h k.cl"},
		{"linked -I", "#include <climb.h>", []string{"-Ilink"}, "-Iinclude/v1: include/top.h include/v1/climb.h k.cl"},
		{"through a directory", `#include "empty/../near.h"`, nil, ": empty/.keep k.cl near.h"},
		{"tested for", "#if __has_include(\"near.h\")\n#endif", nil, ": k.cl near.h"},
		{"forced", "", []string{"-include", "near.h", "-include", filepath.Join(sdk, "far.h")}, "-include near.h -include include/far.h: include/far.h k.cl near.h"},
		{"forced through -I", "", []string{"-I", sdk, "-include", "far.h"}, "-Iinclude -include far.h: include/far.h k.cl"},
		{"absolute include", `#include "` + filepath.Join(sdk, "far.h") + `"`, nil, "absolute path"},
		{"out of a link", `#include "link/climb.h"`, nil, "linked directory"},
		{"left to the driver", "#include UNKNOWN", nil, "k.cl:1: only the driver"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if err := os.WriteFile("k.cl", []byte(c.code), 0o666); err != nil {
				t.Fatal(err)
			}
			copied, err := embedSource(t.Context(), "k.cl", c.options)
			if err != nil {
				if !strings.Contains(err.Error(), c.want) {
					t.Errorf("got %v, want %s", err, c.want)
				}
				return
			}
			if got := strings.Join(copied.Options, " ") + ": " + strings.Join(slices.Sorted(maps.Keys(copied.Texts)), " "); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
