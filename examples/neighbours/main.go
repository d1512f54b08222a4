// Neighbours finds, for each of some queries, the nearest of a million vectors.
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

// nearest returns for each query the distances to its k nearest vectors, and which those are.
func nearest(vectors, queries *array.Array[float32], k int) (*array.Array[float32], *array.Array[int64]) {
	// |q - v|² is |q|² - (2 q·v - |v|²), so one product ranks all pairs.
	closeness := array.MatMul(queries, vectors.T()).Mul(vectors.Const(2)).Sub(vectors.Mul(vectors).Sum(1))
	_, which := array.TopK(closeness, k, 1)
	// That form loses digits, so the few distances that count are computed directly.
	gaps := array.Take(vectors, which, 0).Sub(queries.ExpandDims(1))
	return array.Sqrt(gaps.Mul(gaps).Sum(2)), which
}

func main() {
	count := flag.Int("vectors", 1_000_000, "how many vectors to search")
	width := flag.Int("width", 64, "the numbers in each")
	queries := flag.Int("queries", 32, "how many to search for")
	k := flag.Int("k", 5, "the neighbours of each query")
	flag.Parse()
	if err := run(context.Background(), *count, *width, *queries, *k); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, count, width, queries, k int) (err error) {
	c, err := compute.NewContext()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()

	start := time.Now()
	distances, which := nearest(array.Normal[float32](c, kernels.Philox{Seed: 1}, count, width), array.Normal[float32](c, kernels.Philox{Seed: 2}, queries, width), k)
	if err := array.Eval(ctx, distances, which); err != nil {
		return err
	}
	fmt.Printf("searched %d vectors on %v in %v\nthe nearest to each query:\n%v\nat the distances:\n%v\n", count, c.Device(), time.Since(start), which, distances)
	return nil
}
