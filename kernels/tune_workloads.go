package kernels

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/elementwise"
	"github.com/clkit/clkit/internal/algo/filter"
	"github.com/clkit/clkit/internal/algo/radix"
	"github.com/clkit/clkit/internal/algo/reduce"
	"github.com/clkit/clkit/internal/algo/scan"
)

// streamWorkloads is for the algorithms on one-dimensional data, which have parameters only on a GPU.
func streamWorkloads(t algo.Target) (list []workload) {
	// The length is odd, so that a candidate must get the last tile right.
	n := int(min(1<<25, t.Limits.MaxBuffer/8, t.Limits.GlobalMemory/64)) - 1
	if sort, ok := radix.Tunable(t, algo.TypeOf[uint32](), 0, n); ok {
		list = append(list, workload{sort, sortWorkload(n, false)})
	}
	if sort, ok := radix.Tunable(t, algo.TypeOf[uint32](), 4, n); ok {
		list = append(list, workload{sort, sortWorkload(n, true)})
	}
	if t.Path != algo.CPUPath {
		list = append(list,
			workload{elementwise.Tunable(t).Tunable, streamWorkload(n, mapWork)},
			workload{reduce.Tunable(t).Tunable, streamWorkload(n, reduceWork)},
			workload{scan.Tunable(t).Tunable, streamWorkload(n, scanWork)},
			workload{filter.Tunable(t).Tunable, streamWorkload(n, filterWork)})
	}
	return list
}

// workloadKey scatters the integers one to one, with the finaliser of MurmurHash3.
func workloadKey(i int) uint32 {
	x := uint32(i)
	x = (x ^ x>>16) * 0x85ebca6b
	x = (x ^ x>>13) * 0xc2b2ae35
	return x ^ x>>16
}

func workloadKeys(n int) []uint32 {
	keys := make([]uint32, n)
	for i := range keys {
		keys[i] = workloadKey(i)
	}
	return keys
}

// sortWorkload checks without sorting on the host: keys in order, with the right sum, and each beside its value.
func sortWorkload(n int, pairs bool) func(context.Context, *workbench) error {
	return func(ctx context.Context, w *workbench) error {
		data := workloadKeys(n)
		digest := func(keys []uint32) []uint64 {
			var sum, descents uint64
			for i, key := range keys {
				if sum += uint64(workloadKey(int(key))); i > 0 && keys[i-1] >= key {
					descents++
				}
			}
			return []uint64{sum, descents}
		}
		original, errOriginal := workloadBuffer(ctx, w, data)
		keys, errKeys := workloadBuffer(ctx, w, data)
		sorted := []uint64{digest(data)[0], 0}
		w.reset = func(ctx context.Context) error { return keys.CopyFrom(ctx, original) }
		w.run = func(ctx context.Context) error { return Sort(ctx, keys) }
		w.check = expectDerived(keys, sorted, digest)
		if !pairs {
			return errors.Join(errOriginal, errKeys)
		}
		// The values are copies of the keys, and so must end up sorted as well.
		values, errValues := workloadBuffer(ctx, w, data)
		checkKeys, checkValues := w.check, expectDerived(values, sorted, digest)
		w.reset = func(ctx context.Context) error {
			return errors.Join(keys.CopyFrom(ctx, original), values.CopyFrom(ctx, original))
		}
		w.run = func(ctx context.Context) error { return SortPairs(ctx, keys, values) }
		w.check = func(ctx context.Context) error { return errors.Join(checkKeys(ctx), checkValues(ctx)) }
		return errors.Join(errOriginal, errKeys, errValues)
	}
}

// A streamWork turns data into what dst should hold, where zeros stand for the untouched, and returns the call.
type streamWork func(data []uint32, dst, src *compute.Buffer[uint32]) func(context.Context) error

func streamWorkload(n int, work streamWork) func(context.Context, *workbench) error {
	return func(ctx context.Context, w *workbench) error {
		data := workloadKeys(n)
		src, errSrc := workloadBuffer(ctx, w, data)
		dst, errDst := workloadBuffer(ctx, w, data)
		w.reset = func(ctx context.Context) error { return dst.Fill(ctx, 0) }
		w.run, w.check = work(data, dst, src), expectBuffer(dst, data)
		return errors.Join(errSrc, errDst)
	}
}

func mapWork(_ []uint32, dst, src *compute.Buffer[uint32]) func(context.Context) error {
	return func(ctx context.Context) error { return Map(ctx, dst, "x", Args{"x": src}) }
}

func reduceWork(data []uint32, _, src *compute.Buffer[uint32]) func(context.Context) error {
	var want uint32
	for _, x := range data {
		want += x
	}
	clear(data)
	return func(ctx context.Context) error {
		got, err := Sum(ctx, src)
		if err == nil && got != want {
			err = fmt.Errorf("the sum is %d, and not %d", got, want)
		}
		return err
	}
}

func scanWork(data []uint32, dst, src *compute.Buffer[uint32]) func(context.Context) error {
	for i := 1; i < len(data); i++ {
		data[i] += data[i-1]
	}
	return func(ctx context.Context) error { return InclusiveScan(ctx, dst, src, Add[uint32]()) }
}

func filterWork(data []uint32, dst, src *compute.Buffer[uint32]) func(context.Context) error {
	_ = slices.DeleteFunc(data, func(x uint32) bool { return x&1 == 0 }) // it zeroes the rest
	return func(ctx context.Context) error {
		_, err := Filter(ctx, dst, src, "x & 1", nil)
		return err
	}
}
