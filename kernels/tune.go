package kernels

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/clkit/clkit/compute"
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
func (c Choice) Options() []string {
	var options []string
	for _, name := range slices.Sorted(maps.Keys(c)) {
		options = append(options, fmt.Sprintf("-D%s=%d", name, c[name]))
	}
	return options
}

// String returns the choice in the form "TILE=16 UNROLL=4".
func (c Choice) String() string {
	return strings.ReplaceAll(strings.Join(c.Options(), " "), "-D", "")
}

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
	result, err := tune(ctx, c, t)
	if err != nil {
		return result, fmt.Errorf("kernels.Tune: %w", err)
	}
	return result, nil
}

func tune(ctx context.Context, c *compute.Context, t Tuning) (TuneResult, error) {
	if err := t.validate(); err != nil {
		return TuneResult{}, err
	}
	slot, err := t.slot(ctx, c, c.Device())
	if err != nil {
		return TuneResult{}, err
	}
	s := tuneSearch{Tuning: t, context: c}
	best, err := s.find(ctx, cmp.Or(t.Budget, defaultTuneBudget))
	result := TuneResult{Best: best, Trials: s.trials}
	if err == nil {
		result.Stored = slot.store(ctx, best)
	}
	return result, errors.Join(err, ctx.Err())
}

// Tuned returns the winner that [Tune] stored for c's first device, or else the
// defaults and false. It builds and times nothing. A winner lasts as long as its
// cache entry, and holds only for the same source, options, parameters, Key and driver.
func Tuned(ctx context.Context, c *compute.Context, t Tuning) (Choice, bool) {
	if slot, err := t.slot(ctx, c, c.Device()); err == nil {
		return slot.load()
	}
	return defaultChoice(t.Params), false
}

var macroName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (t Tuning) validate() error {
	switch {
	case t.Run == nil || t.Check == nil:
		return invalid("a tuning needs both Run and Check")
	case len(t.Params) == 0:
		return invalid("a tuning needs at least one parameter")
	case t.Budget < 0:
		return invalid("the budget %v is negative", t.Budget)
	}
	seen := map[string]bool{}
	for _, p := range t.Params {
		switch {
		case !macroName.MatchString(p.Name):
			return invalid("parameter %q is not a macro's name", p.Name)
		case seen[p.Name]:
			return invalid("parameter %s is listed twice", p.Name)
		case len(p.Values) == 0:
			return invalid("parameter %s has no values", p.Name)
		case len(slices.Compact(slices.Sorted(slices.Values(p.Values)))) < len(p.Values):
			return invalid("parameter %s lists a value twice", p.Name)
		}
		seen[p.Name] = true
	}
	return nil
}

// candidate returns the source with a choice. It has no name, or each loser would leave a record.
func (t Tuning) candidate(choice Choice) compute.Source {
	s := t.Source
	s.Name, s.Options = "", slices.Concat(s.Options, choice.Options())
	return s
}

func defaultChoice(params []Param) Choice {
	choice := Choice{}
	for _, p := range params {
		if len(p.Values) > 0 {
			choice[p.Name] = p.Values[0]
		}
	}
	return choice
}
