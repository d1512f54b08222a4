package main

import (
	"image"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/clkit/clkit/examples/internal/exampletest"
	"github.com/clkit/clkit/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestAgainstGo(t *testing.T) {
	const side, steps = 18, 40
	exampletest.UseDevice(t)
	output := filepath.Join(t.TempDir(), "out.png")
	if err := run(t.Context(), side, steps, output); err != nil {
		t.Fatalf("%+v", err)
	}
	u := make([]float64, side*side)
	for i := range u {
		if math.Abs(math.Hypot(float64(i%side)*2/(side-1)-1, float64(i/side)*2/(side-1)-1)-0.5) < 0.1 {
			u[i] = 1
		}
	}
	for range steps {
		old := slices.Clone(u)
		for i := side; i < len(u)-side; i++ {
			if i%side > 0 && i%side < side-1 {
				u[i] += 0.2 * (old[i-side] + old[i+side] + old[i-1] + old[i+1] - 4*old[i])
			}
		}
	}
	img, hottest := exampletest.Load(t, output, image.Pt(side, side)), slices.Max(u)
	for i, want := range u {
		r, g, b, _ := img.At(i%side, i/side).RGBA()
		if got := float64(r+g+b) / (3 * 0xffff); math.Abs(got-want/hottest) > 0.002 {
			t.Fatalf("pixel %d shows %v, want %v", i, got, want/hottest)
		}
	}
}
