package algo

import (
	"context"
	"strings"
	"sync"

	"github.com/clkit/clkit/compute"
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

// A Trial puts a candidate in the place of the winner, for one call.
type Trial struct {
	Choice tune.Choice
	Used   bool
}

// tunableID is the key of a Trial in a context.Context, and of a tunedProgram in Choices.
type tunableID struct {
	name   string
	base   Program
	device uintptr
}

// ID identifies t on a device.
func (t Tunable) ID(on Target) tunableID { return tunableID{t.Name, t.Base, on.Device.Handle()} }

// Choices spares each call a look at the cache.
func Choices(ctx context.Context, c *compute.Context) (*sync.Map, error) {
	return compute.Once(ctx, c, tunableID{}, func() (*sync.Map, error) { return new(sync.Map), nil })
}

// Tuned returns t's program and parameters for this call: the stored winner's, or else the defaults.
func (c *Call) Tuned(t Tunable) (Program, tune.Choice) {
	id := t.ID(c.Target)
	if trial, ok := c.ctx.Value(id).(*Trial); ok {
		trial.Used = true
		return t.With(trial.Choice), trial.Choice
	}
	choices, err := Choices(c.ctx, c.context)
	if err != nil {
		return t.Untuned(), tune.Defaults(t.Params) // the launch fails for the same reason
	}
	known, ok := choices.Load(id)
	if !ok {
		slot, err := t.Tuning().Slot(c.ctx, c.context, c.Device)
		if err != nil {
			return t.Untuned(), tune.Defaults(t.Params)
		}
		choice, _ := slot.Load()
		known, _ = choices.LoadOrStore(id, tunedProgram{t.With(choice), choice})
	}
	p := known.(tunedProgram)
	return p.Program, p.choice
}

// Adopt has later calls on c's first device use the winner.
func (t Tunable) Adopt(ctx context.Context, c *compute.Context, winner tune.Choice) error {
	choices, err := Choices(ctx, c)
	if err == nil {
		choices.Store(tunableID{t.Name, t.Base, c.Device().Handle()}, tunedProgram{t.With(winner), winner})
	}
	return err
}
