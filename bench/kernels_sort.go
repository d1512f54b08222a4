package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/clkit/clkit/kernels"
)

// The cases that sort a whole buffer. torch.sort moves 64-bit values, so it stands only beside the cases that do too.
func init() {
	cupy := pythonPeer("CuPy", gpu, "cupy", "sort_cupy.py")
	pyOpenCL, boost := pythonPeer("PyOpenCL", cpu, "pyopencl", "sort_pyopencl.py"), boostPeer("sort_boost.cpp")
	host := goPeer("slices.Sort", cpu)
	goTrials[host.name] = hostSortTrial
	addCases([]kernelCase{
		{"sort", keysEach, func(r *rig) kernelTrial { return sortTrial(r, r.keys(), 1) }, lengths, everyData,
			versus(cupy, cub, pyOpenCL, boost, host, numpy), goals(onGPU(0.8, cupy), onGPU(1, cub), onCPU(3, pyOpenCL, boost), onCPU(5, host))},
		{"sort-descending", keysEach, func(r *rig) kernelTrial { return sortTrial(r, r.keys(), -1, kernels.Descending()) }, lengths, uniformData, versus(cub), nil},
		{"sort-float", keysEach, func(r *rig) kernelTrial { return sortTrial(r, r.floats(-0.5), 1) }, lengths, uniformData, versus(cub, numpy), nil},
		{"sort64", keysEach, func(r *rig) kernelTrial { return sortTrial(r, mix, 1) }, lengths, uniformData, versus(cub, numpy), nil},
		{"sort-pairs", keysEach, sortPairsTrial[uint32], lengths, everyData, versus(cub), goals(onGPU(1, cub))},
		{"sort-pairs64", keysEach, sortPairsTrial[uint64], lengths, uniformData, versus(torch, cub), goals(onGPU(1, torch), onGPU(1, cub))},
		{"argsort", keysEach, argsortTrial, lengths, everyData, versus(torch, numpy), goals(onGPU(1, torch))},
	}...)
}

// expectSorted accepts each segment's keys ascending, or descending if direction is -1.
// It compares them with the input by a sum of their hashes.
func expectSorted[K kernels.Number](r *rig, l layout, got []K, key func(i int) K, direction int) {
	hash := func(s int, key K) uint64 { return mix(int(word(key) + uint64(s)<<32)) }
	r.expectEach(l, func(s, i int) bool { return i == 0 || direction*cmp.Compare(got[i-1], got[i]) <= 0 || i == l.start(s) })
	r.expect(sumOver(l, func(s, i int) uint64 { return hash(s, got[i]) - hash(s, key(i)) }) == 0, "the keys are not the input's")
}

// expectOrder accepts only the stable order of the positions of each segment's keys, counted from its start,
// and keys, if any, in that order.
func expectOrder[I kernels.Index, K kernels.Number](r *rig, l layout, order []I, keys []K, key func(i int) K) {
	r.expectEach(l, func(s, i int) bool {
		start := l.start(s)
		this := key(start + int(order[i]))
		if uint64(order[i]) >= uint64(l.start(s+1)-start) || keys != nil && keys[i] != this {
			return false
		}
		return i == start || cmp.Or(cmp.Compare(key(start+int(order[i-1])), this), cmp.Compare(order[i-1], order[i])) < 0
	})
}

func sortTrial[K kernels.Number](r *rig, key func(i int) K, direction int, opts ...kernels.Option) kernelTrial {
	keys, restore := restorable(r, r.n, key)
	return kernelTrial{
		reset: restore,
		call:  func() error { return kernels.Sort(r.ctx, keys, opts...) },
		check: func() { expectSorted(r, whole(r.n), exact(r, download(r, keys, r.n)), key, direction) },
	}
}

func sortPairsTrial[V uint32 | uint64](r *rig) kernelTrial {
	keys, restoreKeys := restorable(r, r.n, r.keys())
	values, restoreValues := restorable(r, r.n, position[V])
	return kernelTrial{
		reset: func() error { return errors.Join(restoreKeys(), restoreValues()) },
		call:  func() error { return kernels.SortPairs(r.ctx, keys, values) },
		check: func() {
			got := exact(r, download(r, keys, r.n))
			expectOrder(r, whole(r.n), exact(r, download(r, values, r.n)), got, r.keys())
		},
	}
}

func argsortTrial(r *rig) kernelTrial {
	keys, indices := tabulate(r, r.n, r.keys()), zeros[int64](r, r.n)
	return kernelTrial{
		call:  func() error { return kernels.Argsort(r.ctx, indices, keys) },
		check: func() { expectOrder(r, whole(r.n), exact(r, download(r, indices, r.n)), nil, r.keys()) },
	}
}

func hostSortTrial(r *rig, _ kernelCase) kernelTrial {
	key, keys := r.keys(), room[uint32](r, r.n)
	return kernelTrial{
		reset: func() error {
			for i := range keys {
				keys[i] = key(i)
			}
			return nil
		},
		call:  func() error { slices.Sort(keys); return nil },
		check: func() { exact(r, keys) },
	}
}
