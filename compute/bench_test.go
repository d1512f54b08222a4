package compute_test

import (
	"context"
	"errors"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

// BenchmarkSmallCalls times calls whose cost is all overhead.
func BenchmarkSmallCalls(b *testing.B) {
	ctx, c := context.Background(), testenv.Context(b)
	k := kernelOf(b, c, "kernel void add(global int *y, int a) { y[get_global_id(0)] += a; }", "add")
	y, q, host := must(compute.NewBuffer[int32](c, items))(b), c.Queue(), make([]int32, items)
	cancellable, cancel := context.WithCancel(ctx)
	defer cancel()
	c.StageAlways() // small reads take a GPU's route
	launchAndRead := func(ctx context.Context) func() error {
		return func() error { return errors.Join(q.Enqueue(k, compute.Grid(items), y, 1), y.Read(ctx, host)) }
	}
	for name, call := range map[string]func() error{
		"Run":     func() error { return k.Run(ctx, compute.Grid(items), y, 1) },
		"Enqueue": func() error { return q.Enqueue(k, compute.Grid(items), y, 1) },
		"Read":    func() error { return y.Read(ctx, host) },
		"Write":   func() error { return y.Write(ctx, host) },

		"ReadCancellable":          func() error { return y.Read(cancellable, host) },
		"LaunchAndRead":            launchAndRead(ctx),
		"LaunchAndReadCancellable": launchAndRead(cancellable),
		"NewBuffer": func() error {
			return must(compute.NewBuffer[int32](c, items, compute.Pooled(), compute.Uninitialized()))(b).Close()
		},
	} {
		b.Run(name, func(b *testing.B) {
			check(b, call())
			for b.Loop() {
				if err := call(); err != nil {
					b.Fatal(err)
				}
			}
			check(b, q.Finish(ctx))
		})
	}
}
