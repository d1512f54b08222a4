package kernels_test

import (
	"context"
	"fmt"
	"log"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

func ExampleMatMul() {
	ctx := context.Background()
	c, err := compute.NewContext()
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()

	data, err := compute.Upload(ctx, c, []float32{
		1, 2, 3,
		4, 5, 6,
	})
	if err != nil {
		log.Panic(err)
	}
	out, err := compute.NewBuffer[float32](c, 4)
	if err != nil {
		log.Panic(err)
	}
	a := kernels.Matrix[float32]{Data: data, Rows: 2, Cols: 3}
	product := kernels.Matrix[float32]{Data: out, Rows: 2, Cols: 2}
	if err := kernels.MatMul(ctx, product, a, a.T()); err != nil {
		log.Panic(err)
	}
	fmt.Println(out.Download(ctx))
	// Output: [14 32 32 77] <nil>
}

func ExampleRandom() {
	ctx := context.Background()
	c, err := compute.NewContext()
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()

	words, err := compute.NewBuffer[uint32](c, 2)
	if err != nil {
		log.Panic(err)
	}
	g := kernels.Philox{Seed: 0}
	for range 2 {
		if err := kernels.Random(ctx, words, g); err != nil {
			log.Panic(err)
		}
		g.Offset += uint64(words.Len()) // go on where this call ended
		got, err := words.Download(ctx)
		fmt.Printf("%x %v\n", got, err)
	}
	// Output:
	// [6627e8d5 e169c58d] <nil>
	// [bc57ac4c 9b00dbd8] <nil>
}
