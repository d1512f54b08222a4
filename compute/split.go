package compute

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/clkit/clkit/internal/errs"
)

// piecesPerDevice trades the cost of a launch against an even finish.
const piecesPerDevice = 8

// Split covers the range from 0 to n with calls of work, on one goroutine and
// queue for each device. A device takes the next piece when its call returns, so
// work should wait for its commands, and faster devices then do more. Each lo
// is a multiple of grain. The first error cancels the rest.
//
// OpenCL lets only one device at a time write a buffer, so give each piece a
// buffer or a [Buffer.Slice] of its own.
func (c *Context) Split(ctx context.Context, n, grain int, work func(ctx context.Context, q *Queue, lo, hi int) error) error {
	if _, err := c.enter(); err != nil {
		return err
	}
	defer c.leave()
	if n < 0 || grain < 1 {
		return errs.Invalid("cannot split %d items with a grain of %d", n, grain)
	}
	step := max(n/grain/(piecesPerDevice*len(c.queues)), 1) * grain
	pieces := n/step + min(n%step, 1)
	var next atomic.Int64
	next.Store(int64(len(c.queues)))
	group, ctx := errgroup.WithContext(ctx)
	for first, q := range c.queues {
		group.Go(func() error {
			for piece := first; piece < pieces; piece = int(next.Add(1)) - 1 {
				if err := ctx.Err(); err != nil {
					return err
				}
				lo := piece * step
				if err := work(ctx, q, lo, lo+min(step, n-lo)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
