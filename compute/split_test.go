package compute_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func TestSplitCoversTheRange(t *testing.T) { splitCovers(t, testenv.Context(t)) }

func splitCovers(t *testing.T, c *compute.Context) {
	for _, size := range [][2]int{{0, 1}, {1, 64}, {1000, 1}, {1001, 16}, {math.MaxInt, 7}, {5, math.MaxInt}} {
		n, grain := size[0], size[1]
		var mu sync.Mutex
		pieces := map[int]int{}
		check(t, c.Split(t.Context(), n, grain, func(_ context.Context, _ *compute.Queue, lo, hi int) error {
			mu.Lock()
			defer mu.Unlock()
			if _, again := pieces[lo]; again || lo%grain != 0 || hi <= lo {
				return fmt.Errorf("piece %d:%d of %d", lo, hi, n)
			}
			pieces[lo] = hi
			return nil
		}))
		reached := 0
		for range pieces {
			reached = pieces[reached]
		}
		if reached != n {
			t.Errorf("the pieces of %d are %v", n, pieces)
		}
	}
	refused(t, c.Split(t.Context(), -1, 1, nil), compute.ErrInvalid)
	refused(t, c.Split(t.Context(), 1, 0, nil), compute.ErrInvalid)
	refused(t, c.Split(t.Context(), 100, 1, func(ctx context.Context, _ *compute.Queue, lo, _ int) error {
		if lo == 0 {
			return io.EOF
		}
		<-ctx.Done()
		return ctx.Err()
	}), io.EOF)
}

func TestSeveralDevices(t *testing.T) {
	platform := testenv.Device(t).Platform()
	if len(platform.Devices()) < 2 {
		if !testenv.Is(t, testenv.PoCL) {
			t.Skip("the platform has one device")
		}
		two := "cpu cpu"
		if strings.HasPrefix(testenv.Device(t).Name(), "pthread") {
			two = "pthread basic"
		}
		if inChildWith(t, "POCL_DEVICES="+two) {
			t.Fatal("PoCL shows one device")
		}
		return
	}
	ctx, list := t.Context(), platform.Devices()[:2]
	c := must(compute.NewContext(compute.WithDevices(list...), compute.WithCache(cache.Dir(testenv.CacheDir(t)))))(t)
	defer func() { check(t, c.Close()) }()
	if !slices.Equal(c.Devices(), list) || c.Queues()[1].Device() != list[1] || c.ID() == testenv.Context(t).ID() {
		t.Errorf("devices %v, ID %s", c.Devices(), c.ID())
	}
	for _, name := range list[0].Extensions() {
		if slices.Contains(c.Extensions(), name) != list[1].HasExtension(name) {
			t.Errorf("the common extensions are wrong about %s", name)
		}
	}
	splitCovers(t, c)

	k := kernelOf(t, c, "kernel void add(global int *y, int a) { y[get_global_id(0)] += a; }", "add")
	grain := max(items, list[0].Limits().Alignment/4, list[1].Limits().Alignment/4)
	n := 40 * grain
	y := must(compute.Upload(ctx, c, counting(n, 0)))(t)
	var used sync.Map
	check(t, c.Split(ctx, n, grain, func(ctx context.Context, q *compute.Queue, lo, hi int) error {
		used.Store(q.Device(), true)
		part, err := y.Slice(lo, hi)
		if err != nil {
			return err
		}
		return errors.Join(q.Enqueue(k, compute.Grid(hi-lo).Local(items), part, 5), q.Finish(ctx))
	}))
	holds(t, y, counting(n, 5))
	if _, ok := used.Load(list[1]); !ok {
		t.Error("the second device did nothing")
	}

	second := must(c.NewQueue(compute.ForDevice(list[1])))(t)
	first := must(c.Queue().Launch(k, compute.Grid(n).Local(items), y, 10))(t)
	must(second.Launch(k, compute.Grid(n).Local(items).After(first), y, 100))(t)
	sameElements(t, must(y.Download(ctx, compute.On(second)))(t), counting(n, 115))
}
