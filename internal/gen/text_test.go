package gen

import (
	"bytes"
	"go/constant"
	"go/format"
	"go/token"
	"go/types"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestTextStaysText(t *testing.T) {
	parts := []string{
		"`", "*/", "/*", `"`, `\`, "\n", "\n", "\n\n", " ", "\t", "\xe9", "\ufeff", "\u202e", "\u00a0", "\x1b", "\f", "é", "word",
		"//go:generate false", "go:build x", "+build x", "//line x:1", "- item", "1. item", "# Title", "[a]: http://b",
	}
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{"", strings.Repeat("`\n\n", 100_000)}
	for range 500 {
		var text strings.Builder
		for range random.IntN(20) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		texts = append(texts, text.String())
	}
	for _, text := range texts {
		value, err := types.Eval(token.NewFileSet(), nil, token.NoPos, literal(text))
		if err != nil || constant.StringVal(value.Value) != text {
			t.Fatalf("%q comes back as %v, %v", text, value.Value, err)
		}
		short := text[:min(len(text), 1000)]
		code, err := newBinder(nil).render("p", []*program{{
			Type: "T", Name: short, Methods: []method{{Name: "K", Kernel: "k", Doc: short}},
			Source: &embedded{File: short, Options: []string{short}, Texts: map[string]string{short: short}},
		}})
		if err != nil {
			t.Fatalf("%q: %v", short, err)
		}
		if again, err := format.Source(code); err != nil || !bytes.Equal(again, code) {
			t.Fatalf("gofmt changes the bindings with %q: %v", short, err)
		}
		for line := range strings.Lines(string(code)) {
			if strings.HasPrefix(line, "//go:") {
				t.Fatalf("%q gives the directive %s", short, line)
			}
		}
		if head, _, _ := strings.Cut(string(code), "package p"); head != header+"\n\n" {
			t.Fatalf("%q reaches the file's head: %s", short, head)
		}
	}
}

func TestDocs(t *testing.T) {
	for code, want := range map[string]string{
		"/// One.\n/// Two.\n__kernel void\nk(/* not this */ int a) {}":           "One.\nTwo.",
		"/* One.\n   Two. */ kernel void k() {}":                                  "One.\nTwo.",
		"// ------\n// One.\n// ------\nkernel void k() {}":                       "One.",
		"// One.\n#ifdef A\n__attribute__((x(1)))\n#endif\nkernel void k() {}":    "One.",
		"// One.\nkernel void __attribute__((x(1))) k() {}":                       "One.",
		"kernel void k();\n// One.\nkernel void k() {}":                           "One.",
		"// A macro.\n#define A 1\nkernel void k() {}":                            "",
		"#define A 1 /* A macro. */\nkernel void k() {}":                          "",
		"void f() {\n// A call.\nk(); }\nkernel void k() {}":                      "",
		"constant char s[] = \"/*\";\n// One.\nkernel void k() {} /* Another. */": "One.",
		"/**/kernel void k() {}":                                                  "",
	} {
		docs := map[string]string{}
		if scanDocs(code, docs); docs["k"] != want {
			t.Errorf("%q: got %q, want %q", code, docs["k"], want)
		}
	}
}
