package kernels_test

import (
	"context"
	"fmt"
	"log"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

func ExampleTopK() {
	ctx := context.Background()
	c, err := compute.NewContext()
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()

	scores, err := compute.Upload(ctx, c, []float32{2.5, -1, 9, 2.5, 0})
	if err != nil {
		log.Panic(err)
	}
	best, err := compute.NewBuffer[float32](c, 3)
	if err != nil {
		log.Panic(err)
	}
	players, err := compute.NewBuffer[int32](c, 3)
	if err != nil {
		log.Panic(err)
	}
	if err := kernels.TopK(ctx, best, players, scores); err != nil {
		log.Panic(err)
	}
	fmt.Println(best.Download(ctx))
	fmt.Println(players.Download(ctx))
	// Output:
	// [9 2.5 2.5] <nil>
	// [2 0 3] <nil>
}

func ExampleQuantiles() {
	ctx := context.Background()
	c, err := compute.NewContext()
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()

	delays, err := compute.Upload(ctx, c, []float32{7, 1, 4, 10})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(kernels.Quantiles(ctx, delays, []float64{0, 0.5, 0.75}))
	// Output: [1 5.5 7.75] <nil>
}
