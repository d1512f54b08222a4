package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

func init() {
	programs["app"] = func() {
		if err := recordedApp(context.Background(), os.Args[1:]); err != nil {
			log.Fatal(err)
		}
	}
}

// recordedApp does what each argument says, in order.
func recordedApp(ctx context.Context, steps []string) error {
	c, err := compute.NewContext()
	if err != nil {
		return err
	}
	x, err := compute.Upload(ctx, c, make([]int32, 64))
	fill := compute.Source{Code: "kernel void fill(global int *x) { x[get_global_id(0)] = STEP; }\n"}
	tuning := kernels.Tuning{Source: fill, Params: []kernels.Param{{Name: "STEP", Values: []int{1, 2}}}, Check: func(context.Context) error { return nil }}
	tuning.Budget = time.Hour // both are tried, however slowly they compile
	tuning.Run = func(_ context.Context, _ *compute.Program, choice kernels.Choice) error {
		time.Sleep(time.Duration(2-choice["STEP"]) * 20 * time.Millisecond)
		return nil
	}
	for _, step := range steps {
		switch group, notNumber := strconv.Atoi(step); {
		case err != nil:
		case notNumber == nil:
			err = launchInGroups(ctx, compute.Source{Code: fill.Code, Name: "fill", Options: []string{"-DSTEP=5"}}, x, group)
		case step == "tune":
			_, err = kernels.Tune(ctx, c, tuning)
		case step == "tuned":
			fmt.Println(kernels.Tuned(ctx, c, tuning))
		case step == "clock":
			_, err = c.Build(ctx, compute.Source{Code: "kernel void now(global int *x) { *x = sizeof __TIME__; }"})
		case step == "fail":
			os.Exit(7)
		case step == "leave": // without Close
			os.Exit(0)
		default:
			err = kernels.Map(ctx, x, step, kernels.Args{"x": x})
		}
	}
	return errors.Join(err, c.Close())
}

func launchInGroups(ctx context.Context, src compute.Source, x *compute.Buffer[int32], group int) error {
	program, err := x.Context().Build(ctx, src)
	if err != nil {
		return err
	}
	fill, err := program.Kernel("fill")
	if err != nil {
		return err
	}
	fmt.Println("fill from", program.Origin())
	return fill.Run(ctx, compute.Grid(x.Len()).Local(group), x)
}
