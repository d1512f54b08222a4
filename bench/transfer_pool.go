package main

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
)

// measurePool times a buffer's whole life. Drivers allocate only at the first
// use, so both sides write four bytes. Each round waits for the device.
func (b transferBench) measurePool(ctx context.Context) error {
	const buffers = 10 // in a round
	size, rounds, judged := b.scale(16<<20, 31)
	c, background, word := b.context, context.Background(), []byte{1, 2, 3, 4}
	round := func(life func() error) turn {
		return func() (time.Duration, error) {
			start := time.Now()
			_, err := timed(buffers, life)
			err = errors.Join(err, b.bare.Queue.Finish(), c.Queue().Finish(background))
			return time.Since(start) / buffers, err
		}
	}
	for _, zeroed := range []bool{false, true} {
		name, opts := "zeroed", []compute.MemoryOption{compute.Pooled()}
		if !zeroed {
			name, opts = "Uninitialized", append(opts, compute.Uninitialized())
		}
		bare := func() error {
			memory, err := cl.Context(c.Handle()).NewBuffer(cl.MemReadWrite, size)
			if err != nil {
				return err
			}
			if zeroed {
				err = b.bare.Fill(memory, 0, size, make([]byte, min(size&-size, 16))) // the pattern that clkit uses
			}
			return errors.Join(err, b.bare.Write(memory, 0, word), memory.Release())
		}
		pooled := func() error {
			buffer, err := compute.NewBuffer[byte](c, size, opts...)
			if err != nil {
				return err
			}
			head, err := buffer.Slice(0, len(word))
			return errors.Join(err, head.Write(background, word), buffer.Close())
		}
		medians, err := alternate(ctx, rounds, round(bare), round(pooled))
		if err != nil {
			return err
		}
		name = "allocate, use and release " + humanize.IBytes(uint64(size)) + ", Pooled, " + name
		b.report.row(name, formatTime(medians[0]), formatTime(medians[1]))
		logRatio("pool", name, "bare calls", ratio(medians[0], medians[1]))
		b.report.ratio(name+", speed / bare", ratio(medians[0], medians[1]), atLeast(10).onlyIf(judged))
	}
	return b.checkPool(ctx, size)
}

// checkPool sees that memory comes back from the pool zeroed.
func (b transferBench) checkPool(ctx context.Context, size int) error {
	for range 2 {
		buffer, err := compute.NewBuffer[byte](b.context, size, compute.Pooled())
		if err != nil {
			return err
		}
		content, err := buffer.Download(ctx)
		if err := errors.Join(err, buffer.Fill(ctx, 0xff), buffer.Close()); err != nil {
			return err
		}
		if !bytes.Equal(content, make([]byte, size)) {
			return errors.New("a pooled buffer is not zeroed")
		}
	}
	return nil
}
