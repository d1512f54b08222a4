// Nbody lets two galaxies pass each other, and draws a long exposure of it. The
// device computes a step while the one before is copied to the host and drawn.
//
//	go run ./examples/nbody [-o nbody.png] [-bodies 2048] [-steps 400] [-trace FILE]
package main

//go:generate go run ../../cmd/clcache gen gravity.cl

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/examples/internal/picture"
)

func main() {
	output := flag.String("o", "nbody.png", "the PNG `file` to write")
	bodies := flag.Int("bodies", 2048, "how many bodies")
	steps := flag.Int("steps", 400, "how many steps")
	trace := flag.String("trace", "", "write a `file` for Perfetto that shows what overlapped")
	flag.Parse()
	log.SetFlags(0)
	if *bodies < 2 || *bodies > 1<<24 || *steps < 1 {
		log.Fatal("give from 2 to 16777216 bodies, and at least one step")
	}
	if err := run(context.Background(), *bodies, *steps, *output, *trace); err != nil {
		log.Fatalf("%+v", err)
	}
}

func run(ctx context.Context, bodies, steps int, output, trace string) (err error) {
	c, err := compute.NewContext(compute.WithProfiling())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }() // and with it all that was made in it

	film := &exposure{stepsLeft: steps}
	if err := simulate(ctx, c, galaxies(bodies), steps, film.add); err != nil {
		return err
	}
	profile, err := c.Profile()
	if err != nil {
		return err
	}
	fmt.Printf("%d steps of %d bodies on %v\n%v", steps, bodies, c.Device(), profile)
	if trace != "" {
		var text bytes.Buffer
		if err := profile.WriteTrace(&text); err != nil {
			return err
		}
		if err := os.WriteFile(trace, text.Bytes(), 0o666); err != nil {
			return err
		}
	}
	return picture.Save(output, film.image())
}
