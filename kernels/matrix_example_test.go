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

func ExampleMatMulBatch() {
	ctx := context.Background()
	c, err := compute.NewContext()
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()

	batch := func(rows, cols int, data ...float32) kernels.Batch[float32] {
		b, err := compute.Upload(ctx, c, data)
		if err != nil {
			log.Panic(err)
		}
		return kernels.Batch[float32]{First: kernels.Matrix[float32]{Data: b, Rows: rows, Cols: cols}, Count: len(data) / (rows * cols)}
	}
	// A quarter turn and a doubling, each of the same point.
	moves, point, moved := batch(2, 2, 0, -1, 1, 0, 2, 0, 0, 2), batch(2, 1, 3, 4), batch(2, 1, 0, 0, 0, 0)
	if err := kernels.MatMulBatch(ctx, moved, moves, point); err != nil {
		log.Panic(err)
	}
	fmt.Println(moved.First.Data.Download(ctx))
	// Output: [-4 3 6 8] <nil>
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
