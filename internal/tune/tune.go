// Package tune searches for the fastest values of a source's macros, and keeps
// each winner in the cache, where later contexts find it.
package tune

import (
	"context"
	"errors"
	"fmt"
	"maps"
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

// Options returns -DNAME=VALUE for each parameter, sorted by name.
func (c Choice) Options() []string {
	var options []string
	for _, name := range slices.Sorted(maps.Keys(c)) {
		options = append(options, fmt.Sprintf("-D%s=%d", name, c[name]))
	}
	return options
}

func (c Choice) String() string {
	return strings.ReplaceAll(strings.Join(c.Options(), " "), "-D", "")
}

// Tuning describes a search, as kernels.Tuning does for users.
type Tuning struct {
	Source       compute.Source
	Params       []Param
	Key          string
	Budget       time.Duration
	Reset, Check func(context.Context) error
	Run          func(context.Context, *compute.Program, Choice) error
}

// Trial is what became of one candidate.
type Trial struct {
	Choice Choice
	Time   time.Duration
	Err    error
}

// Result is the outcome of a search.
type Result struct {
	Best   Choice
	Trials []Trial
	Stored bool
}

// Search times the candidates on c's first device, and stores the fastest right one.
func Search(ctx context.Context, c *compute.Context, t Tuning) (Result, error) {
	slot, err := t.Slot(ctx, c, c.Device())
	if err != nil {
		return Result{}, err
	}
	s := search{Tuning: t, context: c}
	best, err := s.find(ctx, t.Budget)
	result := Result{Best: best, Trials: s.trials}
	if err == nil {
		result.Stored = slot.Store(ctx, best)
	}
	return result, errors.Join(err, ctx.Err())
}

// candidate returns the source with a choice. It has no name, or each loser would leave a record.
func (t Tuning) candidate(choice Choice) compute.Source {
	s := t.Source
	s.Name, s.Options = "", slices.Concat(s.Options, choice.Options())
	return s
}

// Defaults gives each parameter its first value.
func Defaults(params []Param) Choice {
	choice := Choice{}
	for _, p := range params {
		if len(p.Values) > 0 {
			choice[p.Name] = p.Values[0]
		}
	}
	return choice
}
