// Photo sharpens and grades a PNG or JPEG. It shows images, samplers and
// generated bindings.
//
//	go run ./examples/photo [-o photo.png] [-radius 4] [-amount 1.5] [PICTURE]
package main

//go:generate go run ../../cmd/clcache gen filters.cl

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"image"
	"log"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/examples/internal/picture"
)

var warm = FiltersLook{Saturation: 1.3, Vignette: 0.6, Tint: compute.Vec3[float32]{1.08, 1, 0.9}}

func main() {
	output := flag.String("o", "photo.png", "the PNG `file` to write")
	radius := flag.Int("radius", 4, "the size of the details to sharpen, in pixels")
	amount := flag.Float64("amount", 1.5, "how much to sharpen; -1 blurs")
	flag.Parse()
	log.SetFlags(0)
	if *radius < 0 || *radius > 1000 || flag.NArg() > 1 {
		log.Fatal("give a radius from 0 to 1000, and then at most one picture")
	}
	if err := run(context.Background(), flag.Arg(0), *output, int32(*radius), float32(*amount)); err != nil {
		log.Fatalf("%+v", err)
	}
}

func run(ctx context.Context, input, output string, radius int32, amount float32) (err error) {
	var original image.Image
	if input == "" {
		original = landscape(960, 600)
	} else if original, err = picture.Load(input); err != nil {
		return err
	}
	c, err := compute.NewContext()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }() // and with it all that was made in it

	result, err := develop(ctx, c, original, radius, amount)
	if err != nil {
		return err
	}
	fmt.Printf("filtered %d × %d pixels on %v\n", result.Bounds().Dx(), result.Bounds().Dy(), c.Device())
	return picture.Save(output, result)
}

// develop runs the chain of filters. The picture stays on the device between them.
func develop(ctx context.Context, c *compute.Context, original image.Image, radius int32, amount float32) (image.Image, error) {
	filters, err := BuildFilters(ctx, c)
	if err != nil {
		return nil, err
	}
	width, height := original.Bounds().Dx(), original.Bounds().Dy()
	src, err1 := compute.UploadImage[uint8](ctx, c, original)
	// Floats keep the steps from rounding and clipping.
	scratch, err2 := compute.NewImage2D[float32](c, compute.RGBA, width, height)
	blurred, err3 := compute.NewImage2D[float32](c, compute.RGBA, width, height)
	dst, err4 := compute.NewImage2D[uint8](c, compute.RGBA, width, height)
	edge, err5 := compute.NewSampler(c, compute.Sampling{Addressing: compute.ClampToEdge})
	if err := cmp.Or(err1, err2, err3, err4, err5); err != nil {
		return nil, err
	}

	grid := compute.Grid(width, height)
	across, down := compute.Vec2[int32]{1, 0}, compute.Vec2[int32]{0, 1}
	if err := filters.Blur(ctx, grid, scratch, src, edge, across, radius); err != nil {
		return nil, err
	}
	if err := filters.Blur(ctx, grid, blurred, scratch, edge, down, radius); err != nil {
		return nil, err
	}
	if err := filters.Sharpen(ctx, grid, scratch, src, blurred, edge, amount); err != nil {
		return nil, err
	}
	if err := filters.Grade(ctx, grid, dst, scratch, edge, warm); err != nil {
		return nil, err
	}
	return compute.DownloadImage(ctx, dst)
}
