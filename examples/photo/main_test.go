package main

import (
	"image"
	"image/color"
	"math"
	"path/filepath"
	"testing"

	"github.com/clkit/clkit/examples/internal/exampletest"
	"github.com/clkit/clkit/examples/internal/picture"
	"github.com/clkit/clkit/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestBindings(t *testing.T) { exampletest.CheckBindings(t, "filters.cl") }

func TestAgainstGo(t *testing.T) {
	const radius, amount = 3, 1.5
	exampletest.UseDevice(t)
	original := landscape(45, 28)
	input, output := filepath.Join(t.TempDir(), "in.png"), filepath.Join(t.TempDir(), "out.png")
	if err := picture.Save(input, original); err != nil {
		t.Fatal(err)
	}
	if err := run(t.Context(), input, output, radius, amount); err != nil {
		t.Fatalf("%+v", err)
	}
	result := exampletest.Load(t, output, original.Rect.Size())
	for y := range original.Rect.Dy() {
		for x := range original.Rect.Dx() {
			p := color.NRGBAModel.Convert(result.At(x, y)).(color.NRGBA)
			got, want := [3]uint8{p.R, p.G, p.B}, developInGo(original, x, y, radius, amount)
			for i := range got {
				if math.Abs(float64(got[i])-want[i]) > 1 || p.A != 255 {
					t.Fatalf("pixel %d,%d is %v, want %.1f", x, y, p, want)
				}
			}
		}
	}
}

func developInGo(img *image.NRGBA, x, y, radius int, amount float64) (pixel [3]float64) {
	width, height, sigma := img.Rect.Dx(), img.Rect.Dy(), float64(radius)/2
	for i := range pixel {
		var sum, total float64
		for dy := -radius; dy <= radius; dy++ {
			for dx := -radius; dx <= radius; dx++ {
				weight := math.Exp(-float64(dx*dx+dy*dy) / (2 * sigma * sigma))
				sum += weight * float64(img.Pix[img.PixOffset(min(max(x+dx, 0), width-1), min(max(y+dy, 0), height-1))+i])
				total += weight
			}
		}
		own := float64(img.Pix[img.PixOffset(x, y)+i])
		pixel[i] = own + amount*(own-sum/total)
	}
	grey := 0.2126*pixel[0] + 0.7152*pixel[1] + 0.0722*pixel[2]
	u, v := (float64(x)+0.5)/float64(width)-0.5, (float64(y)+0.5)/float64(height)-0.5
	light := 1 - 2*float64(warm.Vignette)*(u*u+v*v)
	for i, value := range pixel {
		pixel[i] = min(max((grey+float64(warm.Saturation)*(value-grey))*float64(warm.Tint[i])*light, 0), 255)
	}
	return pixel
}
