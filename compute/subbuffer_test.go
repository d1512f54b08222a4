package compute_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

// Each launch makes and releases a sub-buffer, while commands on the whole
// buffer make PoCL 7 walk its list of them.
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

// Launches that are not waited for keep overlapping sub-buffers alive together.
func TestOverlappingSlices(t *testing.T) {
	r, random := newRig(t), rand.New(rand.NewPCG(1, 2))
	add, step := r.kernel("add"), max(r.Device().Limits().Alignment/4, items)
	for range 20 {
		want := counting(6*step, 0)
		whole := must(compute.Upload(t.Context(), r.Context, want))(t)
		for range 6 {
			start := (1 + random.IntN(5)) * step
			part := must(whole.Slice(start, start+items+random.IntN(len(want)-start-items+1)))(t)
			check(t, r.Queue().Enqueue(add, compute.Grid(items), part, 1))
			for i := range items {
				want[start+i]++
			}
			if at := random.IntN(len(want)); random.IntN(3) == 0 {
				want[at] = -1
				check(t, must(whole.Slice(at, at+1))(t).Write(t.Context(), want[at:at+1]))
			}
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
