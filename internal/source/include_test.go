package source

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const stringify = "#define S(x) #x\n#define XS(x) S(x)\n"

func TestIncludeForms(t *testing.T) {
	needCPP(t)
	for _, test := range []struct {
		name                string
		main                string
		files               project
		options, predefined string
		want, wantLog       string
	}{
		{name: "nested", main: "#include \"d/n.h\"\n__LINE__", files: project{"d/n.h": "#include \"a.h\"\n#include \"../a.h\"", "d/a.h": "inner"}, want: "inner a 2"},
		{name: "angled skips the neighbour", main: "#include <a.h>", files: project{"i/a.h": "i"}, options: "-Inone -I./i/", want: "i"},
		{name: "angled with two slashes", main: "#include <i//a.h>", files: project{"i/a.h": "i"}, options: "-I.", want: "i"},
		{name: "directory is searched past", main: `#include "x"`, files: project{"x/y": "", "i/x": "i"}, options: "-Ii", want: "i"},
		{name: "once", main: "#include \"o.h\"\n#include \"./o.h\"", want: "o"},
		{name: "once operator", main: "#include \"p.h\"\n#include \"p.h\"", files: project{"p.h": "x _Pragma (\n\"once\") __LINE__"}, want: "x 2"},
		{name: "once in an inactive branch", main: "#include \"p.h\"\n#include \"p.h\"", files: project{"p.h": "#ifdef P\n#pragma once\n#endif\np"}, want: "p p"},
		{name: "first inclusion inactive", main: "#ifdef P\n#include \"o.h\"\n#include \"g.h\"\n#endif\nx\n#include \"o.h\"\n#include \"g.h\"", want: "x o g"},
		{name: "guard undefined", main: "#include \"g.h\"\n#undef G\n#include \"g.h\"\n#include \"g.h\"", want: "g g"},
		{name: "guard popped", main: "#pragma push_macro(\"G\")\n#include \"g.h\"\n#pragma pop_macro(\"G\")\n#include \"g.h\"", want: "g g"},
		{name: "guard predefined", main: "#include \"w.h\"\nx\n#include \"g.h\"", files: project{"w.h": "#ifndef W\n#define W\n#include \"g.h\"\n#endif"}, predefined: "-DW", want: "x g"},
		{name: "cycle", main: `#include "x.h"`, files: project{"x.h": "#pragma once\n#include \"y.h\"\nx", "y.h": "#if !defined(Y)\n#define Y\n#include \"x.h\"\n#include \"y.h\"\ny\n#endif"}, want: "y x"},
		{name: "template includes itself", main: "#ifndef T\n#define T 1\n#include __FILE__\n#undef T\n#define T 2\n#include \"main.cl\"\n#elif T < 2\none\n#else\ntwo\n#endif", want: "one two"},
		{name: "cycle that the driver ends", main: "x\n#if P + 1 == 2\n#undef P\n#include \"main.cl\"\n#endif", predefined: "-DP", want: "x x"},
		{name: "comments and strings", main: "/*\n#include \"a.h\"\n*/ // \\\n#include \"a.h\"\n\"\\\"/*\" '\"'\n#include \"a.h\"\nx /*\n*/ #include \"a.h\"", want: `"\"/*" '"' a x #""include "a.h"`},
		{name: "no comment in a message", main: "#ifdef P\n#include \"w.h\"\n#endif\n#include \"a.h\"\n/**/", files: project{"w.h": "#warning kernels/*.cl\n#error don't /*"}, want: "a"},
		{name: "no-break space", main: "#include\u00a0\"a.h\"", want: "a"},
		{name: "continued", main: "#inc\\\nlude \\ \t\n\"a\\\n.h\"\n__LINE__", want: "a 5"},
		{name: "comments in the directive", main: "/*\n*/ # /**/ include /*\n*/ \"a.h\" /*\n*/ // c\n__LINE__", want: "a 5"},
		{name: "digraph and trigraph", main: "%:include \"a.h\"\n??=include ??/\n\"a.h\"", want: "a a"},
		{name: "header ends in a backslash", main: "#include \"b.h\"\n__LINE__", files: project{"b.h": "// c \\"}, want: "2"},
		{name: "include_next", main: "#include <n.h>", files: project{"i/n.h": "i\n#include_next <n.h>", "j/n.h": "j\n#if __has_include_next(<n.h>)\nmore\n#endif"}, options: "-Ii -Ij", want: "i j"},
		{name: "link to a once header", main: "#include \"o.h\"\n#include \"d/l.h\"", files: project{"d/l.h": "-> ../o.h"}, want: "o"},
		{name: "parent of a linked directory", main: `#include "l/x.h"`, files: project{"l": "-> d/e", "d/e/x.h": `#include "../a.h"`, "d/a.h": "real"}, want: "real"},
		{name: "equal headers with other neighbours", main: "#include \"i/x.h\"\n#include \"j/x.h\"", files: project{"i/x.h": "#pragma once\n#include \"y.h\"", "j/x.h": "#pragma once\n#include \"y.h\"", "i/y.h": "i", "j/y.h": "j"}, want: "i j"},
		{name: "named by an option", main: "#include H", options: `-DH="a.h"`, want: "a"},
		{name: "named by a default", main: "#ifndef H\n#define H <a.h>\n#endif\n#include H\n__LINE__", options: "-I.", want: "a 5"},
		{name: "named by stringifying", main: stringify + "#define CAT(x, y) x ## y\n#include XS(DIR/CAT(v, 2).h)", files: project{"i/v2.h": "v"}, options: "-DDIR=i", want: "v"},
		{name: "driver keeps the option", main: "#ifdef P\n#define H \"o.h\"\n#endif\n#include H", options: `-DH="a.h"`, want: "a"},
		{name: "driver picks the definition", main: "#ifdef P\n#define H \"o.h\"\n#else\n#define H \"a.h\"\n#endif\n#define I H\n#include I", predefined: "-DP", want: "o"},
		{name: "optional macro header", main: "#ifdef H\n#include H\n#endif\nx", want: "x"},
		{name: "has_include", main: "#if defined(__has_include) && __has_include(\"a.h\") && !__has_include(<a.h>) && \\\n__has_include(H)\n__LINE__\n#endif", options: `-DH="o.h"`, want: "3"},
		{name: "forced", main: "#include \"o.h\"\n__LINE__", files: project{"i/f.h": "f"}, options: "-include o.h -include f.h -Ii", want: "o f 2"},
		{name: "lines after a skipped include", main: "#ifdef P\n#include \"g.h\"\n#else\n__LINE__\n#endif\n__LINE__", want: "4 6"},
		{name: "own line directive", main: "#line 100 \"gen.y\"\n#include \"a.h\"\n__LINE__ __FILE__", want: `a 101 "gen.y"`},
		{name: "option values", main: "A F(2) B", options: `-DA="/*\"" -DF(x)=[x] -DB -UB`, want: `"/*\"" [2] B`},
		{name: "clock out of reach", main: "// __TIME__\n\"__DATE__\" x__TIME__\n#if 0\n__TIME__\n#endif", want: `"__DATE__" x__TIME__`},
		{name: "bad headers not reached", main: "#ifdef P\n#include \"none.h\"\n#include \"c.h\"\n#include \"z.h\"\n#endif\nx", files: project{"c.h": "/*", "z.h": "\x00"}, want: "x"},

		{name: "missing", main: "\n#include \"none.h\"", wantLog: `main.cl:2:2: error: #error "'none.h' file not found`},
		{name: "parent of a missing directory", main: `#include "none/../a.h"`, wantLog: "file not found"},
		{name: "no operand", main: "#include", wantLog: "#include expects"},
		{name: "error in a header", main: `#include "d/e.h"`, files: project{"d/e.h": "\n\n#error e"}, wantLog: "d/e.h:3:2:"},
		{name: "unterminated comment", main: "#include \"c.h\"\n/**/", files: project{"c.h": "\n/*"}, wantLog: `c.h:2:2: error: #error "unterminated comment"`},
		{name: "unterminated if", main: `#include "c.h"`, files: project{"c.h": "#if 1"}, wantLog: `c.h:1:2: error: #error "unterminated #if"`},
		{name: "stray endif", main: "#if 1\n#include \"c.h\"\n#endif", files: project{"c.h": "#endif\n#if 1"}, wantLog: "#endif without #if"},
		{name: "name changed by the driver", main: stringify + "#include XS(a.h)", predefined: "-Da=o", wantLog: "names no header"},
	} {
		t.Run(test.name, func(t *testing.T) {
			p := project{"main.cl": test.main, "a.h": "a", "o.h": "#pragma once\no", "g.h": "#ifndef G\n#define G\ng\n#endif"}
			for name, text := range test.files {
				p[name] = text
			}
			options := strings.Fields(test.options)
			u := p.resolve(t, options...)
			if u.Uncacheable != "" {
				t.Fatalf("uncacheable: %s", u.Uncacheable)
			}
			t.Chdir(p.write(t, t.TempDir()))
			if disk := mustResolve(t, Request{File: "main.cl", Options: options}); disk.Text != u.Text {
				t.Errorf("from disk:\n%s\nfrom an FS:\n%s", disk.Text, u.Text)
			}
			got, ok := preprocessUnit(t, u, strings.Fields(test.predefined)...)
			if test.wantLog == "" && (!ok || got != test.want) {
				t.Errorf("got %q, want %q, from\n%s", got, test.want, u.Text)
			}
			var paths []string
			for _, f := range u.Files {
				paths = append(paths, f.Path)
			}
			if log := MapLog(got, paths); test.wantLog != "" && (ok || !strings.Contains(log, test.wantLog)) {
				t.Errorf("got %q, want an error with %q", log, test.wantLog)
			}
		})
	}
}

func TestDiamondsStaySmall(t *testing.T) {
	needCPP(t)
	const levels = 40
	for style, format := range map[string]string{
		"guard": "#ifndef G_%[1]s\n#define G_%[1]s\n%[2]s%[1]s\n#endif\n",
		"once":  "#pragma once\n%[2]s%[1]s\n",
		"both":  "#pragma once\n#ifndef G_%[1]s\n#define G_%[1]s\n%[2]s%[1]s\n#endif\n",
	} {
		t.Run(style, func(t *testing.T) {
			p := project{"main.cl": "#ifdef P\n#include \"l0\"\n#endif\nx\n#include \"r0\"\n#include \"l0\"\n"}
			for i := range levels {
				below := fmt.Sprintf("#include \"l%[1]d\"\n#include \"r%[1]d\"\n", i+1)
				if i == levels-1 {
					below = ""
				}
				for _, name := range []string{fmt.Sprint("l", i), fmt.Sprint("r", i)} {
					p[name] = fmt.Sprintf(format, name, below)
				}
			}
			u, dir := p.resolve(t), p.write(t, t.TempDir())
			if len(u.Text) > 512<<10 {
				t.Errorf("text has %d bytes", len(u.Text))
			}
			for _, predefined := range []string{"-DP", "-UP"} {
				want, _ := preprocess(dir, "", predefined, "main.cl")
				if got, ok := preprocessUnit(t, u, predefined); !ok || got != want {
					t.Errorf("%s: got %q, want %q", predefined, got, want)
				}
			}
		})
	}
}

func TestUncacheable(t *testing.T) {
	for _, test := range []struct{ main, option, want string }{
		{"\nx __TIME__", "", "main.cl:2: __TIME__"},
		{"__DA\\\nTE__", "", "main.cl:1: __DATE__"},
		{"#define T __TIMESTAMP__", "", "main.cl:1: __TIMESTAMP__"},
		{"x", "-DT=__TIME__", "a -D option uses __TIME__"},
		{"x", `-DT=__has_include("a.h")`, "a -D option uses __has_include"},
		{"\n#include H", "", "main.cl:2: only the driver can resolve #include H"},
		{"#define V(...) #__VA_ARGS__\n#include V(a.h)", "", "main.cl:2:"},
		{stringify + "#include XS(__OPENCL_VERSION__)", "", "main.cl:3:"},
		{"x\u00a0__TIME__", "", "main.cl:1: __TIME__"},
		{`asm(".incbin \"a.h\"");`, "", "inline assembly reads a file"},
		{`#import "a.h"`, "", "#import"},
		{`#embed "a.h"`, "", "#embed"},
		{"#if __has_embed(\"a.h\")\n#endif", "", "__has_embed"},
		{"#define HAS(x) __has_include(x)", "", "__has_include in a macro"},
		{`#define ONCE _Pragma("once")`, "", "in a macro"},
	} {
		u := project{"main.cl": test.main, "a.h": "a"}.resolve(t, test.option)
		if !strings.Contains(u.Uncacheable, test.want) {
			t.Errorf("%q %s: reason %q, want %q", test.main, test.option, u.Uncacheable, test.want)
		}
		if _, flags := u.ForDriver(); flags != "" {
			t.Errorf("%q: flags %q for an FS", test.main, flags)
		}
	}
}

func TestDriverResolvesWhatGoCannot(t *testing.T) {
	needCPP(t)
	t.Chdir(project{
		"src/main.cl": "#include \"o.h\"\n#include H\n__LINE__",
		"src/o.h":     "#pragma once\no", "inc/h.h": "#include \"../src/o.h\"\nh", "f.h": "f",
	}.write(t, t.TempDir()))
	u := mustResolve(t, Request{File: "src/main.cl", Options: []string{"-Iinc", "-include", "f.h"}})
	code, flags := u.ForDriver()
	got, _ := preprocess(".", code, append(strings.Fields(flags), "-DH=<h.h>", "-")...)
	if want := "f o h 3"; got != want || u.Uncacheable == "" {
		t.Errorf("got %q, want %q; reason %q", got, want, u.Uncacheable)
	}
	if _, flags := mustResolve(t, Request{Code: "__TIME__", Options: []string{"-Iinc"}}).ForDriver(); flags != "" {
		t.Errorf("flags %q with no include left", flags)
	}
}

func TestSameTextFromAnywhere(t *testing.T) {
	const main = "#include \"a.h\"\n#include <a.h>\nx\n"
	p := project{"main.cl": main, "inc õ/a.h": "#pragma once\na\n"}
	want := p.resolve(t, "-Iinc õ")
	dir := p.write(t, t.TempDir())
	windows := project{"k.cl": "\ufeff#include \"a.h\"\r\n#include <a.h>\r\nx", "a.h": "\ufeff#pragma once\ra"}
	for name, r := range map[string]Request{
		"path":      {File: filepath.Join(dir, "main.cl"), Options: []string{"-I", dir + "/inc õ/../inc õ"}},
		"code":      {Code: main, Options: []string{"-I " + dir + "/inc õ"}},
		"code, FS":  {Code: main, FS: p.fs(), Options: []string{"-I./inc õ"}},
		"line ends": {File: "./k.cl", FS: windows.fs(), Options: []string{"-I."}},
	} {
		got := mustResolve(t, r)
		if got.Text != want.Text || !slices.EqualFunc(got.Files, want.Files, func(a, b File) bool { return a.Digest == b.Digest }) {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got.Text, want.Text)
		}
	}
	if f := want.Files; len(f) != 2 || f[0].Name != "main.cl" || f[1].Name != "a.h" || f[1].Path != "inc õ/a.h" {
		t.Errorf("files: %v", f)
	}
}

func TestNewHeaderIsAChange(t *testing.T) {
	p := project{"main.cl": "#include \"a.h\"\n#if __has_include(\"b.h\")\n#endif", "j/a.h": "j"}
	for _, added := range []string{"i/a.h", "a.h", "b.h"} {
		before := p.resolve(t, "-Ii", "-Ij")
		p[added] = added
		if p.resolve(t, "-Ii", "-Ij").Text == before.Text {
			t.Errorf("adding %s changed nothing", added)
		}
	}
}

func TestCorpus(t *testing.T) {
	needCPP(t)
	for _, file := range corpus(t, "*.cl") {
		u := mustResolve(t, Request{File: file, Options: []string{"-w", "-I", filepath.Dir(file)}})
		want, wantOK := preprocess(".", "", "-I", filepath.Dir(file), file)
		if got, ok := preprocessUnit(t, u); !ok || !wantOK || got != want || u.Uncacheable != "" {
			t.Errorf("%s: tokens differ or uncacheable (%q)", file, u.Uncacheable)
		}
	}
}
