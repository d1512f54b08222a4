package main

import (
	"image"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/clkit/clkit/examples/internal/exampletest"
	"github.com/clkit/clkit/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestBindings(t *testing.T) { exampletest.CheckBindings(t, "newton.cl") }

func TestCompiledThenCached(t *testing.T) {
	const side = 32
	exampletest.UseDevice(t)
	var report strings.Builder
	output := filepath.Join(t.TempDir(), "out.png")
	if err := run(t.Context(), &report, side, output); err != nil {
		t.Fatalf("%+v", err)
	}
	if !regexp.MustCompile(`first: +compiled .*\nsecond: +disk `).MatchString(report.String()) {
		t.Errorf("the report is\n%s", &report)
	}
	img := exampletest.Load(t, output, image.Pt(side, side)).(*image.RGBA)
	if err := verify(img); err != nil {
		t.Error(err)
	}
	clear(img.Pix[:img.Stride])
	if verify(img) == nil {
		t.Error("a picture without its first row passes")
	}
}
