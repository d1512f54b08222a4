// This command runs darktable's kernel convolve through bindings that the test
// generates, and fails unless Go computes the same pixels.
package main

import (
	"context"
	"image"
	"log"
	"math"

	"github.com/clkit/clkit/compute"
)

const width, height = 37, 23

func check(err error) {
	if err != nil {
		log.Fatalf("%+v", err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	ctx := context.Background()
	c := must(compute.NewContext())
	picture := image.NewNRGBA(image.Rect(0, 0, width, height))
	for i := range picture.Pix {
		picture.Pix[i] = uint8(i * i / 7)
	}
	weights := []float32{0.05, 0.1, 0, 0.2, 0.3, 0.05, 0.15, 0, 0.15}
	in := must(compute.UploadImage[uint8](ctx, c, picture))
	filter := must(compute.NewImage2D[float32](c, compute.R, 3, 3))
	check(filter.Write(ctx, weights))
	out := must(compute.NewImage2D[float32](c, compute.RGBA, width, height))
	check(must(BuildBlurs(ctx, c)).Convolve(ctx, compute.Grid(width, height), in, filter, out, width, height, 1))
	got := make([]float32, len(picture.Pix))
	check(out.Read(ctx, got))

	for i, sample := range got {
		x, y, channel := i/4%width, i/4/width, i%4
		want := float32(picture.Pix[i]) / 255
		if channel < 3 {
			want = 0
			for j, weight := range weights {
				at := picture.PixOffset(min(max(x+j%3-1, 0), width-1), min(max(y+j/3-1, 0), height-1))
				want += weight * float32(picture.Pix[at+channel]) / 255
			}
		}
		if !(math.Abs(float64(sample-want)) < 1e-5) {
			log.Fatalf("channel %d at %d,%d is %v, want %v", channel, x, y, sample, want)
		}
	}
}
