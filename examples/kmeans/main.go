// Kmeans clusters points by Lloyd's method.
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
	"github.com/clkit/clkit/kernels"
)

type floats = *array.Array[float32]

// step moves each centre to the mean of the points that are nearest to it. One that has none stays.
func step(c *compute.Context, points, centres floats) floats {
	// A point's own length adds the same to each of its distances, so it is left out.
	distances := centres.Mul(centres).Sum(1).Sub(array.MatMul(points, centres.T()).Mul(points.Const(2)))
	labels := array.ArgMin(distances, 1)
	zeros := array.Zeros[float32](c, centres.Shape()...)
	sums := array.ScatterAdd(zeros, labels, points)
	counts := array.ScatterAdd(zeros.Slice(1, 0, 1), labels, points.Const(1))
	return array.Where(counts.Greater(points.Const(0)), sums.Div(counts), centres)
}

// cluster starts from the first k points, and stops once no centre moves by much.
func cluster(ctx context.Context, c *compute.Context, points floats, k, mostSteps int) (centres floats, steps int, err error) {
	for centres = points.Slice(0, 0, k); steps < mostSteps; steps++ {
		next := step(c, points, centres)
		moved := next.Sub(centres).Abs().Max()
		if err := array.Eval(ctx, next, moved); err != nil {
			return nil, steps, err
		}
		centres = next
		if distance, err := moved.Item(ctx); err != nil || distance < 1e-3 {
			return centres, steps + 1, err
		}
	}
	return centres, steps, nil
}

// blobs makes points that lie around k places.
func blobs(c *compute.Context, count, width, k int) floats {
	places := array.Normal[float32](c, kernels.Philox{Seed: 1}, k, width)
	choices := array.Random[uint32](c, kernels.Philox{Seed: 2}, count)
	around := array.Take(places, array.Rem(choices, choices.Const(uint32(k))), 0)
	return around.Mul(around.Const(3)).Add(array.Normal[float32](c, kernels.Philox{Seed: 3}, count, width))
}

func main() {
	count := flag.Int("points", 1_000_000, "how many points to cluster")
	width := flag.Int("width", 4, "the numbers in each")
	k := flag.Int("k", 8, "how many clusters to find")
	flag.Parse()
	if err := run(context.Background(), *count, *width, *k); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, count, width, k int) (err error) {
	c, err := compute.NewContext()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()

	points := blobs(c, count, width, k)
	if err := array.Eval(ctx, points); err != nil { // every step uses them
		return err
	}
	start := time.Now()
	centres, steps, err := cluster(ctx, c, points, k, 100)
	if err != nil {
		return err
	}
	fmt.Printf("%d steps on %v in %v gave the centres\n%v\n", steps, c.Device(), time.Since(start), centres)
	return nil
}
