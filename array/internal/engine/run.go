package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/array/internal/lower"
	"github.com/clkit/clkit/array/internal/schedule"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/bridge"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
)

// A run enqueues a plan for one tape.
type run struct {
	*Engine
	ctx  context.Context
	tape *graph.Tape
	plan *plan

	buffers []*compute.Buffer[byte] // as the plan numbers them
	spare   []*compute.Buffer[byte]
	// unreturned is about the bytes that go back to the pool only once the host has seen their commands end.
	unreturned int64
}

// all returns the results, or nil if it fails.
func (r *run) all() (results []graph.Result, err error) {
	inputs := len(r.tape.Inputs)
	r.buffers = make([]*compute.Buffer[byte], len(r.plan.Buffers))
	for i, in := range r.tape.Inputs {
		r.buffers[i] = in.Buffer
	}
	for i, step := range r.plan.Steps {
		if err = r.step(step, r.plan.kernels[i]); err != nil {
			if _, named := errors.AsType[*StepError](err); !named {
				err = &StepError{r.tape.Entries[step.Entry].Site, err}
			}
			r.spare = append(r.spare, r.buffers[inputs:]...)
			break
		}
	}
	if err = cmp.Or(err, r.closeSpare()); err != nil {
		return nil, err
	}

	made := make([]*graph.Memory, len(r.buffers))
	for i, place := range r.plan.Results {
		b, size := place.Buffer, r.tape.Entries[r.tape.Results[i]].Type.Size()
		if b < inputs {
			made[b] = r.tape.Inputs[b].Memory
			place.Layout.Offset += r.base(b) / size
		} else if made[b] == nil {
			made[b] = &graph.Memory{Buffer: r.buffers[b]}
			bridge.Watch(r.buffers[b])
		}
		results = append(results, graph.Result{Memory: made[b], Layout: place.Layout})
	}
	return results, nil
}

// base returns the bytes in a buffer from which the plan's layouts count.
func (r *run) base(buffer int) int {
	if buffer < len(r.tape.Inputs) {
		return r.tape.Inputs[buffer].Base
	}
	return 0
}

func (r *run) step(step *schedule.Step, k *lower.Kernel) (err error) {
	e, ctx := r.tape.Entries[step.Entry], r.ctx
	for _, b := range step.Makes {
		if r.buffers[b], err = r.allocate(r.plan.Buffers[b].Size); err != nil {
			return fmt.Errorf("for the shape %s: %w", graph.Describe(e.Shape), err)
		}
	}
	if r.profiles {
		ctx = algo.WithOrigin(ctx, e.Site.String())
	}
	if k != nil {
		err = r.launch(ctx, k)
	} else if step.Kernel == nil {
		err = r.call(ctx, step, e)
	}
	for _, b := range step.Frees {
		r.spare, r.buffers[b] = append(r.spare, r.buffers[b]), nil
	}
	return err
}

func (r *run) allocate(size int) (*compute.Buffer[byte], error) {
	if i := slices.IndexFunc(r.spare, func(b *compute.Buffer[byte]) bool { return b.Len() == size }); i >= 0 {
		b := r.spare[i]
		r.spare = slices.Delete(r.spare, i, i+1)
		return b, nil
	}
	idle := r.unreturned
	for _, b := range r.spare {
		idle += int64(b.Len())
	}
	if idle > r.Device.Limits.GlobalMemory/16 {
		if err := r.drain(); err != nil {
			return nil, err
		}
	}
	b, err := compute.NewBuffer[byte](r.Context, size, r.pooled)
	if errors.Is(err, compute.ErrOutOfMemory) && r.drain() == nil {
		b, err = compute.NewBuffer[byte](r.Context, size, r.pooled)
	}
	return b, err
}

// drain returns to the pool all that the steps so far no longer need.
func (r *run) drain() error {
	r.unreturned = 0
	return cmp.Or(r.closeSpare(), r.Context.Queue().Finish(r.ctx))
}

func (r *run) closeSpare() (err error) {
	for _, b := range r.spare {
		err = cmp.Or(err, b.Close())
	}
	r.spare = nil
	return err
}

func (r *run) launch(ctx context.Context, k *lower.Kernel) error {
	numbers := slices.Clone(k.Numbers)
	for _, p := range k.Patches {
		switch p.Source {
		case lower.BufferBase:
			numbers[p.Number] += int64(r.base(p.Index) / p.Unit)
		case lower.BufferLength:
			numbers[p.Number] += int64(r.buffers[p.Index].Len() / p.Unit)
		case lower.ConstantBits:
			numbers[p.Number] += int64(r.tape.Entries[p.Index].Bits)
		}
	}
	args := make([]any, 2, 8+len(k.Buffers))
	for vector := range slices.Chunk(numbers, lower.VectorLength) {
		args = append(args, algo.Value(cl.Bytes(vector)))
	}
	for _, b := range k.Buffers {
		if r.buffers[b].Context() == nil {
			return errs.Closed("context, or a wrapped buffer,")
		}
		args = append(args, algo.BufferOf(r.buffers[b]))
	}

	// A kernel that checks indices is waited for, so that no later one takes its results for right.
	c, err := algo.Start(ctx, r.Context.Queue(), algo.Options{Name: "array", NoWait: len(k.Checks) == 0})
	if err != nil {
		return err
	}
	if k.PartialBytes > 0 {
		args = append(args, c.Scratch(algo.Byte, k.PartialBytes))
		r.unreturned += int64(k.PartialBytes)
	} else if k.Partials {
		args = append(args, algo.Buffer{})
	}
	for _, check := range k.Checks {
		site, f := r.tape.Entries[check.Index].Site, r.tape.Entries[check.Index].Func
		if f != nil {
			args = append(args, c.PanicCheck(func(panic [3]int64) error { return &StepError{site, f.Explain(panic)} }))
			continue
		}
		args = append(args, c.Check(func(_, index int64) error {
			return &StepError{site, errs.Invalid("the index %d is out of range for an axis of length %d", index, check.Length)}
		}))
	}
	for _, l := range k.Launches {
		args[0], args[1] = l.Lengths, l.Cut
		c.Launch(k.Program, lower.KernelName, l.Grid, args...)
	}
	return c.Finish()
}

func (r *run) call(ctx context.Context, step *schedule.Step, e graph.Entry) error {
	operands := make([]graph.Operand, len(step.Operands))
	for i, place := range step.Operands {
		of := r.tape.Entries[e.Operands[i]]
		start := r.base(place.Buffer) + place.Layout.Offset*of.Type.Size()
		bytes, err := r.buffers[place.Buffer].Slice(start, start+place.Layout.Span(of.Shape)*of.Type.Size())
		if err != nil {
			return err
		}
		operands[i] = graph.Operand{Bytes: bytes, Layout: graph.Layout{Strides: place.Layout.Strides}}
	}
	if r.unreturned > r.Device.Limits.GlobalMemory/16 {
		if err := r.drain(); err != nil {
			return err
		}
	}
	r.unreturned += int64(e.Size()) // for its scratch memory
	return e.Call.Run(ctx, r.buffers[step.Result], operands)
}
