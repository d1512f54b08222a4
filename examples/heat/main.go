// Heat lets a hot ring cool on a plate whose edge stays cold, and draws the plate.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"time"

	"github.com/clkit/clkit/array"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/examples/internal/picture"
)

type floats = *array.Array[float32]

// ring returns a plate that is 1 on a ring about its middle, and elsewhere 0.
func ring(c *compute.Context, side int) floats {
	x := array.Linspace[float32](c, -1, 1, side)
	radius := array.Hypot(x, x.ExpandDims(1))
	return array.Convert[float32](radius.Sub(x.Const(0.5)).Abs().Less(x.Const(0.1)))
}

// step moves each inner point towards its four neighbours.
func step(u floats, side int) floats {
	shifted := func(down, across int) floats {
		return u.Slice(0, 1+down, side-1+down).Slice(1, 1+across, side-1+across)
	}
	inner := shifted(0, 0)
	neighbours := shifted(-1, 0).Add(shifted(1, 0)).Add(shifted(0, -1)).Add(shifted(0, 1))
	return u.Replace(inner.Add(neighbours.Sub(inner.Mul(u.Const(4))).Mul(u.Const(0.2))), 1, 1)
}

// glow goes from black through red and yellow to white, as the plate does from its coldest to its hottest.
func glow(c *compute.Context, u floats) *array.Array[uint8] {
	level := u.Div(u.Max()).Mul(u.Const(3)).ExpandDims(2)
	channels := level.Sub(array.Arange[float32](c, 0, 3, 1)).Clip(0, 1)
	return array.Convert[uint8](array.RoundToEven(channels.Mul(u.Const(255))))
}

func main() {
	side := flag.Int("side", 512, "the plate's points along each edge")
	steps := flag.Int("steps", 3000, "how many steps to take")
	output := flag.String("o", "heat.png", "the picture to write")
	flag.Parse()
	if err := run(context.Background(), *side, *steps, *output); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, side, steps int, output string) (err error) {
	c, err := compute.NewContext()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()

	start, u := time.Now(), ring(c, side)
	for range steps { // the device keeps up with this loop, though nothing asks it to
		u = step(u, side)
	}
	img, err := array.DownloadImage(ctx, glow(c, u))
	if err != nil {
		return err
	}
	fmt.Printf("%d steps on %v in %v\n", steps, c.Device(), time.Since(start))
	return picture.Save(output, img)
}
