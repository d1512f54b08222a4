package source

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// generator draws include graphs. Only guarded headers are included backwards, so
// that every graph is finite.
type generator struct {
	t      *rapid.T
	styles []string // of each header's guard
	words  int
}

func (g *generator) pick(choices ...string) string {
	return rapid.SampledFrom(choices).Draw(g.t, "choice")
}

func (g *generator) directive(word, operand string) string {
	return g.pick("#", "#", "#", " # ", "%:", "??=", "/*\n*/#/**/", "#\\ \n") + word + " " + operand + g.pick("\n", "\n", " // c\n", " /*\n*/\r\n")
}

func (g *generator) headerName(from int) string {
	i := rapid.IntRange(0, len(g.styles)-1).Draw(g.t, "header")
	if i <= from && g.styles[i] == "none" {
		return `"leaf.h"`
	}
	return fmt.Sprintf(g.pick(`"h%d.h"`, "<h%d.h>", `"../inc/h%d.h"`), i)
}

func (g *generator) condition() string {
	return g.pick("0", "1", "P", "!Q", "defined A", "!defined(B)", "A == 1", "A > B || defined(P)", "defined(A) && B <= 1",
		"A + P", "defined(G0)", "!defined G1", `__has_include("leaf.h")`, "__has_include(<none.h>)")
}

func (g *generator) block(from, depth int) string {
	var text strings.Builder
	for range rapid.IntRange(1, 5).Draw(g.t, "lines") {
		switch kind := g.pick("include", "if", "include", "word", "define", "undef", "name", "named", "noise"); {
		case kind == "include":
			text.WriteString(g.directive("include", g.headerName(from)))
		case kind == "if" && depth < 2:
			text.WriteString(g.directive("if", g.condition()) + g.block(from, depth+1))
			if g.pick("", "elif") != "" {
				text.WriteString(g.directive("elif", g.condition()) + g.block(from, depth+1))
			}
			if g.pick("", "else") != "" {
				text.WriteString(g.directive("else", "") + g.block(from, depth+1))
			}
			text.WriteString(g.directive("endif", ""))
		case kind == "define":
			text.WriteString(g.directive("define", g.pick("A 1", "A 2", "B 0", "B 1", "B A")))
		case kind == "undef" && from < 0:
			text.WriteString(g.directive("undef", g.pick("A", "G0", "G1", "G2")))
		case kind == "name":
			text.WriteString(g.directive("define", g.pick(`H "leaf.h"`, "H <other.h>")))
		case kind == "named":
			text.WriteString(g.directive("include", "H"))
		case kind == "noise":
			text.WriteString(g.pick("/*\n#include <none.h>\n*/\n", "// \\\n#endif\n", "\"/*\"\n", "'\"' /*\n#if\n*/\n"))
		}
		g.words++
		fmt.Fprintf(&text, "w%d __LINE__ A\n", g.words)
	}
	return text.String()
}

func (g *generator) project() project {
	g.styles = rapid.SliceOfN(rapid.SampledFrom([]string{"guard", "once", "none", "both"}), 1, 5).Draw(g.t, "styles")
	p := project{"inc/leaf.h": "leaf", "inc/other.h": "other", "inc/large.h": "//" + strings.Repeat(".", maxRepeated)}
	p["src/main.cl"] = g.pick("", "#include <large.h>\n#include <large.h>\n") + g.block(-1, 0) + g.block(-1, 0)
	for i, style := range g.styles {
		text := g.block(i, 0)
		if style == "guard" || style == "both" {
			text = fmt.Sprintf("#ifndef G%[1]d\n#define G%[1]d\n%s#endif\n", i, text)
		}
		if style == "once" || style == "both" {
			text = g.pick("#pragma once\n", "_Pragma(\"once\")\n") + text
		}
		p[fmt.Sprintf("inc/h%d.h", i)] = text
	}
	return p
}

func TestAgreesWithPreprocessor(t *testing.T) {
	needCPP(t)
	rapid.Check(t, func(rt *rapid.T) {
		g := &generator{t: rt}
		p := g.project()
		options := []string{"-Iinc", `-DH="leaf.h"`, g.pick("-w", "-DA", "-UA", "-DG1")}
		predefined := []string{g.pick("-UP", "-DP"), g.pick("-UQ", "-DQ"), g.pick("-UB", "-DB=2")}

		u := mustResolve(rt, Request{FS: p.fs(), File: "src/main.cl", Options: options})
		want, ok := preprocess(p.write(rt, t.TempDir()), "", slices.Concat(predefined, options, []string{"src/main.cl"})...)
		if !ok || u.Uncacheable != "" {
			rt.Fatalf("cpp: %s\nuncacheable: %s", want, u.Uncacheable)
		}
		if got, _ := preprocessUnit(t, u, predefined...); got != want {
			delete(p, "inc/large.h")
			rt.Fatalf("got  %s\nwant %s\nfrom %q", got, want, p)
		}
	})
}
