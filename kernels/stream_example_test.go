package kernels_test

import (
	"context"
	"fmt"
	"log"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

// ok stands for a program's own handling of errors.
func ok[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func ExampleMap() {
	ctx, c := context.Background(), ok(compute.NewContext())
	defer c.Close()
	x := ok(compute.Upload(ctx, c, []float32{1, 2, 3}))
	y := ok(compute.Upload(ctx, c, []float32{10, 20, 30}))

	if err := kernels.Map(ctx, y, "a*x + y", kernels.Args{"a": 2.0, "x": x, "y": y}); err != nil {
		log.Panic(err)
	}
	fmt.Println(ok(y.Download(ctx)), ok(kernels.Sum(ctx, y)))
	// Output: [12 24 36] 72
}

func ExampleMapReduce() {
	ctx, c := context.Background(), ok(compute.NewContext())
	defer c.Close()
	text := ok(compute.Upload(ctx, c, []byte("one\ntwo\nthree\n")))

	lines := ok(kernels.MapReduce(ctx, kernels.Add[int64](), `c == '\n'`, kernels.Args{"c": text}))
	fmt.Println(lines)
	// Output: 3
}

func ExampleInclusiveScan() {
	ctx, c := context.Background(), ok(compute.NewContext())
	defer c.Close()
	readings := ok(compute.Upload(ctx, c, []int32{7, 0, 0, 4, 0}))

	lastKnown := kernels.Op[int32]{Expr: "b != 0 ? b : a", Identity: 0}
	if err := kernels.InclusiveScan(ctx, readings, readings, lastKnown); err != nil {
		log.Panic(err)
	}
	fmt.Println(ok(readings.Download(ctx)))
	// Output: [7 7 7 4 4]
}

func ExampleFilter() {
	ctx, c := context.Background(), ok(compute.NewContext())
	defer c.Close()
	src := ok(compute.Upload(ctx, c, []float32{0.9, 0.1, 0.7, 0.3}))
	dst := ok(compute.NewBuffer[float32](c, src.Len()))

	n := ok(kernels.Filter(ctx, dst, src, "x > limit", kernels.Args{"limit": 0.5}))
	fmt.Println(ok(ok(dst.Slice(0, n)).Download(ctx)))
	// Output: [0.9 0.7]
}

func ExampleHistogram() {
	ctx, c := context.Background(), ok(compute.NewContext())
	defer c.Close()
	pixels := ok(compute.Upload(ctx, c, []uint8{0, 63, 64, 200, 255}))
	counts := ok(compute.NewBuffer[uint32](c, 4))

	if err := kernels.Histogram(ctx, counts, pixels, 0, 255); err != nil {
		log.Panic(err)
	}
	fmt.Println(ok(counts.Download(ctx)))
	// Output: [2 1 0 2]
}
