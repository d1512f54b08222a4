package main

import (
	"context"

	"github.com/clkit/clkit/compute"
)

const dt, softening = 0.01, 0.004

// A frame is one state of the bodies. Two take turns.
type frame struct {
	device *compute.Buffer[GravityBody]
	host   []GravityBody  // pinned, so that a copy can run beside a kernel
	copied *compute.Event // from device to host
}

func newFrame(ctx context.Context, c *compute.Context, bodies []GravityBody) (*frame, error) {
	device, err := compute.Upload(ctx, c, bodies)
	if err != nil {
		return nil, err
	}
	pinned, err := compute.NewPinned[GravityBody](c, len(bodies))
	if err != nil {
		return nil, err
	}
	host, err := pinned.Slice()
	return &frame{device: device, host: host}, err
}

// simulate shows each step's bodies to observe, which must not keep the slice.
func simulate(ctx context.Context, c *compute.Context, bodies []GravityBody, steps int, observe func([]GravityBody)) error {
	gravity, err := BuildGravity(ctx, c)
	if err != nil {
		return err
	}
	transfers, err := c.NewQueue()
	if err != nil {
		return err
	}
	now, err := newFrame(ctx, c, bodies)
	if err != nil {
		return err
	}
	next, err := newFrame(ctx, c, bodies)
	if err != nil {
		return err
	}
	show := func(f *frame) error {
		err := f.copied.Wait(ctx)
		if err == nil {
			observe(f.host)
		}
		return err
	}

	for step := range steps {
		// The frame next is free, as the previous round has shown it.
		computed, err := gravity.LaunchAdvance(c.Queue(), compute.Grid(len(bodies)), next.device, now.device, dt, softening)
		if err != nil {
			return err
		}
		next.copied, err = next.device.StartRead(next.host, compute.On(transfers), compute.After(computed))
		if err != nil {
			return err
		}
		if step > 0 {
			if err := show(now); err != nil {
				return err
			}
		}
		now, next = next, now
	}
	return show(now)
}
