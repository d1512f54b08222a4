package kernels_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

func ExampleSparseMatVec() {
	ctx := context.Background()
	c, err := compute.NewContext()
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()

	// 1 0 2
	// 0 0 0
	// 0 3 0
	offsets, errOffsets := compute.Upload(ctx, c, []int32{0, 2, 2, 3})
	indices, errIndices := compute.Upload(ctx, c, []int32{0, 2, 1})
	values, errValues := compute.Upload(ctx, c, []float32{1, 2, 3})
	x, errX := compute.Upload(ctx, c, []float32{1, 10, 100})
	y, errY := compute.NewBuffer[float32](c, 3)
	if err := errors.Join(errOffsets, errIndices, errValues, errX, errY); err != nil {
		log.Panic(err)
	}
	a := kernels.CSR[float32, int32]{Rows: 3, Cols: 3, Offsets: offsets, Indices: indices, Values: values}
	if err := kernels.SparseMatVec(ctx, y, a, x); err != nil {
		log.Panic(err)
	}
	fmt.Println(y.Download(ctx))
	// Output: [201 0 30] <nil>
}
