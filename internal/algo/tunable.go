package algo

import (
	"context"
	"strings"
	"sync/atomic"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/tune"
)

// A Tunable is a built-in program with parameters that TuneBuiltin may set.
type Tunable struct {
	Name   string       // of the workload; unique for its program
	Base   Program      // without the parameters
	Params []tune.Param // each becomes -DNAME=VALUE
}

// Param lists the default and then the other values.
func Param(name string, first int, values ...int) tune.Param {
	p := tune.Param{Name: name, Values: []int{first}}
	for _, v := range values {
		if v != first {
			p.Values = append(p.Values, v)
		}
	}
	return p
}

// With returns the program for a choice.
func (t Tunable) With(choice tune.Choice) Program {
	p := t.Base
	p.Options = strings.TrimSpace(p.Options + " " + strings.Join(choice.Options(), " "))
	return p
}

// Untuned returns the program that calls build unless a winner is stored.
func (t Tunable) Untuned() Program { return t.With(tune.Defaults(t.Params)) }

// Tuning describes the search for t, apart from its workload.
func (t Tunable) Tuning() tune.Tuning {
	return tune.Tuning{Source: t.Base.Source(), Params: t.Params, Key: t.Name}
}

// A tunedProgram is a tunable's program with its choice, which is shared and must not change.
type tunedProgram struct {
	Program
	choice tune.Choice
}

// A Trial puts a candidate in the place of a tunable's winner, for the calls that get its context.
type Trial struct {
	Choice tune.Choice
	Used   bool
	id     tunableID
}

type trialKey struct{}

// Try returns a context in which calls on a target use the candidate.
func (t Tunable) Try(ctx context.Context, on Target, candidate tune.Choice) (context.Context, *Trial) {
	trial := &Trial{Choice: candidate, id: t.id(on.Device)}
	return context.WithValue(ctx, trialKey{}, trial), trial
}

type tunableID struct {
	name   string
	base   Program
	device uintptr
}

func (t Tunable) id(d *devices.Device) tunableID { return tunableID{t.Name, t.Base, d.Handle()} }

// A winner is a tunable's current choice in one context. It spares each call a look at the cache.
type winner = atomic.Pointer[tunedProgram]

func (t Tunable) loadWinner(ctx context.Context, c *compute.Context, d *devices.Device) (*winner, error) {
	slot, err := t.Tuning().Slot(ctx, c, d)
	if err != nil {
		return nil, err
	}
	choice, _ := slot.Load()
	w := new(winner)
	w.Store(&tunedProgram{t.With(choice), choice})
	return w, nil
}

// Tuned returns t's program and parameters for this call: the stored winner's, or else the defaults.
func (c *Call) Tuned(t Tunable) (Program, tune.Choice) {
	if trial, ok := c.ctx.Value(trialKey{}).(*Trial); ok && trial.id == t.id(c.Device) {
		trial.Used = true
		return t.With(trial.Choice), trial.Choice
	}
	w, ok := c.space.winners.get(c, forGood, t.id(c.Device), func() (*winner, error) { return t.loadWinner(c.ctx, c.context, c.Device) })
	if !ok {
		return t.Untuned(), tune.Defaults(t.Params)
	}
	p := w.Load()
	return p.Program, p.choice
}

// Adopt has later calls on c's first device use the choice.
func (t Tunable) Adopt(ctx context.Context, c *compute.Context, choice tune.Choice) error {
	w, err := compute.Once(ctx, c, t.id(c.Device()), func() (*winner, error) { return t.loadWinner(ctx, c, c.Device()) })
	if err == nil {
		w.Store(&tunedProgram{t.With(choice), choice})
	}
	return err
}
