package array_test

import (
	"context"
	"fmt"
	"log"

	"github.com/clkit/clkit/array"
	"github.com/clkit/clkit/compute"
)

func Example() {
	ctx := context.Background()
	c, err := compute.NewContext()
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()

	x, err := array.Upload(ctx, c, []float32{1, 10, 3, 50}, 2, 2)
	if err != nil {
		log.Panic(err)
	}
	z := x.Sub(array.Mean(x, 0)).Div(array.Std(x, 0))
	fmt.Println(array.RoundToEven(z))
	// Output:
	// [[-1 -1]
	//  [ 1  1]]
}

func ExampleExplain() {
	c, err := compute.NewContext()
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()

	x, err := array.Upload(context.Background(), c, make([]float32, 6000), 6, 1000)
	if err != nil {
		log.Panic(err)
	}
	e := array.Exp(x.Sub(x.Max(1).ExpandDims(1)))
	plan, err := array.Explain(e.Div(e.Sum(1).ExpandDims(1)))
	if err != nil {
		log.Panic(err)
	}
	fmt.Print(plan)
	// Output: example_test.go:43 Div: kernel over (6, 1000), reduces axis 1, reads 1, writes 1: max sub exp sum div
}
