package kernels_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

func ExampleConvolve() {
	ctx := context.Background()
	c, err := compute.NewContext()
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()

	signal, errSignal := compute.Upload(ctx, c, []float32{4, 4, 8, 4, 0})
	weights, errWeights := compute.Upload(ctx, c, []float32{0.25, 0.5, 0.25})
	smooth, errSmooth := compute.NewBuffer[float32](c, signal.Len())
	if err := errors.Join(errSignal, errWeights, errSmooth); err != nil {
		log.Panic(err)
	}
	if err := kernels.Convolve(ctx, smooth, signal, weights, kernels.ModeSame, kernels.Pad(kernels.EdgeNearest)); err != nil {
		log.Panic(err)
	}
	fmt.Println(smooth.Download(ctx))
	// Output: [4 5 6 4 1] <nil>
}
