package main

import (
	"slices"

	"github.com/clkit/clkit/kernels"
)

// The cases that sort each segment, or each row.
func init() {
	// CUB gives a long segment one block, and so takes seconds over lopsided ones at greater sizes.
	segments := sizing{gpu: {lengths[gpu].usual, slowLengths[gpu].others}, cpu: slowLengths[cpu]}
	rows := sizing{gpu: {[]int{1 << 20, 1 << 26}, []int{1 << 24}}, cpu: {[]int{1 << 20, 1 << 22}, []int{1 << 22}}}
	shapes := variants("Nx4096/uniform", "Nx16/uniform", "Nx256/uniform", "16xN/uniform")
	addCases([]kernelCase{
		{"sort-segments", keysEach, sortSegmentsTrial, segments, slices.Concat(segmentShapes, variants("medium/sorted", "medium/constant", "medium/skewed")), versus(cub), nil},
		{"sort-rows", keysEach, sortRowsTrial, rows, shapes, versus(torch, numpy), nil},
		{"argsort-rows", keysEach, argsortRowsTrial, rows, shapes, versus(torch, numpy), nil},
	}...)
}

func sortSegmentsTrial(r *rig) kernelTrial {
	l := r.layout()
	keys, restore := restorable(r, r.n, r.keys())
	offsets := l.offsets(r)
	return kernelTrial{
		reset: restore,
		call:  func() error { return kernels.SortSegments(r.ctx, keys, offsets) },
		check: func() { expectSorted(r, l, exact(r, download(r, keys, r.n)), r.keys(), 1) },
	}
}

func sortRowsTrial(r *rig) kernelTrial {
	l := r.layout()
	keys, restore := restorable(r, l.n, r.floats(0))
	return kernelTrial{
		reset: restore,
		call:  func() error { return kernels.SortRows(r.ctx, asRows(l, keys)) },
		check: func() { expectSorted(r, l, exact(r, download(r, keys, l.n)), r.floats(0), 1) },
	}
}

func argsortRowsTrial(r *rig) kernelTrial {
	l := r.layout()
	keys, indices := tabulate(r, l.n, r.floats(0)), zeros[int64](r, l.n)
	return kernelTrial{
		call:  func() error { return kernels.ArgsortRows(r.ctx, asRows(l, indices), asRows(l, keys)) },
		check: func() { expectOrder(r, l, exact(r, download(r, indices, l.n)), nil, r.floats(0)) },
	}
}
