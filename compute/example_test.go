package compute_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/clkit/clkit/compute"
)

const squareSource = `kernel void square(global int *x, int plus) {
	size_t i = get_global_id(0);
	x[i] = x[i] * x[i] + plus;
}`

// ok keeps the examples short.
func ok[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func ExampleKernel_Run() {
	ctx := context.Background()
	c := ok(compute.NewContext())
	defer c.Close()

	square := ok(ok(c.Build(ctx, compute.Source{Code: squareSource})).Kernel("square"))
	x := ok(compute.Upload(ctx, c, []int32{1, 2, 3}))
	if err := square.Run(ctx, compute.Grid(x.Len()), x, 10); err != nil {
		log.Panic(err)
	}
	fmt.Println(ok(x.Download(ctx)))

	if wrong, is := errors.AsType[*compute.ArgumentError](square.Run(ctx, compute.Grid(3), x, 0.5)); is {
		fmt.Println(wrong)
	}
	// Output:
	// [11 14 19]
	// kernel square, argument 1 (plus): want int, got float64: 0.5 is not a whole number that fits
}

func ExampleContext_Load() {
	ctx := context.Background()
	c := ok(compute.NewContext())
	defer c.Close()

	// `clcache warm --name`, a bundle or an earlier process would do as well.
	ok(c.Build(ctx, compute.Source{Code: squareSource, Name: "example/square"}))

	fmt.Println(ok(c.Load(ctx, compute.Ref{Name: "example/square"})).KernelNames())
	// Output: [square]
}

func ExampleQueue_Launch() {
	ctx := context.Background()
	c := ok(compute.NewContext())
	defer c.Close()

	square := ok(ok(c.Build(ctx, compute.Source{Code: squareSource})).Kernel("square"))
	x, copies := ok(compute.NewBuffer[int32](c, 3)), ok(c.NewQueue())
	result := make([]int32, 3)

	written := ok(x.StartWrite([]int32{1, 2, 3}, compute.On(copies)))
	squared := ok(c.Queue().Launch(square, compute.Grid(3).After(written), x, 0))
	read := ok(x.StartRead(result, compute.On(copies), compute.After(squared)))

	<-read.Done()
	fmt.Println(result, read.Err())
	// Output: [1 4 9] <nil>
}
