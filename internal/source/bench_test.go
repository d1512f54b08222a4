package source

import (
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
