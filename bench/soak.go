package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/clkit/clkit/array"
	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

func init() {
	suites["soak"] = suite{"memory over ten minutes of mixed requests with ever new expressions", runSoak}
}

func runSoak(ctx context.Context, args []string) (err error) {
	flags := flag.NewFlagSet("soak", flag.ExitOnError)
	duration := flags.Duration("time", 10*time.Minute, "how long to run")
	_ = flags.Parse(args)
	dir, err := os.MkdirTemp("", "clkit-bench-")
	if err != nil {
		return err
	}
	defer removeScratch(dir)
	c, err := compute.NewContext(compute.WithCache(cache.Dir(filepath.Join(dir, "clkit"))))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()

	r := newReport("Soak", c.Device().String(), "after", "requests", "compiles", "programs held", "host MB", "device MB")
	defer r.print()
	const stages = 10
	var host, device [stages]int64 // the most in each
	start, requests := time.Now(), 0
	for stage := range stages {
		end := *duration * time.Duration(stage+1) / stages
		for ; time.Since(start) < end; requests++ {
			err := soakRequest(ctx, c, requests)
			resident, residentErr := residentMemory()
			if err := errors.Join(err, residentErr); err != nil {
				return err
			}
			use := c.MemoryUse()
			host[stage], device[stage] = max(host[stage], resident), max(device[stage], use.Buffers+use.Idle)
		}
		counts := c.Counters()
		r.row(formatTime(end), fmt.Sprint(requests), fmt.Sprint(counts.Compiles), fmt.Sprint(counts.Programs), formatNumber(ratio(host[stage], 1e6)), formatNumber(ratio(device[stage], 1e6)))
	}
	r.ratio("host memory, last stage / sixth", ratio(host[stages-1], host[stages/2]), atMost(1.05))
	r.ratio("device memory, last stage / sixth", ratio(device[stages-1], device[stages/2]), atMost(1.05))
	return nil
}

// soakRequest uploads ones, changes them in a way that depends on n, and checks their sum.
func soakRequest(ctx context.Context, c *compute.Context, n int) (err error) {
	length := 1000 + n*7919%100_000
	x, err := compute.Upload(ctx, c, slices.Repeat([]int32{1}, length), compute.Pooled())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, x.Close()) }()
	var sum int32
	each := int32(1)
	switch n % 20 {
	case 0:
		each, err = int32(n)+1, kernels.Map(ctx, x, fmt.Sprint("x + ", n), kernels.Args{"x": x})
	case 1:
		// Constants are arguments, so a new program needs new operations.
		ones := array.Wrap(x)
		y := ones
		for bits := n / 20; bits > 0; bits /= 2 {
			if bits%2 == 0 {
				y, each = y.Add(ones), each+1
			} else {
				y, each = y.Mul(y).Sub(ones), each*each-1
			}
		}
		sum, err = y.Sum().Item(ctx)
	case 2, 3, 4:
		err = kernels.Sort(ctx, x)
	}
	if err == nil && n%20 != 1 {
		sum, err = kernels.Sum(ctx, x)
	}
	if want := each * int32(length); err == nil && sum != want {
		err = fmt.Errorf("request %d gave %d, want %d", n, sum, want)
	}
	return err
}
