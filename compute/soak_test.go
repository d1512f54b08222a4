package compute_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/testenv"
)

// soaker is one goroutine of the soak. Every element of y is want, once q has caught up.
type soaker struct {
	c      *compute.Context
	add    *compute.Kernel
	q      *compute.Queue
	y      *compute.Buffer[int32]
	want   int32
	random *rand.Rand
}

const soakItems = 4

func (s *soaker) verify(got []int32, err error) error {
	if err == nil && !slices.Equal(got, slices.Repeat([]int32{s.want}, soakItems)) {
		return fmt.Errorf("got %v, want %d", got, s.want)
	}
	return err
}

func (s *soaker) step(ctx context.Context) error {
	grid, on := compute.Grid(soakItems), compute.On(s.q)
	switch s.random.IntN(16) {
	case 0, 1, 2:
		s.want++
		return s.q.Enqueue(s.add, grid, s.y, 1)
	case 3, 4:
		s.want += 2
		return failureOf(s.q.Launch(s.add, grid, s.y, 2))
	case 5:
		s.want += 3
		e, err := s.q.Marker()
		return errors.Join(err, s.add.Run(ctx, grid.After(e), s.y, 3))
	case 6:
		s.want = s.random.Int32N(1000)
		return failureOf(s.y.StartWrite(slices.Repeat([]int32{s.want}, soakItems), on))
	case 7:
		s.want = s.random.Int32N(1000)
		return s.y.Fill(ctx, s.want, on)
	case 8, 9:
		return s.verify(s.y.Download(ctx, on))
	case 10:
		got := make([]int32, soakItems)
		e, err := s.y.StartRead(got, on)
		<-e.Done()
		return s.verify(got, errors.Join(err, e.Err()))
	case 11, 12:
		return s.move(on)
	case 13:
		m, err := s.y.Map(ctx, compute.ReadOnly, on)
		if err != nil {
			return err
		}
		return errors.Join(s.verify(m.Slice()), m.Close())
	case 14:
		return s.changeQueue(ctx)
	}
	return s.makeAndDrop(ctx)
}

// move continues in another buffer, and closes or drops the old one while it is in use.
func (s *soaker) move(on compute.TransferOption) error {
	old, opts := s.y, []compute.MemoryOption{compute.Uninitialized(), compute.Pooled()}
	var err error
	if s.y, err = compute.NewBuffer[int32](s.c, soakItems, opts[:s.random.IntN(3)]...); err != nil {
		return err
	}
	if _, err := s.y.StartCopyFrom(old, on); err != nil || s.random.IntN(4) == 0 {
		return err
	}
	return old.Close()
}

func (s *soaker) changeQueue(ctx context.Context) (err error) {
	err = errors.Join(s.q.Finish(ctx), s.q.Close())
	if s.q = s.c.Queue(); err == nil && s.random.IntN(4) == 0 {
		s.q, err = s.c.NewQueue()
	}
	return err
}

func (s *soaker) makeAndDrop(ctx context.Context) error {
	switch s.random.IntN(8) {
	case 0:
		return failureOf(compute.NewImage2D[uint8](s.c, compute.RGBA, 2, 2))
	case 1:
		return failureOf(compute.NewSampler(s.c, compute.Sampling{}))
	case 2:
		pinned, err := compute.NewPinned[int32](s.c, soakItems)
		if err != nil {
			return err
		}
		host, err := pinned.Slice()
		return errors.Join(err, failureOf(s.y.StartRead(host, compute.On(s.q))), pinned.Close())
	}
	return failureOf(compute.Upload(ctx, s.c, []int32{1}))
}

// soakRound returns the size of the heap once all that the round made is gone.
func soakRound(t *testing.T, c *compute.Context, add *compute.Kernel, seed, operations int) uint64 {
	const goroutines = 32
	check(t, closing(compute.NewSampler(c, compute.Sampling{}))) // the context keeps the driver's
	live := cl.LiveObjects()
	var group errgroup.Group
	for i := range goroutines {
		s := &soaker{c: c, add: add, q: c.Queue(), random: rand.New(rand.NewPCG(uint64(seed), uint64(i)))}
		s.y = must(compute.NewBuffer[int32](c, soakItems))(t)
		ctx := []context.Context{t.Context(), context.Background()}[i%2]
		group.Go(func() error {
			for range operations / goroutines {
				if err := s.step(ctx); err != nil {
					return err
				}
				if s.random.IntN(500) == 0 {
					runtime.GC()
				}
			}
			return s.verify(s.y.Download(ctx, compute.On(s.q)))
		})
	}
	check(t, group.Wait())
	collectUntil(t, "the round's driver objects and memory are released", func() bool {
		c.TrimPool()
		return cl.LiveObjects() <= live && c.MemoryUse() == compute.MemoryUse{}
	})
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first leaves what sync.Pool held
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func TestSoak(t *testing.T) {
	const rounds = 5
	operations := 32_000
	if os.Getenv("CLKIT_TEST_LONG") != "" {
		operations = 1_000_000
	} else if testenv.Is(t, testenv.Rusticl) {
		operations = 2_000 // a launch on llvmpipe takes milliseconds
	}
	r := newRig(t)
	add := r.kernel("add")
	r.OpenServiceQueues()
	others := goleak.IgnoreCurrent()
	var heaps [rounds]uint64
	for i := range heaps {
		heaps[i] = soakRound(t, r.Context, add, i, operations/rounds)
	}
	// Tables that keep their largest size account for some growth, but not in proportion to the work.
	if t.Logf("heap after each round: %v", heaps); heaps[rounds-1] > heaps[0]+512<<10 {
		t.Error("the heap grows")
	}
	goleak.VerifyNone(t, others)
	runtime.KeepAlive(add)
}
