package source

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func BenchmarkResolve(b *testing.B) {
	run := func(b *testing.B, file string) {
		r := Request{File: file, Options: []string{"-w", "-I", filepath.Dir(file)}}
		b.ReportAllocs()
		b.SetBytes(int64(len(mustResolve(b, r).Text)))
		for b.Loop() {
			mustResolve(b, r)
		}
	}
	b.Run("generated", func(b *testing.B) {
		const kernel = "/* Scales x. */\nkernel void scale(global float *x, float a)\n{\n  x[get_global_id(0)] *= a / 2;\n}\n"
		dir := project{
			"main.cl": "#include \"a.h\"\n#include \"a.h\"\n" + strings.Repeat(kernel, 1000),
			"a.h":     "#pragma once\n" + strings.Repeat(kernel, 500),
		}.write(b, b.TempDir())
		run(b, filepath.Join(dir, "main.cl"))
	})
	b.Run("darktable", func(b *testing.B) { run(b, corpus(b, "basic.cl")[0]) })
}

// BenchmarkNestedDefinitions should take about as long at every depth.
func BenchmarkNestedDefinitions(b *testing.B) {
	var definitions, tests strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&definitions, "#define M%d 1\n", i)
		fmt.Fprintf(&tests, "#ifdef M%d\n#endif\n", i)
	}
	for _, depth := range []int{1, 100, 1000} {
		code := ""
		for i := range depth {
			code += fmt.Sprintf("#ifdef P%d\n", i)
		}
		code += definitions.String() + strings.Repeat("#else\n#endif\n", depth) + tests.String()
		b.Run(fmt.Sprint(depth), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				mustResolve(b, Request{Code: code})
			}
		})
	}
}
