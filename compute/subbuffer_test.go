package compute_test

import (
	"errors"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

// On PoCL each launch makes and releases a sub-buffer, while commands on the whole
// buffer make version 7 walk its list of them.
func TestSlicesComeAndGoDuringTransfers(t *testing.T) {
	const workers = 4
	rounds := 1000
	if testenv.Is(t, testenv.Oclgrind) {
		rounds = 20
	}
	r := newRig(t)
	add, ctx := r.kernel("add"), t.Context()
	stride := max(r.Device().Limits().Alignment, 2*items)
	whole := must(compute.NewBuffer[int32](r.Context, (workers+1)*stride))(t)
	want := make([]int32, whole.Len())

	var group errgroup.Group
	for worker := range workers {
		start := (worker + 1) * stride
		part := must(whole.Slice(start, start+items+worker%2))(t) // PoCL pads an odd end with a sub-buffer of its own
		copy(want[start:], allOf(int32(rounds)))
		group.Go(func() error {
			for round := range rounds {
				err := add.Run(ctx, compute.Grid(items), part, 1)
				got, readErr := part.Download(ctx)
				if err := errors.Join(err, readErr); err != nil {
					return err
				}
				if !slices.Equal(got[:items], allOf(int32(round+1))) {
					return errors.New("a slice lost a launch")
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	holds(t, whole, want)
}

// More slices than a buffer keeps sub-buffers for, and then the same from the next owner of its block.
func TestWindowSlidesOverABuffer(t *testing.T) {
	const windows = 1100
	r := newRig(t)
	add, stride := r.kernel("add"), max(r.Device().Limits().Alignment/4, 2)
	for owner := range int32(2) {
		whole := must(compute.NewBuffer[int32](r.Context, windows*stride, compute.Pooled()))(t)
		want := make([]int32, whole.Len())
		for start := 0; start < len(want); start += stride {
			want[start] = owner + int32(start)
			check(t, r.Queue().Enqueue(add, compute.Grid(1), must(whole.Slice(start, start+2))(t), want[start]))
		}
		holds(t, whole, want)
		check(t, whole.Close())
	}
}

// NVIDIA's driver reads freed memory if one of these ends a sub-buffer or a sampler while another runs.
func TestObjectsEndDuringOtherCalls(t *testing.T) {
	if !testenv.Is(t, testenv.NVIDIA) {
		t.Skip("other drivers have no such fault")
	} else if !inChildWith(t, poisonedHeap) {
		return
	}
	s, calls := newScene(t), everyCall()
	var group errgroup.Group
	for _, name := range slices.Repeat([]string{"Queue.Launch", "Buffer.Write", "NewImage2D", "NewSampler"}, 8) {
		group.Go(func() (err error) {
			for round := 0; round < 1000 && err == nil; round++ {
				err = calls[name](s)
			}
			return err
		})
	}
	check(t, group.Wait())
}
