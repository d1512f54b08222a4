package kernels_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

func ExampleTune() {
	ctx := context.Background()
	c, err := compute.NewContext()
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()

	out, err := compute.NewBuffer[int32](c, 16)
	if err != nil {
		log.Panic(err)
	}
	tuning := kernels.Tuning{
		Source: compute.Source{Code: `
			kernel void ones(global int *out) {
				for (int i = 0; i < RUN; i++) out[get_global_id(0) * RUN + i] = 1;
			}`},
		// A run of 3 leaves an element out, so that candidate is rejected.
		Params: []kernels.Param{{Name: "RUN", Values: []int{3, 4}}},
		Budget: time.Minute,
		Reset:  func(ctx context.Context) error { return out.Fill(ctx, 0) },
		Run: func(ctx context.Context, p *compute.Program, choice kernels.Choice) error {
			k, err := p.Kernel("ones")
			if err != nil {
				return err
			}
			return k.Run(ctx, compute.Grid(out.Len()/choice["RUN"]), out)
		},
		Check: func(ctx context.Context) error {
			got, err := out.Download(ctx)
			if slices.Contains(got, 0) {
				return errors.New("an element is missing")
			}
			return err
		},
	}
	result, err := kernels.Tune(ctx, c, tuning)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(result.Trials[0].Choice, "had", result.Trials[0].Err)
	fmt.Println(kernels.Tuned(ctx, c, tuning))
	// Output:
	// RUN=3 had a wrong output: an element is missing
	// RUN=4 true
}
