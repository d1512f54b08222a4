package kernels

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/clkit/clkit/compute"
)

// A tunable is a built-in program with parameters that TuneBuiltin may set.
type tunable struct {
	name   string  // of the workload; unique for its program
	base   program // without the parameters
	params []Param // each becomes -DNAME=VALUE
}

// tuneParam lists the default and then the other values.
func tuneParam(name string, first int, values ...int) Param {
	p := Param{name, []int{first}}
	for _, v := range values {
		if v != first {
			p.Values = append(p.Values, v)
		}
	}
	return p
}

func (t tunable) with(choice Choice) program {
	p := t.base
	p.options = strings.TrimSpace(p.options + " " + strings.Join(choice.Options(), " "))
	return p
}

// untuned returns the program that calls build unless a winner is stored.
func (t tunable) untuned() program { return t.with(defaultChoice(t.params)) }

func (t tunable) tuning() Tuning {
	return Tuning{Source: t.base.source(), Params: t.params, Key: t.name}
}

// A tunedProgram is a tunable's program with its choice, which is shared and must not change.
type tunedProgram struct {
	program
	choice Choice
}

// A builtinTrial puts a candidate in the place of the winner, for one call.
type builtinTrial struct {
	choice Choice
	used   bool
}

// tunableID is the key of a builtinTrial in a context.Context, and of a tunedProgram in builtinChoices.
type tunableID struct {
	name   string
	base   program
	device uintptr
}

func (t tunable) id(on target) tunableID { return tunableID{t.name, t.base, on.device.Handle()} }

// builtinChoices spares each call a look at the cache.
func builtinChoices(ctx context.Context, c *compute.Context) (*sync.Map, error) {
	return compute.Once(ctx, c, tunableID{}, func() (*sync.Map, error) { return new(sync.Map), nil })
}

// tuned returns t's program and parameters for this call: the stored winner's, or else the defaults.
func (c *call) tuned(t tunable) (program, Choice) {
	id := t.id(c.target)
	if trial, ok := c.ctx.Value(id).(*builtinTrial); ok {
		trial.used = true
		return t.with(trial.choice), trial.choice
	}
	choices, err := builtinChoices(c.ctx, c.context)
	if err != nil {
		return t.untuned(), defaultChoice(t.params) // the launch fails for the same reason
	}
	known, ok := choices.Load(id)
	if !ok {
		slot, err := t.tuning().slot(c.ctx, c.context, c.device)
		if err != nil {
			return t.untuned(), defaultChoice(t.params)
		}
		choice, _ := slot.load()
		known, _ = choices.LoadOrStore(id, tunedProgram{t.with(choice), choice})
	}
	p := known.(tunedProgram)
	return p.program, p.choice
}

// A workload is the work on which a tunable is timed.
type workload struct {
	tunable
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

// workloads lists what each algorithm offers for tuning on a target.
var workloads []func(target) []workload

// tunes adds an algorithm's workloads to TuneBuiltin.
func tunes(family func(target) []workload) struct{} {
	workloads = append(workloads, family)
	return struct{}{}
}

func workloadsFor(t target) (list []workload) {
	for _, family := range workloads {
		list = append(list, family(t)...)
	}
	return list
}

// TuneBuiltin tunes this package's algorithms for c's first device, sharing the
// budget among them; zero means a minute. Later calls in c use the winners, and
// so do contexts opened later on the same cache, in any process. As with [Tune],
// the defaults are tried however small the budget is.
func TuneBuiltin(ctx context.Context, c *compute.Context, budget time.Duration) error {
	choices, err := builtinChoices(ctx, c)
	if err == nil && budget < 0 {
		err = invalid("the budget %v is negative", budget)
	}
	if err != nil {
		return fmt.Errorf("kernels.TuneBuiltin: %w", err)
	}
	deadline, on := time.Now().Add(cmp.Or(budget, time.Minute)), targetOf(c.Device())
	list := workloadsFor(on)
	for i, w := range list {
		result, err := w.tune(ctx, c, on, time.Until(deadline)/time.Duration(len(list)-i))
		if err != nil {
			return fmt.Errorf("kernels.TuneBuiltin: %s: %w", w.name, err)
		}
		choices.Store(w.id(on), tunedProgram{w.with(result.Best), result.Best})
	}
	return nil
}

func (w workload) tune(ctx context.Context, c *compute.Context, on target, budget time.Duration) (result TuneResult, err error) {
	start, bench := time.Now(), &workbench{context: c}
	defer func() {
		for _, b := range bench.buffers {
			err = errors.Join(err, b.Close())
		}
	}()
	if err := w.prepare(ctx, bench); err != nil {
		return TuneResult{}, err
	}
	t := w.tuning()
	t.Budget, t.Reset, t.Check = max(budget-time.Since(start), 1), bench.reset, bench.check
	t.Run = func(ctx context.Context, _ *compute.Program, choice Choice) error {
		return bench.run(context.WithValue(ctx, w.id(on), &builtinTrial{choice: choice}))
	}
	return tune(ctx, c, t)
}
