package source

import (
	"strings"
	"testing"
)

// FuzzResolve checks that a cacheable unit leaves the driver nothing to read, and
// that no file spills into another.
func FuzzResolve(f *testing.F) {
	f.Add("#include \"a\"\n#include <a>", "#pragma once\n#include \"main.cl\"", "-I.")
	f.Add(stringify+"#include XS(H)", "#ifndef G\n#define G\n#endif\\", "-DH=a")
	f.Add("#if __has_include(H) && A > 1\n%:include H\n#else\n#line 7 \"x\"\n#endif", "_Pragma(\"once\") /*", `-DH="a"`)
	f.Add("??=inc??/\nlude_next <a>\n\u00a0#include \"a\"", "#define C(a,b) a##b\n#include C(<,a>)", "-include a")
	f.Fuzz(func(t *testing.T, main, header, option string) {
		if strings.HasPrefix(main, "-> ") || strings.HasPrefix(header, "-> ") {
			t.Skip("a MapFS cannot end a loop of links")
		}
		r := Request{FS: project{"main.cl": main, "a": header}.fs(), File: "main.cl", Options: []string{option}}
		u, err := Resolve(t.Context(), r)
		if err != nil || u.Uncacheable != "" {
			return
		}
		if again := mustResolve(t, r); again.Text != u.Text {
			t.Fatalf("texts differ:\n%s\n%s", u.Text, again.Text)
		}
		code, _ := u.ForDriver()
		result := scan(code, len(code))
		if result.syntaxError != "" {
			t.Fatalf("%s in\n%s", result.syntaxError, code)
		}
		for _, m := range result.marks {
			if m.kind == markInclude || m.kind == markDriverOnly {
				t.Fatalf("%s left in\n%s", m.word, code)
			}
		}
	})
}
