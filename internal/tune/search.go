package tune

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/clkit/clkit/compute"
)

const (
	// A candidate is timed at least leastRuns times, and for at least leastTime.
	leastRuns = 3
	leastTime = 10 * time.Millisecond
	// hopelessRatio is how many times slower than the best a candidate must be to be timed only once.
	hopelessRatio = 3
	// margin is the share of the defaults' time to beat, so that noise does not unseat them.
	margin = 0.98
)

// A search is one run of Tune.
type search struct {
	Tuning
	context *compute.Context

	trials []Trial
	tried  map[string]bool
	best   Trial // without a Choice until one has passed
}

func (s *search) find(ctx context.Context, budget time.Duration) (Choice, error) {
	s.tried = map[string]bool{}
	deadline := time.Now().Add(budget)
	random := rand.New(rand.NewPCG(1, 2))
	for choice := Defaults(s.Params); choice != nil; choice = s.next(random) {
		trial, err := s.try(ctx, choice)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
		s.trials, s.tried[choice.String()] = append(s.trials, trial), true
		if trial.Err == nil && (s.best.Choice == nil || trial.Time < s.best.Time) {
			s.best = trial
		}
		if time.Now().After(deadline) {
			break
		}
	}
	first := s.trials[0]
	if s.best.Choice == nil {
		return nil, fmt.Errorf("all %d candidates tried were rejected; the first, %v, for %w", len(s.trials), first.Choice, first.Err)
	}
	if first.Err == nil && float64(s.best.Time) >= margin*float64(first.Time) {
		return maps.Clone(first.Choice), nil
	}
	return maps.Clone(s.best.Choice), nil
}

// next returns an untried neighbour of the best, or else any untried choice, or nil.
func (s *search) next(random *rand.Rand) Choice {
	size := 1.0 // may be far beyond an int
	for _, p := range s.Params {
		size *= float64(len(p.Values))
	}
	if float64(len(s.trials)) >= size {
		return nil
	}
	if choice := s.neighbour(); choice != nil {
		return choice
	}
	for {
		choice := Choice{}
		for _, p := range s.Params {
			choice[p.Name] = p.Values[random.IntN(len(p.Values))]
		}
		if !s.tried[choice.String()] {
			return choice
		}
	}
}

// neighbour takes the parameters in turn, so that one with many values does not use up the budget.
func (s *search) neighbour() Choice {
	if s.best.Choice == nil {
		return nil
	}
	for i := range s.Params {
		p := s.Params[(len(s.trials)-1+i)%len(s.Params)]
		choice := maps.Clone(s.best.Choice)
		for _, value := range p.Values {
			if choice[p.Name] = value; !s.tried[choice.String()] {
				return choice
			}
		}
	}
	return nil
}

// try judges a candidate. An error ends the whole search.
func (s *search) try(ctx context.Context, choice Choice) (Trial, error) {
	reject := func(what string, err error) (Trial, error) {
		return Trial{Choice: choice, Err: fmt.Errorf("%s: %w", what, err)}, nil
	}
	p, err := s.context.Build(ctx, s.candidate(choice))
	if err != nil {
		return reject("a failed build", err)
	}
	defer func() { _ = p.Close() }() // it only drops a handle

	// The first run is not timed, as drivers finish compiling in it. It and the last are checked.
	var times []time.Duration
	var total time.Duration
	for warm, done, start := false, false, time.Now(); !done; warm = true {
		if s.Reset != nil {
			if err := s.Reset(ctx); err != nil {
				return Trial{}, fmt.Errorf("resetting: %w", err)
			}
		}
		own, before := maps.Clone(choice), time.Now()
		if err := cmp.Or(s.Run(ctx, p, own), ctx.Err()); err != nil {
			return reject("a failed run", err)
		}
		if warm {
			took := time.Since(before)
			times, total = append(times, took), total+took
			done = len(times) >= leastRuns && time.Since(start) >= leastTime && total > 0 || slices.Min(times) > s.hopeless()
		}
		if !warm || done {
			if err := s.Check(ctx); err != nil {
				return reject("a wrong output", err)
			}
			start = time.Now()
		}
	}
	slices.Sort(times)
	// Windows's clock may not tick in most runs. Then the mean still tells candidates apart.
	return Trial{Choice: choice, Time: cmp.Or(times[len(times)/2], total/time.Duration(len(times)))}, nil
}

// hopeless returns the time beyond which one run settles the matter. A short run may just have been unlucky.
func (s *search) hopeless() time.Duration {
	if s.best.Choice == nil {
		return math.MaxInt64
	}
	return max(hopelessRatio*s.best.Time, leastTime)
}
