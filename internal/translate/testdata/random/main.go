// This program runs random kernels on a device and as Go, and reports where they differ.
// TestRandomKernels adds the kernels and their bindings.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/work"
)

const items, group, width = 32, 8, 16

type kernel struct {
	host   func(it work.Item, out []int64, sums []float32, in []int64)
	device func(ctx context.Context, grid compute.Range, out *compute.Buffer[int64], sums *compute.Buffer[float32], in *compute.Buffer[int64]) error
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatalf("%+v", err)
	}
	return value
}

func main() {
	ctx := context.Background()
	c := must(compute.NewContext(compute.WithCache(cache.Off)))
	random := rand.New(rand.NewPCG(1, 1))
	in := []int64{0, 1, -1, math.MinInt64, math.MaxInt64, math.MinInt32, 255, -128}
	for len(in) < items {
		in = append(in, int64(random.Uint64())>>random.IntN(64))
	}
	failed, panics := false, 0
	all := kernelsOf(must(BuildKernels(ctx, c)))
	for number, k := range all {
		for _, problem := range compare(ctx, c, k, in, &panics) {
			fmt.Printf("k%d: %s\n", number, problem)
			failed = true
		}
	}
	fmt.Printf("%d kernels on %v, with %d panics\n", len(all), c.Device(), panics)
	if must(0, c.Close()); failed {
		os.Exit(1)
	}
}

// compare runs each group by itself, so that a panic in one leaves the others to compare.
func compare(ctx context.Context, c *compute.Context, k kernel, in []int64, panics *int) (problems []string) {
	for first := 0; first < items && len(problems) == 0; first += group {
		grid := compute.Grid(group).Local(group).Offset(first)
		want, wantSums := make([]int64, items*width), make([]float32, items*2)
		out, sums := must(compute.Upload(ctx, c, want)), must(compute.Upload(ctx, c, wantSums))
		failure := k.device(ctx, grid, out, sums, must(compute.Upload(ctx, c, in)))
		expected := work.Run(ctx, grid, func(it work.Item) { k.host(it, want, wantSums, in) })
		if _, panicked := errors.AsType[*work.PanicError](failure); panicked && expected != nil {
			*panics++
			continue
		} else if failure != nil || expected != nil {
			return []string{fmt.Sprintf("the device gives %v, and Go %v", failure, expected)}
		}
		for i, got := range must(out.Download(ctx)) {
			if got != want[i] && len(problems) < 3 {
				problems = append(problems, fmt.Sprintf("work-item %d, result %d: got %d, want %d", i/width, i%width, got, want[i]))
			}
		}
		// Each result has its bound beside it, in units in the last place.
		got := must(sums.Download(ctx))
		for i := 0; i < len(got); i += 2 {
			if a, b := got[i], wantSums[i]; a != b && (a == a || b == b) && !(work.Abs(a-b) <= wantSums[i+1]*work.Abs(b)/(1<<23)) {
				problems = append(problems, fmt.Sprintf("work-item %d: got %v, want %v", i/2, a, b))
			}
		}
	}
	return problems
}
