package kernels_test

import (
	"context"
	"fmt"
	"log"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

func ExampleReduceRows() {
	ctx, c := context.Background(), ok(compute.NewContext())
	defer c.Close()
	m := kernels.Matrix[float32]{Data: ok(compute.Upload(ctx, c, []float32{1, 2, 3, 10, 20, 30})), Rows: 2, Cols: 3}
	columnSums := ok(compute.NewBuffer[float32](c, m.Cols))

	if err := kernels.ReduceRows(ctx, columnSums, m.T(), kernels.Add[float32]()); err != nil {
		log.Panic(err)
	}
	fmt.Println(ok(columnSums.Download(ctx)))
	// Output: [11 22 33]
}

func ExampleReduceByKey() {
	ctx, c := context.Background(), ok(compute.NewContext())
	defer c.Close()
	shops, sales := ok(compute.Upload(ctx, c, []int32{4, 4, 7, 9, 9})), ok(compute.Upload(ctx, c, []float32{1, 2, 5, 10, 20}))
	each, totals := ok(compute.NewBuffer[int32](c, 3)), ok(compute.NewBuffer[float32](c, 3))

	n := ok(kernels.ReduceByKey(ctx, each, totals, shops, sales, kernels.Add[float32]()))
	fmt.Println(n, ok(each.Download(ctx)), ok(totals.Download(ctx)))
	// Output: 3 [4 7 9] [3 5 30]
}
