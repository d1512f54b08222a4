package kernels

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/tune"
)

// A workload is the work on which a tunable is timed.
type workload struct {
	algo.Tunable
	// prepare makes the data with workloadBuffer, and sets w's functions.
	prepare func(ctx context.Context, w *workbench) error
}

// A workbench holds a workload's data. Its run passes ctx to the algorithm's public function.
type workbench struct {
	context           *compute.Context
	reset, run, check func(ctx context.Context) error
	buffers           []io.Closer
}

// workloadBuffer returns a copy of data that lasts until the workload is tuned.
func workloadBuffer[T any](ctx context.Context, w *workbench, data []T) (*compute.Buffer[T], error) {
	b, err := compute.Upload(ctx, w.context, data)
	if err == nil {
		w.buffers = append(w.buffers, b)
	}
	return b, err
}

// expectBuffer returns a check that b holds want.
func expectBuffer[T comparable](b *compute.Buffer[T], want []T) func(context.Context) error {
	return expectDerived(b, want, func(got []T) []T { return got })
}

// expectDerived returns a check that derive makes want of what b holds.
func expectDerived[T any, D comparable](b *compute.Buffer[T], want []D, derive func([]T) []D) func(context.Context) error {
	return func(ctx context.Context) error {
		got, err := b.Download(ctx)
		if err == nil && !slices.Equal(derive(got), want) {
			err = errors.New("the result differs from the host's")
		}
		return err
	}
}

// workloadsFor lists what the algorithms offer for tuning on a target.
func workloadsFor(t algo.Target) []workload { return append(matrixWorkloads(t), streamWorkloads(t)...) }

// TuneBuiltin tunes this package's algorithms for c's first device, sharing the
// budget among them; zero means a minute. Later calls in c use the winners, and
// so do contexts opened later on the same cache, in any process. As with [Tune],
// the defaults are tried however small the budget is.
func TuneBuiltin(ctx context.Context, c *compute.Context, budget time.Duration) error {
	if budget < 0 {
		return fmt.Errorf("kernels.TuneBuiltin: %w", algo.Invalid("the budget %v is negative", budget))
	}
	deadline, on := time.Now().Add(cmp.Or(budget, time.Minute)), algo.TargetOf(c.Device())
	list := workloadsFor(on)
	for i, w := range list {
		result, err := w.tune(ctx, c, on, time.Until(deadline)/time.Duration(len(list)-i))
		if err != nil {
			return fmt.Errorf("kernels.TuneBuiltin: %s: %w", w.Name, err)
		}
		if err := w.Adopt(ctx, c, result.Best); err != nil {
			return fmt.Errorf("kernels.TuneBuiltin: %w", err)
		}
	}
	return nil
}

func (w workload) tune(ctx context.Context, c *compute.Context, on algo.Target, budget time.Duration) (result tune.Result, err error) {
	start, bench := time.Now(), &workbench{context: c}
	defer func() {
		for _, b := range bench.buffers {
			err = errors.Join(err, b.Close())
		}
	}()
	if err := w.prepare(ctx, bench); err != nil {
		return tune.Result{}, err
	}
	t := w.Tuning()
	t.Budget, t.Reset, t.Check = max(budget-time.Since(start), 1), bench.reset, bench.check
	t.Run = func(ctx context.Context, _ *compute.Program, choice tune.Choice) error {
		ctx, _ = w.Try(ctx, on, choice)
		return bench.run(ctx)
	}
	return tune.Search(ctx, c, t)
}
