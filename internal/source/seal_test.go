package source

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// clang is the preprocessor of every tested driver.
type clang struct{ path, dir string }

// newClang runs in a directory that holds files, where drivers look unasked.
func newClang(t *testing.T, files project) clang {
	t.Helper()
	for _, name := range []string{"clang", "clang-15"} {
		if path, err := exec.LookPath(name); err == nil {
			return clang{path, files.write(t, t.TempDir())}
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatal("clang is missing")
	}
	t.Skip("clang is missing")
	return clang{}
}

// run returns the words that Clang gives, which it does even after an error, and its log.
func (c clang) run(code string, flags ...string) (output, log string, ok bool) {
	cmd := exec.Command(c.path, append([]string{"-cc1", "-E", "-P", "-w", "-x", "cl", "-I.", "-"}, flags...)...)
	var errors strings.Builder
	cmd.Dir, cmd.Stdin, cmd.Stderr = c.dir, strings.NewReader(code), &errors
	out, err := cmd.Output()
	return words(out), errors.String(), err == nil
}

// soup draws lines from the corners of C's lexical rules.
func soup(t *rapid.T, lines int) string {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	gap := func() string {
		if pick("", "", "odd") == "" {
			return pick("", " ")
		}
		return pick("\t\v\f", "\u00a0", "\u2003", "\u180e", `\u00a0`, `\U00003000`, "\\\n", "\\ \n", "??/\n", "/**/", "/*\n*/", "/* *\\\n/", "/*\n#if */ /**/")
	}
	split := func(word string) string {
		at := rapid.IntRange(0, len(word)).Draw(t, "at")
		return word[:at] + pick("", "", "", "\\\n", "??/\n") + word[at:]
	}
	noise := func() (text string) {
		for range rapid.IntRange(0, 3).Draw(t, "pieces") {
			text += pick(" x", "/*", "*/", "/* c */", "//", `"`, "'", `"/*"`, `\`, "??/", `R"(`, `)"`, "1'0", "<", ">", "\u00a0", " kernels/*.cl")
		}
		return text
	}
	directive := func(word, operand string) string {
		return gap() + split(pick("#", "#", "#", "%:", "??=")) + gap() + split(word) + gap() + operand
	}
	var text strings.Builder
	for range lines {
		switch pick("include", "include", "message", "noise", "noise", "if", "define", "pasted") {
		case "include":
			text.WriteString(directive(pick("include", "include", "include_next", "import"), pick(`"v.h"`, "<v.h>")))
		case "message":
			text.WriteString(directive(pick("warning", "pragma mark", "pragma other"), " "+noise()))
		case "noise":
			text.WriteString(noise())
		case "if":
			text.WriteString("#if " + pick("0", "1", "P") + "\n" + directive(pick("warning", "error"), " "+noise()) + "\n#endif")
		case "define":
			text.WriteString(directive("define", " D "+noise()))
		case "pasted":
			text.WriteString(pick("XS(CAT(__TI,ME__))", "CAT(_,_DATE__)", "#if CAT(__has_,include)(\"v.h\")\nfound\n#endif", "word", "word"))
		}
		text.WriteString("\n")
	}
	return text.String()
}

const pasting = stringify + "#define CAT(a,b) a##b\n"

var clockValue = regexp.MustCompile(`\d\d:\d\d:\d\d|\w{3} \d+ 20\d\d`)

// The seal gets raw text here, as if the scanner had missed everything.
func TestSealHoldsUnderEveryReading(t *testing.T) {
	c := newClang(t, project{"v.h": "leaked"})
	if output, _, _ := c.run("#include <v.h>\n__DATE__"); !strings.Contains(output, "leaked") || !clockValue.MatchString(output) {
		t.Fatalf("without the seal Clang gives %q", output)
	}
	rapid.Check(t, func(rt *rapid.T) {
		text := pasting + soup(rt, 80)
		code, _ := (&Unit{Text: text}).ForDriver()
		dialect := rapid.SampledFrom([]string{"-cl-std=CL1.2", "-fno-trigraphs", "-cl-std=CLC++2021"}).Draw(rt, "dialect")
		if output, _, _ := c.run(code, dialect); strings.Contains(output, "leaked") || clockValue.MatchString(output) {
			rt.Fatalf("got %s\nfrom %q", output, text)
		}
	})
}

func TestResolverAgreesWithClang(t *testing.T) {
	here := newClang(t, project{"v.h": "header"})
	elsewhere := clang{here.path, t.TempDir()} // all that a cacheable unit needs is in its text
	t.Chdir(here.dir)
	strayDirective := regexp.MustCompile(`include|import`) // no compiler would accept the result
	compared := 0
	rapid.Check(t, func(rt *rapid.T) {
		text := pasting + soup(rt, 3) + "*/\n"
		want, _, valid := here.run(text)
		if !valid || strayDirective.MatchString(want) {
			return
		}
		compared++
		for u := mustResolve(rt, Request{Code: text, Options: []string{"-I."}}); ; {
			driver := elsewhere
			if u.Uncacheable != "" {
				driver, want = here, clockValue.ReplaceAllString(want, "")
			}
			code, _ := u.ForDriver()
			got, log, ok := driver.run(code)
			if ok && clockValue.ReplaceAllString(got, "") == want {
				return
			}
			if u = u.Unsealed(log); ok || u == nil {
				rt.Fatalf("got  %s\nwant %s\nfrom %q\n%s", got, want, text, log)
			}
		}
	})
	least := 40
	if testing.Short() { // rapid then runs a fifth of its checks
		least /= 5
	}
	if compared < least {
		t.Errorf("only %d texts were valid", compared)
	}
}

func TestSealChangesNoCodeOrString(t *testing.T) {
	for _, text := range []string{
		"kernel void embed(int import) { printf(\"#include <x>\"); }\n",
		"/* c */ include(x);\n#define S(embed) a ## embed \\\n  #embed\n",
		"// #include \"old.h\"\n# /* c */ define A\n",
	} {
		if got := breakDirectives(text); got != text {
			t.Errorf("got %q from %q", got, text)
		}
	}
}

func TestOnlyLikelyPastesChangeTheKey(t *testing.T) {
	for text, want := range map[string]bool{
		"CAT(__TI, ME__)": true, "CAT(_, _DATE__)": true, "CAT(__has_, include)": true, "CAT(CAT(__, has), CAT(_, include))": true,
		"CAT(__, kernel) CAT(a, _) T I M E D A": false, "CAT(x__TI, ME__)": false, "/* __TIME__ */": false,
	} {
		if got := strings.HasSuffix(project{"main.cl": pasting + text}.resolve(t).Text, pasteMarker); got != want {
			t.Errorf("%s: marked is %v", text, got)
		}
	}
}
