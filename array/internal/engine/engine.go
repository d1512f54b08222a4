// Package engine computes the nodes of one context: it finds or makes their plan, and enqueues its steps.
//
// All work goes to the context's first queue. That runs in order, so a node has its memory as soon
// as its work is enqueued, and a step can reuse a buffer that an earlier one has yet to finish with.
package engine

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/array/internal/lower"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/bridge"
)

// An Engine has the arrays of one context.
type Engine struct {
	graph.Graph
	Context  *compute.Context
	profiles bool
	pooled   compute.MemoryOption
	lastCut  atomic.Pointer[compute.Event]
	planner
}

type engineKey struct{}

// Of returns a context's engine.
func Of(c *compute.Context) (*Engine, error) {
	ctx := context.Background()
	return compute.Once(ctx, c, engineKey{}, func() (*Engine, error) {
		target, err := algo.TargetOn(ctx, c.Queue())
		if err != nil {
			return nil, err
		}
		e := &Engine{Context: c, profiles: bridge.QueueOf(c.Queue()).Profiles, pooled: bridge.PooledOn(c.Queue()).(compute.MemoryOption)}
		e.Device, e.plans, e.programs = lower.DeviceFor(target), map[planKey]*plan{}, map[uint64]bool{}
		e.Supports = func(t graph.Type) error {
			if t.Part() != graph.Float64 {
				return nil
			}
			return target.Supports(t.Scalar())
		}
		return e, nil
	})
}

// A StepError is the failure of the work for one of the user's calls.
type StepError struct {
	Site graph.Site
	Err  error
}

func (e *StepError) Error() string { return e.Err.Error() }
func (e *StepError) Unwrap() error { return e.Err }

// Start enqueues the work that stores some nodes, which the caller holds.
func (e *Engine) Start(ctx context.Context, nodes ...*graph.Node) error {
	return e.start(ctx, nodes, e.planFor)
}

func (e *Engine) start(ctx context.Context, nodes []*graph.Node, planFor func(*graph.Tape) *plan) error {
	t := e.Tape(nodes)
	if len(t.Results) == 0 {
		return t.Close(nil)
	}
	r := run{Engine: e, ctx: ctx, tape: t, plan: planFor(t)}
	results, err := r.all()
	return cmp.Or(err, t.Close(results))
}

// Lighten starts the older part of a heavy node's work. It first waits for the part before, so that a loop stays close behind the device.
func (e *Engine) Lighten(n *graph.Node) error {
	ctx, cut := context.Background(), e.Cut(n)
	if len(cut) == 0 {
		return nil
	}
	var err error
	if last := e.lastCut.Load(); last != nil {
		err = last.Wait(ctx)
	}
	if err == nil {
		err = e.start(ctx, cut, e.planForCut)
	}
	if err == nil {
		var marker *compute.Event
		marker, err = e.Context.Queue().Marker()
		e.lastCut.Store(marker)
	}
	return cmp.Or(err, e.Release(cut...))
}
