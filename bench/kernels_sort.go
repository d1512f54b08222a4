package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

// The cases that sort random 32-bit keys. torch.sort moves 64-bit values, so it
// stands only beside the cases that do too.
func init() {
	cupy := pythonPeer("CuPy", "cupy", "sort_cupy.py")
	torch := pythonPeer("torch.sort", "torch", "sort_torch.py")
	pyOpenCL := pythonPeer("PyOpenCL", "pyopencl", "sort_pyopencl.py")
	boost := boostPeer("sort_boost.cpp")
	host := goPeer("slices.Sort", hostSortTrial)
	add := func(name string, ours trialMaker, gpu, cpu kernelPlan) {
		gpu.sizes, cpu.sizes = gpuLengths, cpuLengths
		kernelCases = append(kernelCases, kernelCase{name, "Gkeys/s", func(n int) float64 { return float64(n) }, ours, gpu, cpu})
	}
	levelWith := func(peers ...*kernelPeer) (plan kernelPlan) {
		for _, peer := range peers {
			plan.peers, plan.targets = append(plan.peers, peer), append(plan.targets, against(1, peer.name))
		}
		return plan
	}
	add("sort", sortTrial,
		kernelPlan{peers: []*kernelPeer{cupy, cubPeer}, targets: []kernelTarget{against(0.8, cupy.name), against(1, cubPeer.name)}},
		kernelPlan{peers: []*kernelPeer{pyOpenCL, boost, host}, targets: []kernelTarget{against(3, pyOpenCL.name, boost.name), against(5, host.name)}})
	add("sort-pairs", sortPairsTrial[uint32], levelWith(cubPeer), kernelPlan{})
	add("sort-pairs64", sortPairsTrial[uint64], levelWith(torch, cubPeer), kernelPlan{})
	add("argsort", argsortTrial, levelWith(torch), kernelPlan{})
}

// sortKey is the i-th key, from SplitMix64, so a check needs no copy of the input.
func sortKey(i int) uint32 {
	x := uint64(i+1) * 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return uint32(x ^ x>>31)
}

func sortInput[T any](n int, element func(i int) T) []T {
	data := make([]T, n)
	for i := range data {
		data[i] = element(i)
	}
	return data
}

// sortBuffer returns a buffer to sort, and the function that puts data back in it.
func sortBuffer[T any](ctx context.Context, c *compute.Context, data []T) (*compute.Buffer[T], func() error, error) {
	original, errOriginal := compute.Upload(ctx, c, data)
	b, err := compute.NewBuffer[T](c, len(data), compute.Uninitialized())
	return b, func() error { return b.CopyFrom(ctx, original) }, errors.Join(errOriginal, err)
}

// checkSortedKeys compares the keys with the input by a sum of their hashes.
func checkSortedKeys(keys []uint32) error {
	var difference uint64
	for i, key := range keys {
		difference += uint64(sortKey(int(key))) - uint64(sortKey(int(sortKey(i))))
	}
	if difference != 0 || !slices.IsSorted(keys) {
		return errors.New("the result is not the keys in order")
	}
	return nil
}

// checkSortOrder accepts only the stable order of the keys' positions, and keys, if any, in that order.
func checkSortOrder[I kernels.Index](order []I, keys []uint32) error {
	var last uint32
	for i, position := range order {
		key := sortKey(int(position))
		ascends := i == 0 || last < key || last == key && order[i-1] < position
		if !ascends || uint64(position) >= uint64(len(order)) || keys != nil && keys[i] != key {
			return fmt.Errorf("element %d is out of place", i)
		}
		last = key
	}
	return nil
}

// watchScratch returns a check that what c has taken since is at most a copy of the data and 15%.
// The pool keeps what the calls gave back. Small sorts also have tables of a fixed size.
func watchScratch(c *compute.Context, dataBytes int) func() error {
	held := func() int64 { use := c.MemoryUse(); return use.Buffers + use.Idle }
	before := held()
	return func() error {
		const tables = 3 << 20
		if used := held() - before; used > int64(dataBytes+max(dataBytes*15/100, tables)) {
			return fmt.Errorf("%d bytes of scratch memory for %d of data", used, dataBytes)
		}
		return nil
	}
}

func sortTrial(ctx context.Context, c *compute.Context, n int) (kernelTrial, error) {
	keys, reset, err := sortBuffer(ctx, c, sortInput(n, sortKey))
	checkScratch := watchScratch(c, 4*n)
	return kernelTrial{
		reset: reset,
		call:  func() error { return kernels.Sort(ctx, keys) },
		check: func() error {
			got, err := keys.Download(ctx)
			return errors.Join(err, checkSortedKeys(got), checkScratch())
		},
	}, err
}

func sortPairsTrial[V uint32 | uint64](ctx context.Context, c *compute.Context, n int) (kernelTrial, error) {
	keys, resetKeys, errKeys := sortBuffer(ctx, c, sortInput(n, sortKey))
	values, resetValues, errValues := sortBuffer(ctx, c, sortInput(n, func(i int) V { return V(i) }))
	checkScratch := watchScratch(c, (4+binary.Size(V(0)))*n)
	return kernelTrial{
		reset: func() error { return errors.Join(resetKeys(), resetValues()) },
		call:  func() error { return kernels.SortPairs(ctx, keys, values) },
		check: func() error {
			got, errKeys := keys.Download(ctx)
			order, errValues := values.Download(ctx)
			return errors.Join(errKeys, errValues, checkSortOrder(order, got), checkScratch())
		},
	}, errors.Join(errKeys, errValues)
}

func argsortTrial(ctx context.Context, c *compute.Context, n int) (kernelTrial, error) {
	keys, errKeys := compute.Upload(ctx, c, sortInput(n, sortKey))
	indices, errIndices := compute.NewBuffer[int64](c, n)
	checkScratch := watchScratch(c, 12*n)
	return kernelTrial{
		call: func() error { return kernels.Argsort(ctx, indices, keys) },
		check: func() error {
			order, err := indices.Download(ctx)
			return errors.Join(err, checkSortOrder(order, nil), checkScratch())
		},
	}, errors.Join(errKeys, errIndices)
}

func hostSortTrial(_ context.Context, _ *compute.Context, n int) (kernelTrial, error) {
	input, keys := sortInput(n, sortKey), make([]uint32, n)
	return kernelTrial{
		reset: func() error { copy(keys, input); return nil },
		call:  func() error { slices.Sort(keys); return nil },
		check: func() error { return checkSortedKeys(keys) },
	}, nil
}
