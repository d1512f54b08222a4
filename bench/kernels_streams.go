package main

import (
	"context"
	"errors"
	"slices"

	"github.com/clkit/clkit/kernels"
)

// The cases that stream float32 through memory.
func init() {
	copier := goPeer("copy", gpu|cpu)
	goTrials[copier.name] = copyTrial
	pyOpenCL, boost := pythonPeer("PyOpenCL", cpu, "pyopencl", "streams_pyopencl.py"), boostPeer("streams_boost.cpp")
	most := versus(copier, torch, pyOpenCL, boost, numpy)
	all := append(versus(cub), most...)
	cpuGoals := func(more ...kernelTarget) []kernelTarget {
		return append(more, onCPU(0.8, copier), onCPU(1, pyOpenCL, boost))
	}
	small := sizing{gpu: {usual: []int{1 << 10, 1 << 12}}}
	addCases([]kernelCase{
		{"saxpy", bytesEach(12), saxpyTrial(1), lengths, uniformData, most, cpuGoals(onGPU(0.9, copier), onGPU(1, torch))},
		{"100-maps", bytesEach(1200), saxpyTrial(100, kernels.NoWait()), small, uniformData, versus(torch), goals(onGPU(1, torch))},
		{"sum", bytesEach(4), sumTrial, lengths, uniformData, all, cpuGoals(onGPU(0.9, copier), onGPU(1, torch), onGPU(1, cub))},
		{"dot", bytesEach(8), dotTrial, lengths, uniformData, most, goals(onGPU(0.9, copier), onGPU(1, torch))},
		{"min", bytesEach(4), minTrial, lengths, uniformData, versus(cub, numpy), nil},
		{"max-index", bytesEach(4), maxIndexTrial, lengths, everyData, versus(cub, numpy), nil},
		{"scan", bytesEach(8), scanTrial, lengths, uniformData, all, cpuGoals(onGPU(1.1, torch), onGPU(1, cub))},
		// Of uniform data, half is kept.
		{"filter", bytesEach(6), filterTrial, lengths, everyData, all, goals(onGPU(1.5, torch), onGPU(1, cub))},
		{"partition", bytesEach(8), partitionTrial, lengths, everyData, versus(cub, numpy), nil},
	}...)
}

// expectLittleScratch allows 1% of the input. On small inputs a queue's fixed workspace is more.
func (r *rig) expectLittleScratch() {
	if r.n >= 1<<24 {
		r.expectScratch(4 * r.n / 100)
	}
}

// saxpyTrial makes a number of calls. If they have options, it then waits.
func saxpyTrial(calls int, opts ...kernels.Option) trialMaker {
	return func(r *rig) kernelTrial {
		value := r.floats(0)
		x := tabulate(r, r.n, value)
		y, restore := restorable(r, r.n, otherFloat)
		call := func() error {
			for range calls {
				if err := kernels.Map(r.ctx, y, "a*x + y", kernels.Args{"a": 2.0, "x": x, "y": y}, opts...); err != nil {
					return err
				}
			}
			if opts == nil {
				return nil
			}
			return r.c.Queue().Finish(r.ctx)
		}
		return kernelTrial{call: call, check: func() {
			r.failed(errors.Join(restore(), call()))
			got := near(r, download(r, y, r.n))
			r.expectEach(whole(r.n), func(_, i int) bool {
				return within(1e-7*float64(calls), got[i], float64(2*calls)*float64(value(i))+float64(otherFloat(i)))
			})
		}}
	}
}

func totalTrial(r *rig, total func() (float32, error), term func(_, i int) float64) kernelTrial {
	var got float32
	return kernelTrial{call: keeping(&got, total), check: func() {
		want := sumOver(whole(r.n), term)
		r.expect(within(1e-6, got, want), "got %v, want %v", got, want)
		near(r, []float32{got})
		r.expectLittleScratch()
	}}
}

func sumTrial(r *rig) kernelTrial {
	value := r.floats(0)
	x := tabulate(r, r.n, value)
	return totalTrial(r, func() (float32, error) { return kernels.Sum(r.ctx, x) }, func(_, i int) float64 { return float64(value(i)) })
}

func dotTrial(r *rig) kernelTrial {
	value := r.floats(0)
	x, y := tabulate(r, r.n, value), tabulate(r, r.n, otherFloat)
	return totalTrial(r, func() (float32, error) { return kernels.Dot(r.ctx, x, y) },
		func(_, i int) float64 { return float64(value(i)) * float64(otherFloat(i)) })
}

func minTrial(r *rig) kernelTrial {
	value, got := r.floats(-0.5), float32(0)
	x := tabulate(r, r.n, value)
	return kernelTrial{call: keeping(&got, func() (float32, error) { return kernels.Min(r.ctx, x) }), check: func() {
		r.expectEach(whole(r.n), func(_, i int) bool { return got <= value(i) })
		r.expect(sumOver(whole(r.n), func(_, i int) int { return oneIf(value(i) == got) }) > 0, "%v is no element", got)
		exact(r, []float32{got})
	}}
}

func maxIndexTrial(r *rig) kernelTrial {
	value, got := r.floats(0), 0
	x := tabulate(r, r.n, value)
	return kernelTrial{call: keeping(&got, func() (int, error) { return kernels.MaxIndex(r.ctx, x) }), check: func() {
		most := value(got)
		r.expect(0 <= got && got < r.n, "index %d", got)
		r.expectEach(whole(r.n), func(_, i int) bool { v := value(i); return v < most || v == most && i >= got })
		exact(r, []int64{int64(got)})
	}}
}

func scanTrial(r *rig) kernelTrial {
	value := r.floats(0)
	x, y := tabulate(r, r.n, value), zeros[float32](r, r.n)
	return kernelTrial{call: func() error { return kernels.InclusiveScan(r.ctx, y, x, kernels.Add[float32]()) }, check: func() {
		got := near(r, download(r, y, r.n))
		r.expectTotals(whole(r.n), widened(value), func(_, i int, total float64) bool { return within(1e-5, got[i], total) })
		r.expectLittleScratch()
	}}
}

// expectSplit accepts only the values above a half in kept, in order, and the others in rest, unless that is nil.
func (r *rig) expectSplit(value func(i int) float32, kept, rest []float32) {
	r.expectTotals(whole(r.n), func(i int) float64 { return float64(oneIf(value(i) > 0.5)) }, func(_, i int, total float64) bool {
		v, count := value(i), int(total)
		switch {
		case count > len(kept) || i == r.n-1 && count != len(kept):
			return false
		case v > 0.5:
			return kept[count-1] == v
		}
		return rest == nil || i-count < len(rest) && rest[i-count] == v
	})
}

func filterTrial(r *rig) kernelTrial {
	value, kept := r.floats(0), 0
	x, y := tabulate(r, r.n, value), zeros[float32](r, r.n)
	return kernelTrial{
		call:  keeping(&kept, func() (int, error) { return kernels.Filter(r.ctx, y, x, "x > limit", kernels.Args{"limit": 0.5}) }),
		check: func() { r.expectSplit(value, exact(r, download(r, y, kept)), nil) },
	}
}

func partitionTrial(r *rig) kernelTrial {
	value, kept := r.floats(0), 0
	x, y, rest := tabulate(r, r.n, value), zeros[float32](r, r.n), zeros[float32](r, r.n)
	return kernelTrial{
		call: keeping(&kept, func() (int, error) {
			return kernels.Partition(r.ctx, y, rest, x, "x > limit", kernels.Args{"limit": 0.5})
		}),
		check: func() { r.expectSplit(value, exact(r, download(r, y, kept)), exact(r, download(r, rest, r.n-kept))) },
	}
}

// copyTrial gives the time in which a copy of n elements would move the case's bytes.
// On a CPU it copies on all cores, which a driver's own copy may not.
func copyTrial(r *rig, k kernelCase) kernelTrial {
	share := k.unit.work(kernelJob{n: 1}) / 8
	if kindOf(r.c.Device()) == cpu {
		src, dst := room[float32](r, r.n), room[float32](r, r.n)
		for i := range src {
			src[i], dst[i] = otherFloat(i), 0
		}
		return kernelTrial{share: share,
			call:  func() error { inParts(r.n, func(_, lo, hi int) { copy(dst[lo:hi], src[lo:hi]) }); return nil },
			check: func() { r.expect(slices.Equal(dst, src), "not a copy") },
		}
	}
	src, dst := tabulate(r, r.n, otherFloat), zeros[float32](r, r.n)
	ctx := context.WithoutCancel(r.ctx) // the cheapest wait
	return kernelTrial{share: share, call: func() error { return dst.CopyFrom(ctx, src) }, check: func() {
		got := download(r, dst, r.n)
		r.expectEach(whole(r.n), func(_, i int) bool { return got[i] == otherFloat(i) })
	}}
}
