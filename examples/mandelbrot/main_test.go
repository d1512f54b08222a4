package main

import (
	"image"
	"os"
	"path/filepath"
	"testing"

	"github.com/clkit/clkit/examples/internal/exampletest"
	"github.com/clkit/clkit/internal/testenv"
)

func TestMain(m *testing.M) {
	// PoCL then shows two devices. Version 3 and later ones both know these names.
	if err := os.Setenv("POCL_DEVICES", "pthread basic"); err != nil {
		panic(err)
	}
	testenv.Main(m)
}

func TestBindings(t *testing.T) { exampletest.CheckBindings(t, "mandelbrot.cl") }

func TestAgainstGo(t *testing.T) {
	exampletest.UseDevice(t)
	v, output := view{width: 64, height: 50, limit: 30}, filepath.Join(t.TempDir(), "out.png")
	if err := run(t.Context(), v, output); err != nil {
		t.Fatalf("%+v", err)
	}
	img := exampletest.Load(t, output, image.Pt(v.width, v.height))
	corner, pitch := v.frame()
	wrong := 0
	for y := range v.height {
		for x := range v.width {
			c := complex128(complex(corner[0]+pitch*float32(x), corner[1]+pitch*float32(y)))
			n := 0
			for z := 0i; n < v.limit && real(z)*real(z)+imag(z)*imag(z) <= 4; n++ {
				z = z*z + c
			}
			if img.At(x, y) != v.colour(n) {
				wrong++
			}
		}
	}
	// Rounding decides a few points on a boundary, but never as many as a row has.
	if wrong > v.width/8 {
		t.Errorf("%d pixels differ from Go's", wrong)
	}
}
