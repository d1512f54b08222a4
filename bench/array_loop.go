package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/clkit/clkit/array"
	"github.com/clkit/clkit/compute"
)

func init() {
	suites["array-loop"] = suite{"the time and memory of 100,000 steps that never ask for a value", runArrayLoop}
}

// Each step rolls a picture by a row and adds 1, so no two steps fuse, and the result is exact.
func runArrayLoop(ctx context.Context, _ []string) (err error) {
	const side, parts, steps = 256, 5, 20_000
	c, err := compute.NewContext()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	r := newReport("A loop with no Eval", c.Device().String(), "steps", "each", "host heap", "device memory")
	rows := array.Arange[float32](c, 0, side, 1).ExpandDims(1).BroadcastTo(side, side)
	var times []time.Duration
	u := rows
	for part := range parts {
		took, _ := timed(steps, func() error { u = u.Roll(0, 1).Add(u.Const(1)); return nil })
		var host runtime.MemStats
		runtime.ReadMemStats(&host)
		use := c.MemoryUse()
		times = append(times, took)
		r.row(fmt.Sprint((part+1)*steps), formatTime(took), humanize.Bytes(host.HeapSys), humanize.Bytes(uint64(use.Buffers+use.Idle)))
	}
	right, err := array.All(u.Equal(rows.Roll(0, parts*steps).Add(u.Const(parts * steps)))).Item(ctx)
	if err != nil || !right {
		return errors.Join(err, errors.New("the result is wrong"))
	}
	r.ratio("the last fifth's time / the second's", ratio(times[parts-1], times[1]), atMost(1.2))
	r.print()
	return nil
}
