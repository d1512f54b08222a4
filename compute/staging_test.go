package compute_test

import (
	"context"
	"os"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func stagingContext(t *testing.T) *compute.Context {
	if testenv.Is(t, testenv.Oclgrind) && os.Getenv("OCLGRIND_DATA_RACES") != "" {
		t.Skip("the simulator's race detector is slow on large buffers, and no kernel runs here")
	}
	c := testenv.Context(t)
	c.StageAlways()
	return c
}

func TestStagedTransfers(t *testing.T) {
	ctx, c := t.Context(), stagingContext(t)
	for _, bytes := range []int{compute.StagingThreshold, compute.StagingThreshold + 3*compute.StagingChunk/2 + 4} {
		n := bytes / 4
		whole := must(compute.NewBuffer[int32](c, n+2))(t)
		b, want := must(whole.Slice(1, n+1))(t), counting(n, 1)
		must(b.StartFill(-1))(t) // the write must come after this
		check(t, b.Write(context.Background(), want))
		// StartRead is never staged, so a mistake cannot cancel itself out.
		got := make([]int32, n+2)
		check(t, must(whole.StartRead(got))(t).Wait(ctx))
		sameElements(t, got, slices.Concat([]int32{0}, want, []int32{0}))

		var group errgroup.Group
		results := [2][]int32{got[:n], make([]int32, n)}
		for _, result := range results {
			group.Go(func() error { return b.Read(ctx, result) })
		}
		check(t, group.Wait())
		sameElements(t, results[0], want)
		sameElements(t, results[1], want)
		check(t, whole.Close())
	}
	if c.StagingChunks() == 0 {
		t.Error("nothing was staged")
	}
}

func TestStagingUnderCancelAndClose(t *testing.T) {
	c := stagingContext(t)
	want := counting(compute.StagingThreshold/4, 1)
	b, got := must(compute.Upload(t.Context(), c, want))(t), make([]int32, len(want))
	for delay := range 4 {
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(delay)*time.Millisecond)
		if err := b.Read(ctx, got); err != nil {
			refused(t, err, context.DeadlineExceeded)
		}
		cancel()
		clear(got)
		check(t, c.Queue().Finish(t.Context()))
		if slices.Max(got) != 0 {
			t.Fatal("the slice was written after Read returned")
		}
	}
	closing := make(chan error)
	time.AfterFunc(time.Millisecond, func() { closing <- c.Close() })
	if err := b.Read(t.Context(), got); err != nil {
		refused(t, err, compute.ErrClosed)
	} else {
		sameElements(t, got, want)
	}
	check(t, <-closing)
}
