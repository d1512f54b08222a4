package kernels_test

import (
	"context"
	"fmt"
	"log"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

// A transform in place, and the way back.
func ExampleFFT() {
	ctx := context.Background()
	c, err := compute.NewContext()
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()

	x, err := compute.Upload(ctx, c, []complex64{1 + 1i, 2 + 3i, 4 + 9i, 8 + 27i})
	if err != nil {
		log.Panic(err)
	}
	if err := kernels.FFT(ctx, x, x, nil); err != nil {
		log.Panic(err)
	}
	fmt.Println(x.Download(ctx))
	if err := kernels.IFFT(ctx, x, x, nil); err != nil {
		log.Panic(err)
	}
	fmt.Println(x.Download(ctx))
	// Output:
	// [(15+40i) (-27-2i) (-5-20i) (21-14i)] <nil>
	// [(1+1i) (2+3i) (4+9i) (8+27i)] <nil>
}

// A filter that removes the highest frequency of a signal.
func ExampleRFFT() {
	ctx := context.Background()
	c, err := compute.NewContext()
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()

	signal, err := compute.Upload(ctx, c, []float32{2, 1, 4, 3, 6, 5, 8, 7})
	if err != nil {
		log.Panic(err)
	}
	spectrum, err := compute.NewBuffer[complex64](c, signal.Len()/2+1)
	if err != nil {
		log.Panic(err)
	}
	if err := kernels.RFFT(ctx, spectrum, signal, nil); err != nil {
		log.Panic(err)
	}
	highest, err := spectrum.Slice(4, 5)
	if err != nil {
		log.Panic(err)
	}
	if err := highest.Fill(ctx, 0); err != nil {
		log.Panic(err)
	}
	if err := kernels.IRFFT(ctx, signal, spectrum, nil); err != nil {
		log.Panic(err)
	}
	smooth, err := signal.Download(ctx)
	fmt.Printf("%.1f %v\n", smooth, err)
	// Output: [1.5 1.5 3.5 3.5 5.5 5.5 7.5 7.5] <nil>
}
