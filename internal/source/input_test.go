package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBadInput(t *testing.T) {
	fsys := project{"utf16": "\xff\xfex\x00", "nul": "x\n\x00", "d/a": ""}.fs()
	for _, test := range []struct {
		request Request
		want    string
	}{
		{Request{}, "exactly one"},
		{Request{File: "a", Code: "a"}, "exactly one"},
		{Request{FS: fsys, File: "utf16"}, "UTF-16"},
		{Request{FS: fsys, File: "nul"}, "NUL byte on line 2"},
		{Request{FS: fsys, File: "d"}, "is a directory"},
		{Request{FS: fsys, Code: "\n#include \"utf16\""}, `<code>:2: header "utf16": is encoded as UTF-16`},
		{Request{FS: fsys, Code: `#include "d"`}, "is a directory"},
		{Request{FS: fsys, Code: "x", Options: []string{"-I../d"}}, "path inside it"},
	} {
		if _, err := Resolve(t.Context(), test.request); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
	for _, r := range []Request{{FS: fsys, File: "none"}, {FS: fsys, File: "../d/a"}, {File: filepath.Join(t.TempDir(), "none")}} {
		if _, err := Resolve(t.Context(), r); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), r.File) {
			t.Errorf("%s: got %v, want fs.ErrNotExist", r.File, err)
		}
	}
}

func TestLimits(t *testing.T) {
	doubling, many := project{"main.cl": `#include "0"`}, project{}
	for i := range 40 {
		doubling[fmt.Sprint(i)] = strings.Repeat(fmt.Sprintf("#include \"%d\"\n", i+1), 2)
	}
	var includes strings.Builder
	for i := range maxFiles {
		many[fmt.Sprint(i)] = ""
		fmt.Fprintf(&includes, "#include \"%d\"\n", i)
	}
	many["main.cl"] = includes.String()
	for want, p := range map[string]project{
		"includes nested":  {"main.cl": `#include "main.cl"`},
		"100000 includes":  doubling,
		"4096 files":       many,
		"with its headers": {"main.cl": strings.Repeat("#include \"a\"\n", 65), "a": strings.Repeat("x", 1<<20)},
		"#if nested":       {"main.cl": strings.Repeat("#if A\n", maxNesting+1) + strings.Repeat("#endif\n", maxNesting+1)},
		"directives":       {"main.cl": strings.Repeat("#undef A\n", maxDirectives+1)},
	} {
		if _, err := Resolve(t.Context(), Request{FS: p.fs(), File: "main.cl"}); !errors.Is(err, ErrLimit) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrLimit with %q", err, want)
		}
	}
	sparse := filepath.Join(project{"big": ""}.write(t, t.TempDir()), "big")
	if err := os.Truncate(sparse, maxFileSize+1); err != nil {
		t.Fatal(err)
	}
	for _, r := range []Request{{File: sparse}, {Code: strings.Repeat("x", maxFileSize+1)}} {
		if _, err := Resolve(t.Context(), r); !errors.Is(err, ErrLimit) {
			t.Errorf("got %v, want ErrLimit", err)
		}
	}
}

func TestResolveHeedsItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Resolve(ctx, Request{Code: "#define A\n"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
