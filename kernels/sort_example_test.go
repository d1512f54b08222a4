package kernels_test

import (
	"context"
	"fmt"
	"log"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

func ExampleSortPairs() {
	ctx := context.Background()
	c, err := compute.NewContext()
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()

	scores, err := compute.Upload(ctx, c, []float32{2.5, -1, 2.5, 0})
	if err != nil {
		log.Panic(err)
	}
	players, err := compute.Upload(ctx, c, []int32{40, 30, 20, 10})
	if err != nil {
		log.Panic(err)
	}
	if err := kernels.SortPairs(ctx, scores, players); err != nil {
		log.Panic(err)
	}
	fmt.Println(scores.Download(ctx))
	fmt.Println(players.Download(ctx))
	// Output:
	// [-1 0 2.5 2.5] <nil>
	// [30 10 40 20] <nil>
}

func ExampleArgsort() {
	ctx := context.Background()
	c, err := compute.NewContext()
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()

	keys, err := compute.Upload(ctx, c, []int8{7, -3, 7, 1})
	if err != nil {
		log.Panic(err)
	}
	order, err := compute.NewBuffer[int32](c, keys.Len())
	if err != nil {
		log.Panic(err)
	}
	if err := kernels.Argsort(ctx, order, keys); err != nil {
		log.Panic(err)
	}
	fmt.Println(order.Download(ctx))
	// Output: [1 3 0 2] <nil>
}

func ExampleSortSegments() {
	ctx := context.Background()
	c, err := compute.NewContext()
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()

	scores, err := compute.Upload(ctx, c, []int32{3, 9, 4, 1, 2})
	if err != nil {
		log.Panic(err)
	}
	teams, err := compute.Upload(ctx, c, []int32{0, 3, 3, 5}) // the second is empty
	if err != nil {
		log.Panic(err)
	}
	if err := kernels.SortSegments(ctx, scores, teams, kernels.Descending()); err != nil {
		log.Panic(err)
	}
	fmt.Println(scores.Download(ctx))
	// Output: [9 4 3 2 1] <nil>
}
