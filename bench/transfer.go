package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
)

func init() {
	suites["transfer"] = suite{"uploads, downloads and pooled buffers, beside the bare driver calls", runTransfer}
}

// A transferCase is one size and kind of host memory. Small ones are judged by time, the rest by speed.
type transferCase struct {
	size             int
	pinned           bool
	rounds           int
	upload, download target
}

const transferSmall = 1 << 20

var transferCases = []transferCase{
	{size: 4, rounds: 101, upload: atMost(1.15), download: atMost(1.15)},
	{size: 4 << 10, rounds: 101, upload: atMost(1.15), download: atMost(1.15)},
	{size: 64 << 10, rounds: 101, upload: atMost(1.15), download: atMost(1.15)},
	{size: transferSmall, rounds: 51, upload: atMost(1.15), download: atMost(1.15)},
	{size: 16 << 20, rounds: 31},
	{size: 64 << 20, rounds: 15},
	{size: 1 << 30, rounds: 5, upload: atLeast(3), download: atLeast(1.5)},
	{size: 256 << 20, pinned: true, rounds: 15, upload: atLeast(0.95), download: atLeast(0.95)},
}

// transferBench is what the cases share.
type transferBench struct {
	context *compute.Context
	bare    *cl.Command // blocks
	report  *report
	limit   int // on sizes
	rounds  int // 0 for each case's own
}

func runTransfer(ctx context.Context, args []string) (err error) {
	flags := flag.NewFlagSet("transfer", flag.ExitOnError)
	limit := flags.Int("max", 1<<30, "scale sizes down to this many `bytes`; targets then no longer apply")
	rounds := flags.Int("rounds", 0, "rounds of each case (default 5 to 101, by size)")
	_ = flags.Parse(args)
	if *limit < 4 {
		return errors.New("-max must be at least 4")
	}
	c, err := compute.NewContext(compute.WithCache(cache.Off))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	// Not clkit's own queue: once its handle is out, clkit must allow for commands that it has not seen.
	queue, err := cl.Context(c.Handle()).NewQueue(cl.Device(c.Device().Handle()), 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, queue.Release()) }()
	b := transferBench{
		context: c, bare: cl.NewCommand(queue), rounds: *rounds,
		limit:  int(min(int64(*limit), c.Device().Limits().MaxBuffer)),
		report: newReport("Transfers", c.Device().String(), "", "bare", "clkit", "clkit, cancellable"),
	}
	defer b.bare.Free()
	b.bare.Blocking = true
	for _, tc := range transferCases {
		if err := b.measure(ctx, tc); err != nil {
			return fmt.Errorf("%s: %w", humanize.IBytes(uint64(tc.size)), err)
		}
	}
	if err := b.measurePool(ctx); err != nil {
		return fmt.Errorf("pool: %w", err)
	}
	b.report.print()
	return nil
}

// scale fits a case to the flags and the device. Targets apply on NVIDIA, at full size.
func (b transferBench) scale(size, rounds int) (scaledSize, scaledRounds int, judged bool) {
	if b.rounds != 0 {
		rounds = b.rounds
	}
	return min(size, b.limit), rounds, size <= b.limit && onPlatform(b.context.Device(), platformNVIDIA)
}

// hostMemory returns ordinary or pinned memory, and the function that frees it.
func (b transferBench) hostMemory(size int, pinned bool) ([]byte, func() error, error) {
	if !pinned {
		return make([]byte, size), func() error { return nil }, nil
	}
	mapping, err := compute.NewPinned[byte](b.context, size)
	if err != nil {
		return nil, mapping.Close, err
	}
	memory, err := mapping.Slice()
	return memory, mapping.Close, err
}

// measure moves one slice to another through a buffer. What one contender uploads
// the next downloads, so that no mistake can undo itself on the way back.
func (b transferBench) measure(ctx context.Context, tc transferCase) (err error) {
	size, rounds, judged := b.scale(tc.size, tc.rounds)
	src, freeSrc, srcErr := b.hostMemory(size, tc.pinned)
	dst, freeDst, dstErr := b.hostMemory(size, tc.pinned)
	buffer, bufferErr := compute.NewBuffer[byte](b.context, size)
	defer func() { err = errors.Join(err, buffer.Close(), freeSrc(), freeDst()) }()
	if err := errors.Join(srcErr, dstErr, bufferErr); err != nil {
		return err
	}
	handle, _ := buffer.Handle()
	cancellable, cancel := context.WithCancel(ctx)
	defer cancel()
	small, calls, contexts := tc.size <= transferSmall, 1, []context.Context{context.Background()}
	if small {
		calls, contexts = 10, append(contexts, cancellable)
	}
	uploads := []func() error{func() error { return b.bare.Write(cl.Mem(handle), 0, src) }}
	downloads := []func() error{func() error { return b.bare.Read(cl.Mem(handle), 0, dst) }}
	for _, ctx := range contexts {
		uploads = append(uploads, func() error { return buffer.Write(ctx, src) })
		downloads = append(downloads, func() error { return buffer.Read(ctx, dst) })
	}

	_, _ = rand.NewChaCha8([32]byte{}).Read(src) // it cannot fail
	n := len(uploads)
	var turns []turn
	for i := range n {
		turns = append(turns, func() (time.Duration, error) {
			for at := 0; at < len(src); at += 4096 {
				src[at]++ // so that no page is right from an earlier round
			}
			took, err := timed(calls, uploads[i])
			return took, errors.Join(err, b.bare.Queue.Finish(), b.context.Queue().Finish(ctx))
		}, func() (time.Duration, error) {
			took, err := timed(calls, downloads[(i+1)%n])
			if err == nil && !bytes.Equal(src, dst) {
				err = errors.New("the download differs from the upload")
			}
			return took, err
		})
	}
	medians, err := alternate(ctx, rounds, turns...)
	if err != nil {
		return err
	}
	up, down := make([]time.Duration, n), make([]time.Duration, n)
	for i := range n {
		up[i], down[(i+1)%n] = medians[2*i], medians[2*i+1]
	}
	name := humanize.IBytes(uint64(size))
	if tc.pinned {
		name += " pinned"
	}
	b.show("upload "+name, size, small, up, tc.upload.onlyIf(judged))
	b.show("download "+name, size, small, down, tc.download.onlyIf(judged))
	return nil
}

// show takes the times of the bare call, of clkit and, if small, of clkit with a cancellable context.
func (b transferBench) show(name string, size int, small bool, times []time.Duration, want target) {
	logRatio("transfer", name, "bare calls", ratio(times[0], times[1]))
	if small {
		b.report.row(name, formatTime(times[0]), formatTime(times[1]), formatTime(times[2]))
		b.report.ratio(name+", time / bare", ratio(times[1], times[0]), want)
		b.report.ratio(name+", cancellable, time / bare", ratio(times[2], times[0]), want)
		return
	}
	speed := func(took time.Duration) string { return formatNumber(float64(size)/took.Seconds()/1e9) + " GB/s" }
	b.report.row(name, speed(times[0]), speed(times[1]))
	b.report.ratio(name+", speed / bare", ratio(times[0], times[1]), want)
}
