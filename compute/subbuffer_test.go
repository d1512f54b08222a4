package compute_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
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

// inBothWays runs a test with the driver's own handling of sub-buffers, and with NVIDIA's.
func inBothWays(t *testing.T, test func(*testing.T, rig)) {
	t.Run("own", func(t *testing.T) { test(t, newRig(t)) })
	t.Run("stacked", func(t *testing.T) {
		r := newRig(t)
		r.StackSubBuffers()
		test(t, r)
	})
}

// Launches that are not waited for keep overlapping sub-buffers alive together.
func TestOverlappingSlices(t *testing.T) { inBothWays(t, overlapSlices) }

func overlapSlices(t *testing.T, r rig) {
	random := rand.New(rand.NewPCG(1, 2))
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

// Each launch has the slice of the one before, and a new one. There are more than a buffer keeps sub-buffers for.
func TestWindowSlidesOverABuffer(t *testing.T) { inBothWays(t, slideWindow) }

func slideWindow(t *testing.T, r rig) {
	const windows = 700
	sum, stride, one := r.kernel("sum"), max(r.Device().Limits().Alignment/4, 2), must(compute.Upload(t.Context(), r.Context, []int32{1}))(t)
	whole := must(compute.NewBuffer[int32](r.Context, windows*stride))(t)
	window := func(i int) *compute.Buffer[int32] { return must(whole.Slice(i*stride, i*stride+2))(t) }
	want, live := make([]int32, whole.Len()), cl.LiveObjects()
	for i := 1; i < windows; i++ {
		check(t, r.Queue().Enqueue(sum, compute.Grid(1), window(i), window(i-1), one))
		want[i*stride] = int32(i)
	}
	holds(t, whole, want)
	if r.MemoryUse(); cl.LiveObjects()-live > 512 {
		t.Errorf("%d objects are left", cl.LiveObjects()-live)
	}
}

// NVIDIA's driver corrupts a buffer's records if it makes a sub-buffer while a command uses that part.
// Only a later release shows it, about once in a thousand buffers.
func TestNewSlicesAmongOtherCommands(t *testing.T) {
	buffers := 10
	if testenv.Is(t, testenv.NVIDIA) {
		if buffers = 3000; !inChildWith(t, poisonedHeap) {
			return
		}
	}
	r := newRig(t)
	r.StackSubBuffers()
	// OpenCL leaves the values open where commands on several queues overlap, so the last part alone is checked.
	const parts = 8
	ctx, add, step := t.Context(), r.kernel("add"), max(r.Device().Limits().Alignment/4, 2*items)
	queues := []*compute.Queue{r.Queue(), must(r.NewQueue())(t), must(r.NewQueue())(t)}
	launch := func(q *compute.Queue, whole *compute.Buffer[int32], lo, hi int) error {
		part, err := whole.Slice(lo, hi)
		if err != nil {
			return err
		}
		return q.Enqueue(add, compute.Grid(items), part, 1)
	}
	for round := range buffers {
		whole := must(compute.NewBuffer[int32](r.Context, parts*step, compute.Pooled()))(t)
		head, low, high := must(whole.Slice(0, 4*step))(t), must(whole.Slice(0, items))(t), must(whole.Slice(step, step+items))(t)
		var group errgroup.Group
		for worker := range 8 {
			random := rand.New(rand.NewPCG(uint64(round), uint64(worker)))
			group.Go(func() (err error) {
				q := queues[worker%len(queues)]
				for range 3 {
					lo, choice := (1+random.IntN(parts-2))*step, random.IntN(12)
					switch {
					case round%2 == 0: // only launches on parts that share nothing, which do not wait for each other
						err = errors.Join(err, launch(q, whole, lo, lo+step-1))
					case choice == 0:
						err = errors.Join(err, high.Write(ctx, allOf(1), compute.On(q)))
					case choice == 1:
						err = errors.Join(err, head.Read(background, make([]int32, head.Len()), compute.On(q)))
					case choice == 2:
						err = errors.Join(err, failureOf(high.StartWrite(allOf(1), compute.On(q))))
					case choice == 3:
						err = errors.Join(err, failureOf(head.StartRead(make([]int32, head.Len()), compute.On(q))))
					case choice == 4:
						err = errors.Join(err, failureOf(high.StartCopyFrom(low, compute.On(q))))
					case choice == 5:
						err = errors.Join(err, launch(q, whole, 0, whole.Len()))
					default:
						err = errors.Join(err, launch(q, whole, lo, lo+items+random.IntN((parts-1)*step-lo-items+1)))
					}
				}
				return errors.Join(err, q.Finish(ctx))
			})
		}
		last := (parts - 1) * step
		check(t, errors.Join(launch(queues[0], whole, last, last+items), group.Wait(), queues[0].Finish(ctx)))
		holds(t, must(whole.Slice(last, last+items))(t), allOf(1))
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
