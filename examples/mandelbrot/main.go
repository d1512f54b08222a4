// Mandelbrot draws the Mandelbrot set with all the devices of a platform. Rows
// differ in cost and devices in speed, so each takes a new band when it is free.
//
//	go run ./examples/mandelbrot [-o mandelbrot.png] [-width 1280] [-height 960] [-limit 500]
package main

//go:generate go run ../../cmd/clcache gen mandelbrot.cl

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/color"
	"log"
	"math"
	"sync"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/examples/internal/picture"
)

type view struct{ width, height, limit int }

// frame returns the point at the first pixel, and the distance between pixels.
func (v view) frame() (corner compute.Vec2[float32], pitch float32) {
	pitch = max(3.2/float32(v.width), 2.4/float32(v.height))
	return compute.Vec2[float32]{-0.7 - pitch*float32(v.width)/2, -pitch * float32(v.height) / 2}, pitch
}

func main() {
	var v view
	output := flag.String("o", "mandelbrot.png", "the PNG `file` to write")
	flag.IntVar(&v.width, "width", 1280, "in pixels")
	flag.IntVar(&v.height, "height", 960, "in pixels")
	flag.IntVar(&v.limit, "limit", 500, "the steps after which a point counts as inside")
	flag.Parse()
	log.SetFlags(0)
	if min(v.width, v.height, v.limit) < 1 || max(v.width, v.height) > 1<<14 || v.limit > 1e6 {
		log.Fatal("give a width and height from 1 to 16384, and a limit from 1 to 1000000")
	}
	if err := run(context.Background(), v, *output); err != nil {
		log.Fatalf("%+v", err)
	}
}

func run(ctx context.Context, v view, output string) (err error) {
	best, err := devices.Best()
	if err != nil {
		return err
	}
	c, err := compute.NewContext(compute.WithDevices(best.Platform().Devices()...))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	mandelbrot, err := BuildMandelbrot(ctx, c)
	if err != nil {
		return err
	}

	corner, pitch := v.frame()
	counts := make([]uint32, v.width*v.height)
	var mu sync.Mutex
	rows := map[*compute.Queue]int{}
	err = c.Split(ctx, v.height, 1, func(ctx context.Context, q *compute.Queue, lo, hi int) (err error) {
		// Only one device at a time may write a buffer, so each band has its own.
		band, err := compute.NewBuffer[uint32](c, (hi-lo)*v.width, compute.Pooled(), compute.Uninitialized())
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, band.Close()) }()
		grid := compute.Grid(v.width, hi-lo).Offset(0, lo)
		if _, err := mandelbrot.LaunchEscape(q, grid, band, corner, pitch, uint32(v.limit)); err != nil {
			return err
		}
		mu.Lock()
		rows[q] += hi - lo
		mu.Unlock()
		return band.Read(ctx, counts[lo*v.width:hi*v.width], compute.On(q))
	})
	if err != nil {
		return err
	}
	for _, q := range c.Queues() {
		fmt.Printf("%d rows on %v\n", rows[q], q.Device())
	}

	img := image.NewRGBA(image.Rect(0, 0, v.width, v.height))
	for i, n := range counts {
		img.SetRGBA(i%v.width, i/v.width, v.colour(int(n)))
	}
	return picture.Save(output, img)
}

// colour runs from blue to gold as a point takes longer to escape. The set is black.
func (v view) colour(steps int) color.RGBA {
	if steps == v.limit {
		return color.RGBA{A: 255}
	}
	t := math.Log(float64(steps+1)) / math.Log(float64(v.limit+1))
	level := func(peak float64) uint8 { return uint8(255 * math.Exp(-9*(t-peak)*(t-peak))) }
	return color.RGBA{level(0.85), level(0.72), level(0.5), 255}
}
