package main

import (
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

// The cases on runs of equal keys. Each key is the number of its run.
func init() {
	shapes := variants("short/uniform", "ones/uniform", "long/uniform", "lopsided/uniform", "constant")
	addCases([]kernelCase{
		{"unique", keysEach, uniqueTrial, lengths, shapes, versus(cub, numpy), nil},
		{"run-lengths", keysEach, runLengthsTrial, lengths, shapes, versus(cub, numpy), nil},
		{"reduce-by-key", keysEach, reduceByKeyTrial, lengths, shapes, versus(cub, numpy), nil},
	}...)
}

// runKeys returns the job's keys, room for the first of each run, and a check of those that is given their number.
func runKeys(r *rig, l layout) (keys, firsts *compute.Buffer[uint32], check func(runs int)) {
	keys, firsts = tabulate(r, r.n, func(i int) uint32 { return uint32(l.of(i)) }), zeros[uint32](r, r.n)
	return keys, firsts, func(runs int) {
		got := exact(r, download(r, firsts, l.count))
		r.expect(runs == l.count, "%d runs, want %d", runs, l.count)
		r.expectEach(whole(l.count), func(_, s int) bool { return got[s] == uint32(s) })
	}
}

func uniqueTrial(r *rig) kernelTrial {
	keys, firsts, checkFirsts := runKeys(r, r.layout())
	var runs int
	return kernelTrial{
		call:  keeping(&runs, func() (int, error) { return kernels.Unique(r.ctx, firsts, keys) }),
		check: func() { checkFirsts(runs) },
	}
}

func runLengthsTrial(r *rig) kernelTrial {
	l, runs := r.layout(), 0
	keys, firsts, checkFirsts := runKeys(r, l)
	sizes := zeros[int32](r, r.n)
	return kernelTrial{call: keeping(&runs, func() (int, error) { return kernels.RunLengths(r.ctx, firsts, sizes, keys) }), check: func() {
		checkFirsts(runs)
		got := exact(r, download(r, sizes, l.count))
		r.expectEach(whole(l.count), func(_, s int) bool { return int(got[s]) == l.start(s+1)-l.start(s) })
	}}
}

func reduceByKeyTrial(r *rig) kernelTrial {
	l, value, runs := r.layout(), r.floats(0), 0
	keys, firsts, checkFirsts := runKeys(r, l)
	x, totals := tabulate(r, r.n, value), zeros[float32](r, r.n)
	return kernelTrial{
		call: keeping(&runs, func() (int, error) {
			return kernels.ReduceByKey(r.ctx, firsts, totals, keys, x, kernels.Add[float32]())
		}),
		check: func() {
			checkFirsts(runs)
			r.expectSums(l, widened(value), near(r, download(r, totals, l.count)))
		},
	}
}
