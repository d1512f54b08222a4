package signature

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// outlineOf takes every branch, and measures some types on the way.
func outlineOf(code string) (directives, outline string) {
	tokens := lex(code)
	directives, count := markBranches(tokens, false)
	taken := make([]bool, count)
	for i := range taken {
		taken[i] = true
	}
	tokens, _ = liveTokens(tokens, taken)
	o, r := &outliner{expander: newExpander(tokens)}, &sourceTypes{scope: newScope()}
	for statement, ok := o.statement(); ok; statement, ok = o.statement() {
		r.declare(statement)
	}
	m := newMeasurer(r)
	for name := range r.typedefs {
		m.parameter(name, inMemory)
	}
	return directives, o.outline()
}

// PoCL refuses them, and other drivers take them.
func TestUnicodeSpaces(t *testing.T) {
	if got := spell(lex("typedef\u00a0int\u2003é\u3000;")); got != "typedef int é ; " {
		t.Errorf("the tokens are %q", got)
	}
}

func TestOutlineHasNoBodies(t *testing.T) {
	_, outline := outlineOf(typesSource)
	for text, want := range map[string]bool{"unroll": false, "b [ i ]": false, "a [ 0 ]": false, "#define FROM_A_BODY": true, "PAIR ( int )": true} {
		if strings.Contains(outline, text) != want {
			t.Errorf("whether the outline holds %q is not %v", text, want)
		}
	}
}

// Where clkit reads a source unlike the driver, the steps meet broken C.
func TestBrokenSource(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"", "(", ")", "{", "}", "[", ";", ",", "##", "\"", "/*", "\\\n", "\n#define ", "\n#else\n", "\n#endif\n", "...", " struct ", " __VA_OPT__(", " _Pragma "}
	for range 500 {
		code := typesSource
		for range 1 + random.IntN(20) {
			at := random.IntN(len(code))
			code = code[:at] + pieces[random.IntN(len(pieces))] + code[min(at+random.IntN(6), len(code)):]
		}
		if _, outline := outlineOf("first_word;\n" + code); !strings.HasPrefix(outline, "first_word") {
			t.Fatalf("the outline lost its start:\n%s", code)
		}
	}
}

func TestProbesMakeNoInclude(t *testing.T) {
	include := regexp.MustCompile(`(?m)^\s*(#|%:|\?\?=)\s*include`)
	for _, code := range []string{
		"#define HASH #\n#define F(x) x include \"a.h\" void f(void) {}\n#define A\nF(HASH)",
		"void f(void) {\n#define A\n} # include \"a.h\"",
		"#incl\\u0075de \"a.h\"",
		"#define A \"\\\\\n\n#\"\"include <a.h>",
		"int a; /*\n*/ %: include \"a.h\"",
		"// \\ \n#include \"a.h\"\n// ??/\n#include \"a.h\"\n/*\n#include \"a.h\"\n*/",
		"#define A\n?\\\n?=include \"a.h\"",
		"_Pragma(\"pack(1)\\n#include <a.h>\") void f(void) {}",
	} {
		if directives, outline := outlineOf(code); include.MatchString(directives + "\n" + outline) {
			t.Errorf("%q became %q and %q", code, directives, outline)
		}
	}
}
