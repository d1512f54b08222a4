package compute_test

import (
	"runtime"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func TestDroppedObjectsAreReleased(t *testing.T) {
	var log resourceLog
	r := newRig(t, log.options()...)
	kept := must(must(compute.Upload(t.Context(), r.Context, counting(items, 0)))(t).Slice(1, 3))(t)
	r.kernel("add")
	r.zeros()
	must(r.NewQueue())(t)
	must(r.Build(t.Context(), compute.Source{Code: rigSource}))(t)
	must(compute.NewImage2D[uint8](r.Context, compute.RGBA, 2, 2))(t)
	must(compute.NewSampler(r.Context, compute.Sampling{}))(t)
	pinned := must(must(compute.NewPinned[int32](r.Context, 2))(t).Slice())(t)
	check(t, r.zeros(compute.Pooled()).Close())

	for kind, released := range map[string]int{"kernel": 1, "buffer": 2, "queue": 1, "program": 1, "image": 1, "sampler": 1, "pinned memory": 0} {
		collectUntil(t, "the "+kind+" is reported and released", func() bool {
			return log.count("dropped without Close "+kind) == 1 && log.count("released "+kind) == released
		})
	}
	// A slice keeps its buffer, and only Close takes a mapping's memory.
	check(t, kept.Read(t.Context(), pinned))
	sameElements(t, pinned, []int32{1, 2})
	runtime.KeepAlive(r)
}

func TestDroppedContextIsReleased(t *testing.T) {
	var log resourceLog
	result := make([]int32, items)
	func() {
		opts := append(log.options(), compute.WithDevices(testenv.Device(t)))
		r := rigOn(t, must(compute.NewContext(opts...))(t))
		k := must(compute.Once(t.Context(), r.Context, "add", func() (*compute.Kernel, error) { return r.program.Kernel("add") }))(t)
		y := r.zeros(compute.Pooled())
		check(t, r.Queue().Enqueue(k, compute.Grid(items), y, 6))
		must(y.StartRead(result))(t)
	}()
	collectUntil(t, "all is released", func() bool { return log.count("released") == log.count("made") })
	if log.count("dropped without Close context") != 1 {
		t.Error("the context was not reported")
	}
	sameElements(t, result, allOf(6))
}

func TestTransfersSurviveTheCollector(t *testing.T) {
	const n = 1 << 14
	c := testenv.Context(t)
	for _, held := range []bool{true, false} {
		var after *compute.Event
		g := newGate(t, c)
		if held {
			after = g.Event
		}
		results := make([][]int32, 8)
		for i := range results {
			// The source, the buffer and the events are all dropped.
			b := must(compute.NewBuffer[int32](c, n))(t)
			results[i] = make([]int32, n)
			must(b.StartWrite(counting(n, int32(i)), compute.After(after)))(t)
			must(b.StartRead(make([]int32, n)))(t)
			must(b.StartRead(results[i]))(t)
			runtime.GC()
		}
		var reused [][]int32
		for range 32 {
			reused = append(reused, counting(n, -n))
		}
		g.open()
		check(t, c.Queue().Finish(t.Context()))
		for i, result := range results {
			sameElements(t, result, counting(n, int32(i)))
		}
		for _, block := range reused {
			sameElements(t, block, counting(n, -n))
		}
	}
}
