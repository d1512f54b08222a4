package kernels

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/tune"
)

// Param is a macro of a source, and the values to try for it. The first is its default.
type Param struct {
	Name   string
	Values []int
}

// Choice gives each parameter a value.
type Choice map[string]int

// Options returns -DNAME=VALUE for each parameter, sorted by name. Append them
// to the source's own options to build the program that [Tune] timed.
func (c Choice) Options() []string { return tune.Choice(c).Options() }

// String returns the choice in the form "TILE=16 UNROLL=4".
func (c Choice) String() string { return tune.Choice(c).String() }

// Tuning describes a search for the fastest way to build a source.
// [Tuned] needs only Source, Params and Key.
type Tuning struct {
	// Source is built for each candidate, with [Choice.Options] added.
	Source compute.Source
	Params []Param
	// Key tells apart the workloads of one source, such as small and large inputs.
	Key string
	// Budget is the time after which no further candidate starts. Zero means 10 seconds.
	Budget time.Duration

	// Reset, if set, comes before each Run and is not timed. It restores the
	// inputs and spoils the output, so that a candidate which writes nothing
	// does not pass on the work of the one before.
	Reset func(ctx context.Context) error
	// Run does the work once and waits for it. It is what is timed.
	Run func(ctx context.Context, p *compute.Program, choice Choice) error
	// Check follows a Run, and returns an error if its output is wrong.
	Check func(ctx context.Context) error
}

// TuneResult is the outcome of [Tune].
type TuneResult struct {
	Best Choice
	// Trials lists the candidates in the order tried. The first is the default.
	Trials []Trial
	// Stored reports whether the cache took the winner. If not, as when it is
	// off or read-only, [Tuned] knows the winner only in the same context.
	Stored bool
}

// Trial is what became of one candidate.
type Trial struct {
	Choice Choice
	Time   time.Duration // the median of its runs; 0 if it was rejected
	Err    error         // why it was rejected
}

const defaultTuneBudget = 10 * time.Second

// Tune times the candidates, and stores the fastest right one for [Tuned] under
// c's first device, which is where Run should work.
//
// It starts with the defaults, goes on to the candidates that differ from the
// best so far in one parameter, and samples the rest, until all are tried or the
// budget is spent. The defaults are kept unless another is at least 2% faster.
//
// A candidate is rejected if it does not build, or if Run or Check fails. If all
// are, the error wraps the reason of the first, and the result still lists the
// trials. An error from Reset, or the end of ctx, stops the search and stores nothing.
func Tune(ctx context.Context, c *compute.Context, t Tuning) (TuneResult, error) {
	var found tune.Result
	err := t.validate()
	if err == nil {
		found, err = tune.Search(ctx, c, t.inner())
	}
	result := TuneResult{Best: Choice(found.Best), Stored: found.Stored}
	for _, trial := range found.Trials {
		result.Trials = append(result.Trials, Trial{Choice(trial.Choice), trial.Time, trial.Err})
	}
	if err != nil {
		return result, fmt.Errorf("kernels.Tune: %w", err)
	}
	return result, nil
}

// Tuned returns the winner that [Tune] stored for c's first device, or else the
// defaults and false. It builds and times nothing. A winner lasts as long as its
// cache entry, and holds only for the same source, options, parameters, Key and driver.
func Tuned(ctx context.Context, c *compute.Context, t Tuning) (Choice, bool) {
	inner := t.inner()
	if slot, err := inner.Slot(ctx, c, c.Device()); err == nil {
		winner, stored := slot.Load()
		return Choice(winner), stored
	}
	return Choice(tune.Defaults(inner.Params)), false
}

var macroName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (t Tuning) validate() error {
	switch {
	case t.Run == nil || t.Check == nil:
		return algo.Invalid("a tuning needs both Run and Check")
	case len(t.Params) == 0:
		return algo.Invalid("a tuning needs at least one parameter")
	case t.Budget < 0:
		return algo.Invalid("the budget %v is negative", t.Budget)
	}
	seen := map[string]bool{}
	for _, p := range t.Params {
		switch {
		case !macroName.MatchString(p.Name):
			return algo.Invalid("parameter %q is not a macro's name", p.Name)
		case seen[p.Name]:
			return algo.Invalid("parameter %s is listed twice", p.Name)
		case len(p.Values) == 0:
			return algo.Invalid("parameter %s has no values", p.Name)
		case len(slices.Compact(slices.Sorted(slices.Values(p.Values)))) < len(p.Values):
			return algo.Invalid("parameter %s lists a value twice", p.Name)
		}
		seen[p.Name] = true
	}
	return nil
}

// inner returns t in the types of the search.
func (t Tuning) inner() tune.Tuning {
	inner := tune.Tuning{Source: t.Source, Key: t.Key, Budget: cmp.Or(t.Budget, defaultTuneBudget), Reset: t.Reset, Check: t.Check}
	inner.Run = func(ctx context.Context, p *compute.Program, choice tune.Choice) error {
		return t.Run(ctx, p, Choice(choice))
	}
	for _, p := range t.Params {
		inner.Params = append(inner.Params, tune.Param(p))
	}
	return inner
}
