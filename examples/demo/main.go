// Demo shows what the cache saves. It draws a fractal twice, in two fresh
// contexts on a temporary cache: first compiled, and then loaded.
//
//	go run ./examples/demo [-o demo.png]
package main

//go:generate go run ../../cmd/clcache gen newton.cl

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"image"
	"io"
	"log"
	"os"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/examples/internal/picture"
)

const limit = 24 // steps of Newton's method

func main() {
	output := flag.String("o", "demo.png", "the PNG `file` to write")
	flag.Parse()
	log.SetFlags(0)
	if err := run(context.Background(), os.Stdout, 512, *output); err != nil {
		log.Fatalf("%+v", err)
	}
}

func run(ctx context.Context, w io.Writer, side int, output string) (err error) {
	device, err := devices.Best()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "clkit-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	// Some drivers keep a cache of their own. They have never seen a program
	// with this name in it, so the first build is a real compile.
	unseen := "-DRUN=run_" + rand.Text()
	report := fmt.Sprintf("device: %v\n", device)
	var last result
	for _, name := range []string{"first", "second"} {
		if last, err = draw(ctx, side, unseen, compute.WithDevices(device), compute.WithCache(cache.Dir(dir), cache.On)); err != nil {
			return err
		}
		if err := verify(last.image); err != nil {
			return err
		}
		report += fmt.Sprintf("%-7s %-8v  built in %7.1f ms, first result after %7.1f ms, matches Go's\n",
			name+":", last.origin, last.built.Seconds()*1e3, last.done.Seconds()*1e3)
	}
	if _, err := io.WriteString(w, report); err != nil {
		return err
	}
	return picture.Save(output, last.image)
}

type result struct {
	image       *image.RGBA
	origin      compute.Origin
	built, done time.Duration
}

// draw does what a program does from its start to its end.
func draw(ctx context.Context, side int, option string, opts ...compute.Option) (r result, err error) {
	c, err := compute.NewContext(opts...)
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, c.Close()) }()

	start := time.Now()
	newton, err := BuildNewton(ctx, c, option)
	if err != nil {
		return r, err
	}
	r.origin, r.built = newton.Program().Origin(), time.Since(start)

	r.image = image.NewRGBA(image.Rect(0, 0, side, side))
	bytes, err := compute.NewBuffer[uint8](c, len(r.image.Pix))
	if err != nil {
		return r, err
	}
	pixels, err := compute.Cast[compute.Vec4[uint8]](bytes)
	if err != nil {
		return r, err
	}
	if err := newton.Newton(ctx, compute.Grid(side, side), pixels, limit); err != nil {
		return r, err
	}
	err = bytes.Read(ctx, r.image.Pix)
	r.done = time.Since(start)
	return r, err
}
